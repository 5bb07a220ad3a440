"""`run`, `show` and `probe`, as a user meets them."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

CHAT = ("--route", "openai-chat:openai-chat")
KEY = "a-key-of-its-own"


def test_the_json_report_has_its_fixed_members(nyro, relays, tmp_path):
    target, report = relays.target("drops-results"), tmp_path / "report.json"
    done = nyro("run", "--target", target, *CHAT, "--case", "history/one-result", "--mode", "json", "--json", report)
    saved = json.loads(report.read_text())
    (result,) = saved["results"]
    assert (done.status, saved["format"], saved["target"]) == (1, 1, "relay")
    assert [result[key] for key in ("case", "route", "mode", "outcome")] == [
        "history/one-result",
        CHAT[1],
        "json",
        "fail",
    ]
    assert [(one["rule"], one["level"]) for one in result["findings"]] == [("request.tool-result.lost", "must")]
    replayed = nyro(*result["findings"][0]["replay"].split()[1:])
    from_the_report = nyro("show", "history/one-result", "--report", report)
    for shown in (replayed, from_the_report):
        assert shown.status == 1
        assert "request.tool-result.lost" in shown.out
        assert "tool_call_id" in shown.out
    assert relays.survivors() == []


@pytest.mark.parametrize(
    ("fault", "limits", "words"),
    [
        ("crashes", "", ["exited with status 1 before it was ready", "| bad configuration"]),
        ("never-listens", "ready_timeout = 3", ["was not ready after 3 s"]),
        ("dies", "", ["exited with status 3 during the run", "| out of memory, with [hidden]"]),
        ("hangs", "timeout = 2", ["hangs"]),
    ],
)
def test_a_broken_gateway_gives_one_message_and_leaves_nothing(nyro, relays, tmp_path, fault, limits, words):
    target = relays.target(fault, top=limits, tables=f'RELAY_KEY = "{KEY}"')
    done = nyro("run", "--target", target, *CHAT, "--case", "text/*", "--json", tmp_path / "report.json")
    assert (done.status, done.out, done.err.count("error: ")) == (2, "", 1)
    assert [word for word in words if word not in done.err] == []
    assert json.loads((tmp_path / "report.json").read_text())["partial"] is True
    assert relays.survivors() == []


@pytest.mark.parametrize("preset", ["litellm", "llm-rosetta", "portkey"])
def test_a_preset_without_its_program_says_how_to_install_it(nyro, monkeypatch, tmp_path, preset):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = nyro("run", "--target", preset)
    assert done.status == 2
    assert "is not on PATH. Install it" in done.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_gateway_and_keeps_a_partial_report(relays, tmp_path, number):
    command = [Path(sys.executable).with_name("nyro-conformance"), "run", "--target", relays.target("stalls"), *CHAT]
    with subprocess.Popen([*command, "--json", tmp_path / "r.json"], stderr=subprocess.PIPE, text=True) as process:
        while not relays.started() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(number)
        err = process.communicate(timeout=60)[1]
    assert (process.returncode, "Interrupted after" in err, "Traceback" in err) == (130, True, False)
    assert json.loads((tmp_path / "r.json").read_text())["partial"] is True
    assert relays.survivors() == []


@pytest.mark.parametrize("auth", ["bearer", "query"])
def test_a_key_that_the_gateway_echoes_is_in_no_output(nyro, relays, tmp_path, monkeypatch, auth):
    monkeypatch.setenv("DOOR", KEY)
    target = relays.target("echoes-key", top='api_key_env = "DOOR"', tables=f'[clients.openai-chat]\nauth = "{auth}"')
    outputs = [word for name in ("json", "junit", "markdown") for word in (f"--{name}", tmp_path / name)]
    done = nyro("run", "--target", target, *CHAT, "--case", "tools/one-call", *outputs)
    for text in (done.out + done.err, *(path.read_text() for path in outputs[1::2])):
        assert KEY not in text
    assert "[hidden]" in (tmp_path / "json").read_text()


def test_probe_names_the_cure_until_the_route_works(nyro, relays, monkeypatch):
    monkeypatch.setenv("DOOR", KEY)

    def probe(client):
        target = relays.target(
            "picky", top='api_key_env = "DOOR"', tables=f"[clients.openai-chat]\n{client}", routes=[]
        )
        return nyro("probe", "--target", target, "--route", "openai-chat:openai-*")

    lost, locked_out, right = probe(""), probe('prefix = "/edge"'), probe('prefix = "/edge"\nauth = "api-key"')
    assert (lost.status, "unsupported" in lost.out, "`prefix`" in lost.out) == (2, True, True)
    assert (locked_out.status, "never reached the upstream" in locked_out.out, "`auth`" in locked_out.out) == (
        2,
        True,
        True,
    )
    assert (right.status, "reached another upstream protocol" in right.out) == (2, True)
    assert right.out.endswith("relay: 1 of 2 routes work\n")


def test_probe_notices_an_answer_in_the_wrong_mode(nyro, relays):
    done = nyro("probe", "--target", relays.target("always-streams"), *CHAT)
    assert (done.status, "a plain request got a stream" in done.out) == (1, True)
    assert nyro("probe", "--target", relays.target()).status == 0


def test_shards_share_out_every_check_once(nyro, tmp_path):
    keys = []
    for part in ("1/2", "2/2"):
        assert nyro("run", "--case", "text/hello", "--shard", part, "--json", tmp_path / "r.json").status == 0
        results = json.loads((tmp_path / "r.json").read_text())["results"]
        keys.append({(result["route"], result["mode"]) for result in results})
    assert (sorted(map(len, keys)), len(keys[0] | keys[1])) == ([24, 26], 50)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--case", "nothing/*"), "no case matches"),
        (("--case", "tools"), "did you mean 'tools/*'?"),
        (("--case", "one-call"), "did you mean '*/one-call'?"),
        (("--case", "text/helo"), "did you mean 'text/hello'?"),
        (("--route", "chat:gemini"), "no route matches"),
        (("--shard", "3/2"), "--shard takes I/N"),
        (("--snapshot", "1999"), "1999"),
        (("--update-known",), "needs --known"),
        (("--known", "no-such.toml"), "no-such.toml"),
        (("--corpus", "no-such-folder"), "not a folder"),
    ],
)
def test_bad_usage_is_named(nyro, arguments, cause):
    done = nyro("run", *arguments)
    assert (done.status, cause in done.err) == (2, True)
