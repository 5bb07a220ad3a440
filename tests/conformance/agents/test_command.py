import errno
import json
import os
import select
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from nyro_conformance.agents import sandbox
from nyro_conformance.agents.tasks import all_tasks
from nyro_conformance.reports import write_reports
from nyro_conformance.results import FORMAT, Outcome, Report, Result, Scope

ROUTE = ("--route", "anthropic:anthropic")
ONE_TASK = (*ROUTE, "--case", "tools/default")
confined = pytest.mark.skipif("--pid" not in sandbox.namespace_command(), reason="the system allows no namespaces")


def test_every_scenario_works_through_the_reference_gateway(nyro, fake_agent, tmp_path):
    saved, page = tmp_path / "report.json", tmp_path / "report.md"
    arguments = ("--agent", f"Claude-Code={fake_agent()}", "--route", "*:gemini", "--case", "unknown")
    done = nyro("agents", *arguments, "--json", saved, "--markdown", page, "--target-version", "7.1")
    assert done.status == 0, done
    assert "version 7.1, 4 cases" in done.out
    assert [(one["case"], one["route"], one["outcome"]) for one in json.loads(saved.read_text())["results"]] == [
        (f"claude-code/{scenario}/unknown", "anthropic:gemini", "pass")
        for scenario in ("tools", "mcp", "compaction", "failures")
    ]
    assert "| agent | gemini |\n| --- | --- |\n| claude-code | works |" in page.read_text()
    for output in (done.out, nyro("report", saved).out):
        assert ["claude-code", "works"] in map(str.split, output.splitlines())
        assert "Not checked: the default model." in output


def test_a_variant_fails_until_its_fault_is_known(nyro, fake_agent, tmp_path):
    arguments = ("--agent", f"claude-code={fake_agent()}", "--variant", "thinking-not-sent-back", *ONE_TASK)
    known, saved = tmp_path / "known.toml", tmp_path / "report.json"
    done = nyro("agents", *arguments, "--known", known, "--update-known", "--json", saved)
    assert (done.status, "request.thinking.lost" in known.read_text()) == (0, True)
    assert "a signature missing (known)" in done.out
    replay = json.loads(saved.read_text())["results"][0]["findings"][0]["replay"]
    replayed = nyro(*shlex.split(replay)[1:])
    assert (replayed.status, "stops     claude-code (a signature missing)" in replayed.out) == (1, True)


def test_a_table_with_a_host_in_its_name_gets_its_runs(nyro, fake_agent):
    arguments = ("--target", "reference-hosts", "--route", "*@bedrock", "--case", "tools/default")
    done = nyro("agents", "--agent", f"claude-code={fake_agent()}", *arguments)
    assert (done.status, ["anthropic@bedrock", "works"] in map(str.split, done.out.splitlines())) == (0, True)


@pytest.mark.parametrize(("left_out", "status"), [(0, 1), (1, 0)])
def test_a_saved_run_shows_a_known_failure_to_be_stale_once_it_has_every_run_of_the_route(
    nyro, tmp_path, left_out, status
):
    keys = [task.key for task in all_tasks() if str(task.route) == "anthropic:gemini"][left_out:]
    saved, known = tmp_path / "report.json", tmp_path / "known.toml"
    report = Report(FORMAT, "t", [Result(*key, Outcome.PASS, []) for key in keys], scopes=[Scope(len(keys))])
    write_reports([report], json=saved)
    known.write_text('format = 2\n[[known]]\ncause = "agent.refused"\nroute = "anthropic:gemini"')
    done = nyro("report", saved, "--known", known)
    assert (done.status, "STALE" in done.out) == (status, bool(status))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--agent", "cursor"), "there is no such agent; they are claude-code, codex"),
        (("--agent", "codex=sh"), "is not an executable file. PATH is never searched."),
        (("--agent", "codex="), "is not an executable file"),
        (("--agent", "codex@../x"), "give an exact version"),
        (("--agent", "codex", "--agent", "codex@1.0.0"), "names codex twice"),
        (("--case", "tool"), "the scenarios are tools, mcp, compaction, failures"),
        (("--agent", "codex", *ROUTE), "codex speaks openai-responses"),
        (("--variant", "none"), "there is no variant 'none'"),
        (("--variant", "refuses-all", "--target", "litellm"), "takes no --target"),
    ],
)
def test_a_mistake_is_named(nyro, arguments, message):
    done = nyro("agents", *arguments)
    assert (done.status, message in done.err) == (2, True), done


def test_an_agent_that_does_not_start_is_one_message(nyro, fake_agent):
    program = fake_agent(before="echo no such option >&2; exit 3")
    done = nyro("agents", "--agent", f"claude-code={program}", *ROUTE)
    assert (done.status, done.out) == (2, "")
    assert done.err.endswith("sent no request. It exited with status 3. The end of its output:\n  | no such option\n")


@confined
def test_an_agent_has_a_scratch_home_no_variable_of_ours_and_no_network(nyro, fake_agent, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_VENDOR_KEY", "precious")
    with socket.create_server(("127.0.0.1", 0)) as ours:
        connect = f"import socket; print('errno', socket.socket().connect_ex({ours.getsockname()}))"
        seen = tmp_path / "seen"
        program = fake_agent(before=f'(env; {sys.executable} -S -c "{connect}") > {seen}; exit')
        nyro("agents", "--agent", f"claude-code={program}", *ONE_TASK)
    *lines, connection = seen.read_text().splitlines()
    env = dict(line.split("=", 1) for line in lines)
    assert connection == f"errno {errno.ECONNREFUSED}"
    assert ("MY_VENDOR_KEY" in env, env["ANTHROPIC_API_KEY"]) == (False, "dummy")
    assert Path(env["HOME"]).parent == Path(env["PWD"]).parent == Path(env["TMPDIR"]).parent
    assert not Path(env["HOME"]).parent.exists()


@confined
def test_ctrl_c_leaves_no_process_and_no_file(program, fake_agent, tmp_path):
    # A child in a session of its own holds a pipe open, so the pipe's end shows that the child has ended.
    pipe, scratch = tmp_path / "pipe", tmp_path / "scratch"
    os.mkfifo(pipe)
    scratch.mkdir()
    agent = fake_agent("hangs", before=f"setsid sh -c 'echo up; exec sleep 60' > {pipe} &")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    command = [*program, "agents", "--agent", f"claude-code={agent}", *ONE_TASK]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, stderr=subprocess.PIPE) as process:
        assert select.select([reader], [], [], 60)[0]
        assert os.read(reader, 10) == b"up\n"
        process.send_signal(signal.SIGINT)
        assert b"Interrupted after 0 of 1 checks." in process.communicate(timeout=30)[1]
    assert select.select([reader], [], [], 5)[0]
    assert os.read(reader, 10) == b""
    assert list(scratch.iterdir()) == []
    os.close(reader)
