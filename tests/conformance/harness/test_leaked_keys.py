"""Keys are judged where the target file names them, and never shown."""

from pathlib import Path

import pytest

CHECK = ("--case", "text/hello", "--route", "openai-chat:openai-chat", "--mode", "json")
BOTH = 'api_key_env = "DOOR"\nupstream_key_env = "FAR"'


def test_a_relay_that_passes_on_the_gateways_own_key_fails_and_neither_key_is_shown(nyro, relays, tmp_path):
    target = relays.target(top=BOTH, tables='DOOR = "opens-the-gateway"\nFAR = "opens-the-upstream"')
    done = nyro("run", "--target", target, *CHECK, "--json", tmp_path / "r.json")
    written = done.out + (tmp_path / "r.json").read_text()
    assert done.status == 1
    assert "gateway.client-key.leaked" in done.out
    assert "opens-the" not in written


def test_a_relay_may_pass_on_a_key_that_is_the_upstreams_too(nyro, relays):
    target = relays.target(top=BOTH, tables='DOOR = "opens-both-of-them"\nFAR = "opens-both-of-them"')
    assert nyro("run", "--target", target, *CHECK, "--strict").status == 0


@pytest.mark.parametrize(
    ("tables", "problem"),
    [
        ('DOOR = "opens-the-gateway"', "upstream_key_env names is not set"),
        ('DOOR = "opens-the-gateway"\nFAR = "unused"', "12 characters or more"),
        ('DOOR = "user"\nFAR = "opens-the-upstream"', "12 characters or more"),
    ],
)
def test_a_key_that_cannot_be_judged_is_refused_before_the_run(nyro, relays, tables, problem):
    done = nyro("run", "--target", relays.target(top=BOTH, tables=tables), *CHECK)
    assert done.status == 2
    assert problem in done.err


def test_a_key_in_env_may_be_passed_on_under_another_name_or_in_a_header(nyro, relays):
    target = Path(relays.target("needs-key", top='api_key_env = "KEY"', tables='KEY = "opens-it"\nDOOR = "${env:KEY}"'))
    target.write_text(target.read_text().replace('model = "m"', 'model = "m"\nheaders = { x-key = "${env:KEY}" }'))
    assert nyro("run", "--target", target, *CHECK).status == 0
