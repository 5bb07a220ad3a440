"""Results reach their files whatever becomes of the terminal, and nothing outlives a run."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import nullcontext

import pytest

from nyro_conformance.cli import running
from nyro_conformance.harness import grading
from nyro_conformance.harness.plan import Plan
from nyro_conformance.results import Outcome
from tests.conformance.own_library import IN_PROCESS

CHAT = "openai-chat:openai-chat"
ONE = ("--case", "text/hello", "--route", CHAT)


def test_a_reader_that_leaves_changes_neither_the_files_nor_the_status(program, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*program, "run", *ONE, "--json", tmp_path / "r.json"], stdout=writing, stderr=writing)
    os.close(writing)
    assert (done.returncode, len(json.loads((tmp_path / "r.json").read_text())["results"])) == (0, 2)


@pytest.mark.parametrize("command", ["run", "fuzz"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--json", "k.toml/r.json"), "cannot be written"),
        (("--known", "k.toml", "--json", "k.toml"), "named twice"),
        (("--known", "k.toml", "--html", "link"), "named twice"),
        (("--json", "r", "--junit", "./r"), "named twice"),
        (("--markdown", "relay-.toml"), "named twice"),
    ],
)
def test_a_bad_output_is_refused_before_the_run(nyro, relays, tmp_path, monkeypatch, command, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.toml").write_text("format = 1\n")
    os.link("k.toml", "link")
    done = nyro(command, "--target", relays.target(), "--route", CHAT, *options)
    assert (done.status, cause in done.err, relays.started()) == (2, True, [])
    assert sorted(os.listdir()) == ["k.toml", "link", "relay-.toml"]
    assert (tmp_path / "k.toml").read_text() == "format = 1\n"


def test_files_are_written_in_place(program, tmp_path):
    log, private = tmp_path / "log", tmp_path / "private.json"
    log.write_text("An earlier step.\n")
    private.touch(0o600)
    before = private.stat()
    with log.open("a") as output:
        subprocess.run(
            [*program, "run", *ONE, "--markdown", "/dev/stdout", "--json", private], stdout=output, check=True
        )
    assert log.read_text().startswith("An earlier step.\n## ")
    assert log.read_text().endswith("2 pass\n")
    assert (private.stat().st_mode, private.stat().st_ino) == (before.st_mode, before.st_ino)


def test_a_full_disk_for_one_format_does_not_cost_the_others(nyro, tmp_path):
    done = nyro("run", *IN_PROCESS, *ONE, "--json", "/dev/full", "--junit", tmp_path / "r.xml")
    assert (done.status, "/dev/full" in done.err, "testcase" in (tmp_path / "r.xml").read_text()) == (2, True, True)


def test_a_crash_of_ours_keeps_what_was_checked(nyro, monkeypatch, tmp_path):
    annotated, seen = Plan.annotated, []

    def crash_on_the_second(plan, result, **options):
        seen.append(result)
        assert len(seen) == 1
        return annotated(plan, result, **options)

    monkeypatch.setattr(Plan, "annotated", crash_on_the_second)
    done = nyro("run", *IN_PROCESS, *ONE, "--json", tmp_path / "r.json")
    assert (done.status, "AssertionError" in done.err) == (2, True)
    assert sorted(one["outcome"] for one in json.loads((tmp_path / "r.json").read_text())["results"]) == [
        "error",
        "pass",
    ]


def test_a_long_judgement_holds_up_neither_other_checks_nor_a_stop(monkeypatch):
    judge, release, results = grading.judge, threading.Event(), []

    def slow_on_the_long_prompt(check, exchange):
        if check.golden.id == "text/long-prompt":
            release.wait(30)
        return judge(check, exchange)

    async def run_until_the_other_is_judged():
        plan = Plan("reference", ["text/long-prompt", "text/unicode"], [CHAT])
        task = asyncio.ensure_future(plan.run(results.append))
        while len(results) < 2 and not task.done():
            await asyncio.sleep(0.05)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    monkeypatch.setattr(grading, "judge", slow_on_the_long_prompt)
    asyncio.run(run_until_the_other_is_judged())
    release.set()
    assert [result.case for result in results] == ["text/unicode"] * 2


def test_a_log_gets_a_line_now_and_then(nyro, monkeypatch):
    monkeypatch.setattr("nyro_conformance.cli.running.LOG_SECONDS", 0.05)
    assert "checked 0 of 2\n" in nyro("run", *ONE).err


def test_progress_counts_only_the_checks_that_can_run(monkeypatch):
    lines = []
    monkeypatch.setattr(running, "_logged", lambda line, _: nullcontext(lines.append(line)))
    with running.progress_bar(5) as advance:
        for outcome in (Outcome.UNSUPPORTED, Outcome.UNSUPPORTED, Outcome.PASS):
            advance(outcome)
        assert lines[0]() == "checked 1 of 3"


@pytest.mark.parametrize(
    ("arguments", "number"),
    [(("nyro_conformance", "run", "--target"), signal.SIGKILL), (("pytest", "--nyro-target"), signal.SIGTERM)],
)
def test_a_killed_run_leaves_no_gateway_and_no_folder(relays, tmp_path, arguments, number):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-m", *arguments, relays.target("never-listens")]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.DEVNULL) as process:
        while not relays.started() and process.poll() is None:
            time.sleep(0.05)
        assert list(scratch.glob("nyro-*"))
        process.send_signal(number)
    for _ in range(200):
        if not list(scratch.glob("nyro-*")):
            break
        time.sleep(0.05)
    assert (relays.survivors(), list(scratch.glob("nyro-*"))) == ([], [])
