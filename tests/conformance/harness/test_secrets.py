"""The judge sees the real bytes, and nothing that is written holds a key."""

import base64
import json

import pytest

from nyro_conformance.corpus.case import Check, Golden
from nyro_conformance.exchange import Exchange, Reply, Request
from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.harness.gateway.target import Target
from nyro_conformance.harness.grading import grade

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
    saved = (tmp_path / "r").read_text()
    assert (done.status, "[hidden]…" in saved) == (1, True)
    assert "known-on" not in done.out + saved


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


def saved_messages(monkeypatch, body):
    monkeypatch.setenv("DOOR", KEY)
    golden = Golden("a/b", None, {})
    exchange = Exchange(Request("/v1/models", {}, b"", method="GET"), Reply(200, {}, body), gap="it is not judged")
    result = grade(Check(golden, "gemini:gemini", "json"), exchange, strict=False)
    return Secrets(Target("t", "", {}, api_key_env="DOOR")).hide_in_result(result, golden).messages


@pytest.mark.parametrize("key", [KEY, "sk-known-by-its-shape"])
def test_a_key_is_hidden_in_both_forms_of_a_binary_body(monkeypatch, key):
    _, response = saved_messages(monkeypatch, b"\0\xff" + key.encode() + b"\xfe")
    assert base64.b64decode(response.body_base64) == b"\0\xff[hidden]\xfe"
    assert response.body == "\0\\xff[hidden]\\xfe"


def test_a_key_is_hidden_where_a_binary_body_is_cut(monkeypatch):
    _, response = saved_messages(monkeypatch, b"\xff" * ((1 << 18) - 9) + KEY.encode())
    assert response.content.endswith(b"\xff[hidden]")
    assert response.body.endswith("[hidden]…")


def test_text_has_no_base64_even_if_it_is_cut_inside_a_character(monkeypatch):
    request, response = saved_messages(monkeypatch, ("a" + "é" * (1 << 18)).encode())
    assert (request.method, request.body_base64, response.method, response.body_base64) == ("GET", None, None, None)
