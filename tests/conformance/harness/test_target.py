from pathlib import Path

import pytest

from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.gateway.target import fill, load_target, presets

GOOD = 'name = "g"\nurl = "http://127.0.0.1:${port}"\nstart = ["g"]\n\n[upstreams.gemini]\nmodel = "m"\n'


def loaded(tmp_path, data):
    (tmp_path / "t.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_target(str(tmp_path / "t.toml"))


@pytest.mark.parametrize("preset", presets())
def test_each_preset_loads_in_any_letter_case(preset):
    assert load_target(preset.upper()).name == preset


def test_a_bom_and_crlf_change_nothing(tmp_path):
    assert loaded(tmp_path, "\ufeff" + GOOD.replace("\n", "\r\n\r\n")) == loaded(tmp_path, GOOD)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GOOD.replace("start", "strat"), "unknown field `strat`"),
        (GOOD.replace('["g"]', '"g"'), "`start`"),
        (GOOD.replace("gemini", "google"), r"\[upstreams.google\] names no protocol"),
        (GOOD.replace('"m"', '"m'), "line 6"),
        (GOOD.replace("${port}", "${prot}"), "prot"),
        (GOOD.replace("http://", ""), "`url` must be like"),
        (GOOD.replace('start = ["g"]', ""), "without `start`"),
        ('format = "1"\n' + GOOD, "`format` must be a whole number"),
        ("format = 2\n" + GOOD, "reads format 1"),
        ('routes = ["chat:*"]\n' + GOOD, "no route matches"),
        ('upstream_bind = "0.0.0.0"\n' + GOOD, "needs `upstream_host`"),
        (GOOD + 'headers = { a = "b\\r\\nc: d" }', "HTTP forbids"),
        (GOOD + '[files]\n"../up" = ""', "inside the scratch folder"),
        (GOOD + '[clients.gemini]\nauth = "basic"', "auth"),
        (GOOD.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, cause):
    with pytest.raises(SetupError, match=f"t.toml: .*{cause}"):
        loaded(tmp_path, text)


def test_a_missing_file_lists_the_presets():
    with pytest.raises(SetupError, match=r"cliproxyapi, litellm, .*, reference"):
        load_target(str(Path("no-such.toml")))


def test_variables_are_filled_and_a_gateways_own_are_left(monkeypatch):
    monkeypatch.setenv("REGION", "north")
    assert fill("${port} ${env:REGION} ${HOME}", {"port": "1"}) == "1 north ${HOME}"
    with pytest.raises(SetupError, match="NOT_SET_ANYWHERE is not set"):
        fill("${env:NOT_SET_ANYWHERE}", {})
