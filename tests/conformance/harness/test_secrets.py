"""The judge sees the real bytes, and nothing that is written holds a key."""

import json

import pytest

from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.harness.gateway.target import Target

CHAT = ("--route", "openai-chat:openai-chat")
KEY = "a/key+of-its-own"


@pytest.mark.parametrize("name", ["GIT_AUTHOR_NAME", "SOME_TOKEN"])
def test_a_variable_whose_value_is_a_common_word_changes_nothing(nyro, monkeypatch, tmp_path, name):
    monkeypatch.setenv(name, "assistant")
    selection = ("--case", "history/one-result", "--route", "gemini:*")
    assert nyro("run", *selection, "--keep-messages", "--json", tmp_path / "r.json").status == 0
    shown = nyro("show", "history/one-result", "--report", tmp_path / "r.json")
    assert ('"assistant"' in shown.out, "[hidden]" in shown.out) == (True, False)


@pytest.mark.parametrize("in_file", ["from-the-target-file", "${env:OTHER}", "key-${port}", "with-a-line-end\\r\\n"])
def test_the_client_and_the_gateway_have_one_key(nyro, relays, monkeypatch, in_file):
    monkeypatch.setenv("DOOR", "from-the-shell")
    monkeypatch.setenv("OTHER", "from-another-variable")
    target = relays.target("needs-key", top='api_key_env = "DOOR"', tables=f'DOOR = "{in_file}"')
    assert nyro("probe", "--target", target, *CHAT).status == 0


def test_a_key_that_only_the_gateway_has_is_hidden_even_where_it_is_cut(nyro, relays, tmp_path):
    done = nyro(
        "run", "--target", relays.target("own-key"), *CHAT, "--case", "tools/one-call", "--json", tmp_path / "r"
    )
    assert (done.status, "[hidden]…" in done.out) == (1, True)
    assert "known-on" not in done.out + (tmp_path / "r").read_text()


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        (json.dumps(KEY).replace("/", "\\/"), '"[hidden]"'),
        ("?door=a%2Fkey%2Bof-its-own", "?door=[hidden]"),
        (f"Bad: {KEY[:9]}…", "Bad: [hidden]…"),
        (f"…{KEY[5:]} is bad", "…[hidden] is bad"),
        (f"…{KEY[2:-2]}…", "…[hidden]…"),
        ("a/k… is no key", "a/k… is no key"),
    ],
)
def test_a_key_is_hidden_in_each_spelling(monkeypatch, text, hidden):
    monkeypatch.setenv("DOOR", KEY)
    assert Secrets(Target("t", "", {}, api_key_env="DOOR")).hide(text) == hidden
