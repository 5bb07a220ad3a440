"""Gateways that need more than a command: a set-up step, a port of their own, a restart, a folder, isolation."""

import json
import sys
from pathlib import Path

import pytest

from nyro_conformance.exceptions import SetupError
from nyro_conformance.results import Outcome

CHAT = ["openai-chat:openai-chat"]
HELLO = ["text/hello"]
RELAY = f"{sys.executable} -S {Path(__file__).parents[1] / 'relay.py'}"


def started_by(relays, script, top=""):
    """A relay's target file, with a shell script in the place of its command."""
    path = Path(relays.target(top=top))
    lines = [line for line in path.read_text().splitlines() if not line.startswith("start =")]
    path.write_text("\n".join([f"start = {json.dumps(['sh', '-c', script])}", *lines]))
    return str(path)


def setup(script):
    return f"setup = {json.dumps(['sh', '-c', script])}\n"


def outcomes(results):
    return {result.outcome for result in results}


def test_the_set_up_step_hands_back_a_key_that_is_never_shown(nyro, relays, tmp_path):
    top = 'api_key_env = "MINTED"\n' + setup("echo ${url} > url; echo logging in; echo MINTED=minted-by-the-gateway")
    target = started_by(
        relays, f"DOOR=minted-by-the-gateway {RELAY} ${{port}} ${{upstream}} needs-key", top + 'cwd = "."'
    )
    done = nyro("run", "--target", target, "--route", *CHAT, "--case", *HELLO)
    assert (done.status, "minted-by" in done.out + done.err) == (0, False)
    assert (tmp_path / "url").read_text().startswith("http://127.0.0.1:")


@pytest.mark.parametrize(
    ("top", "said"),
    [
        (setup("echo MINTED=a-secret-word; exit 4"), r"exited with status 4.*\n.*MINTED=\[hidden\]"),
        (setup("true"), "MINTED is not set, and `setup` printed no line"),
    ],
)
def test_a_set_up_step_that_fails_is_one_message(run_plan, relays, top, said):
    with pytest.raises(SetupError, match=said):
        run_plan(relays.target(top=f'api_key_env = "MINTED"\n{top}'), HELLO, CHAT)
    assert relays.survivors() == []


def test_a_gateway_may_pick_its_own_port(run_plan, relays):
    pick = "import socket; s = socket.socket(); s.bind(('127.0.0.1', 0)); print(s.getsockname()[1])"
    script = f'own=$({sys.executable} -S -c "{pick}"); echo "listening on $own"; exec {RELAY} $own ${{upstream}}'
    target = started_by(relays, script, r"port_pattern = 'listening on (\d+)'")
    assert outcomes(run_plan(target, HELLO, CHAT)) == {Outcome.PASS}


@pytest.mark.parametrize(
    ("top", "said"),
    [
        ("port_pattern = 'port (x)'\nready_timeout = 0.2", "named no port after 0.2 s"),
        ("port_pattern = 'port'", "needs one group"),
        ("port_pattern = '('", "is no regular expression"),
        ('cwd = "nowhere"', "its working folder .*nowhere does not exist"),
    ],
)
def test_mistakes_are_named(run_plan, relays, top, said):
    with pytest.raises(SetupError, match=said):
        run_plan(relays.target(top=top), HELLO, CHAT)


def test_a_restart_ends_a_cooldown(run_plan, relays):
    results = run_plan(relays.target("cools-down=600", top="restart_on_cooldown = true"), ["errors/*"], CHAT)
    assert outcomes(results) == {Outcome.PASS}
    assert any(result.repeated == "cooldown" for result in results)
    assert relays.survivors() == []


def test_an_isolated_gateway_has_a_scratch_home_and_its_calls_are_listed(nyro, relays, tmp_path):
    calls = ["https://updates.invalid/latest", "http://user:word@Stats.invalid:8080/a?key=a-secret-word"]
    fetch = (
        "import sys, urllib.request; assert 'http' in urllib.request.getproxies(); urllib.request.urlopen(sys.argv[1])"
    )
    script = "".join(f"{sys.executable} -S -c \"{fetch}\" '{url}'; " for url in calls)
    script += f"echo $HOME > {tmp_path}/home; exec {RELAY} ${{port}} ${{upstream}}"
    target = started_by(relays, script, "isolate = true")
    done = nyro("run", "--target", target, "--route", *CHAT, "--case", *HELLO, "--json", tmp_path / "report")
    assert json.loads((tmp_path / "report").read_text())["outbound"] == ["stats.invalid:8080", "updates.invalid:443"]
    assert (done.status, "updates.invalid:443" in done.out) == (0, True)
    assert not Path((tmp_path / "home").read_text().strip()).exists()
