import json
import os
import subprocess
import sys

import pytest

from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI
from tests.conformance.judge.valid_wire import ERRORS, GONE, STREAMS, WITH_SSE, as_sse
from tests.conformance.traffic.recorded import lines, outcomes, record, rules

UNANSWERED = ("/request/body/messages/2", GONE)


def refused(protocol, status=400):
    return ("/response/status", status), ("/response/body", json.dumps(ERRORS[protocol]))


def test_the_report_has_its_format_and_names_each_exchange_by_its_record_id(command, tmp_path):
    (tmp_path / "a.jsonl").write_text(lines(record(CHAT, ("/id", "first")), "", record(CHAT, UNANSWERED)))
    assert command("lint", "a.jsonl", "--json", "out.json").status == 1
    report = json.loads((tmp_path / "out.json").read_bytes())
    assert (report["format"], report["target"]) == (1, "a.jsonl")
    assert [(each["id"], each["outcome"]) for each in report["results"]] == [("first", "pass"), ("a.jsonl:3", "fail")]
    assert report["results"][1]["findings"][0].keys() >= {"rule", "level", "message"}


def test_the_terminal_shows_each_cause_once_with_musts_first(lint):
    lesser = record(CHAT, ("/id", "c"), ("/request/body/mood", "calm"))
    traffic = lines(lesser, *(record(CHAT, ("/id", name), UNANSWERED) for name in "ab"))
    must, should, totals = (block.splitlines() for block in lint(traffic).text.split("\n\n"))
    assert must[:-1] == [
        "FAIL A tool call's result is not where the upstream looks for it   2 exchanges",
        "  A call at /messages/1 is not followed at once by its result.",
        '  found     /messages/1/tool_calls/0/id  "c1"',
        "  in        a (traffic:2)",
        "  also in   b",
    ]
    assert must[-1].startswith("  cause     api.chat.call-unanswered")
    assert (should[0][:4], should[2]) == ("WARN", '  found     /mood  "calm"')
    assert totals == ["3 exchanges: 1 pass, 2 fail"]


def test_a_lesser_finding_fails_only_when_strict(lint):
    traffic = lines(record(CHAT, ("/request/body/mood", "calm")))
    assert (lint(traffic).status, lint(traffic, "--strict").status) == (0, 1)


def test_a_snapshot_does_not_know_later_fields_but_never_fails_them(lint):
    traffic = lines(record(CHAT, ("/request/body/moderation", {"model": "omni-moderation-latest"})))
    assert rules(lint(traffic)) == []
    held = lint(traffic, "--snapshot", "2026-05-14")
    assert (held.status, rules(held)) == (0, ["schema.request.unknown-key"])
    assert "no snapshot 'never'" in lint(traffic, "--snapshot", "never").text


def test_a_refusal_fails_only_if_a_rule_explains_it(lint):
    ran = lint(lines(record(CHAT, *refused(CHAT)), record(CHAT, UNANSWERED, *refused(CHAT))))
    assert (outcomes(ran), rules(ran)) == (["pass", "fail"], ["api.chat.call-unanswered"])
    assert "status 400: No." in ran.text


def test_an_error_needs_its_envelope_unless_it_is_a_proxys_page(lint):
    assert rules(lint(lines(record(GEMINI, *refused(CHAT, 429))))) == ["error.envelope.malformed"]
    assert (
        lint(lines(record(GEMINI, ("/response/status", 502), ("/response/body", "<h1>Bad Gateway</h1>")))).status == 0
    )


@pytest.mark.parametrize("protocol", WITH_SSE)
@pytest.mark.parametrize("inside", [False, True])
def test_a_cut_stream_fails_once(lint, protocol, inside):
    cut = as_sse(STREAMS[protocol][:1]) + ('data: {"ty' if inside else "")
    for ran in (lint(cut), lint(lines(record(protocol, ("/response/body", cut), stream=True)))):
        assert (ran.status, rules(ran)) == (1, ["stream.ending.missing"])


def test_a_stream_that_reports_its_failure_is_valid(lint):
    ran = lint(as_sse([STREAMS[ANTHROPIC][0], ERRORS[ANTHROPIC]]))
    assert (ran.status, ran.results[0]["notes"]) == (0, ["the stream reports an error"])


def test_an_answer_in_the_other_mode_fails(lint):
    assert rules(lint(lines(record(CHAT, ("/request/body/stream", True))))) == ["response.mode.changed"]


@pytest.mark.parametrize("body", ["", "<html>", '{"id": "chat_1", "choi', json.dumps(ERRORS[CHAT])])
def test_a_success_that_holds_no_answer_fails_once(lint, body):
    assert rules(lint(lines(record(CHAT, ("/response/body", body))))) == ["api.chat.answer.required-member"]


def test_keys_and_control_characters_are_never_printed(lint):
    key = "sk-" + "a1" * 12
    edits = ("/request/headers/Authorization", "Bearer hunter2hunter2"), ("/request/body/note", f"hunter2hunter2 {key}")
    ran = lint(lines(record(CHAT, ("/id", "[red]\x1b[2J\ud800"), *edits)))
    assert "[red]\\x1b[2J" in ran.text
    assert not any(secret in ran.text + json.dumps(ran.results) for secret in ("hunter2", key, "\x1b"))


def test_a_missing_file_does_not_stop_the_others(command, tmp_path):
    (tmp_path / "there").write_text(lines(record()))
    ran = command("lint", "absent", "there", "--json", "report.json")
    assert (ran.status, outcomes(ran)) == (2, ["error", "pass"])


def test_the_report_never_replaces_the_traffic(command, tmp_path):
    (tmp_path / "log.json").write_text(lines(record()))
    assert command("lint", "log.json", "--json", "./log.json").status == 2
    assert (tmp_path / "log.json").read_text() == lines(record())


def test_a_flood_of_findings_is_cut_short(lint):
    ran = lint(lines(record(CHAT, *((f"/request/body/key{'s' * n}", 1) for n in range(30)))))
    assert (len(rules(ran)), ran.results[0]["notes"]) == (25, ["5 more findings are not listed"])


@pytest.mark.parametrize("status", [302, 502])
def test_an_entry_with_nothing_to_check_does_not_pass(lint, status):
    ran = lint(lines({"protocol": CHAT, "response": {"status": status, "body": "<h1>Elsewhere</h1>"}}))
    assert (ran.status, outcomes(ran), "nothing to check" in ran.text) == (2, ["error"], True)


@pytest.mark.parametrize(
    ("arguments", "pattern", "count"),
    [(["lint", "--json", "out.json"], "out.json", 1), (["import", "--to", "out", "--no-rehearsal"], "out/*/*", 101)],
    ids=["lint", "import"],
)
def test_files_are_written_though_nobody_reads_the_output(tmp_path, arguments, pattern, count):
    (tmp_path / "log").write_text(lines(*(record(CHAT, ("/id", number)) for number in range(101))))
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "nyro_conformance", *arguments, "log"]
    subprocess.run(command, cwd=tmp_path, stdout=writer, timeout=60, check=False)
    os.close(writer)
    assert len(list(tmp_path.glob(pattern))) == count


def test_a_report_that_cannot_be_saved_is_refused_before_the_work(command, tmp_path):
    (tmp_path / "log").write_text(lines(record()))
    ran = command("lint", "log", "--json", "log/report.json")
    assert (ran.status, "cannot be written" in ran.text, "exchange" in ran.text) == (2, True, False)
