"""Lint, import and convert on Bedrock's traffic, which has binary streams, and an error's kind in a header."""

import base64
import json
import random

import pytest

from nyro_conformance.framing import EVENT_STREAM
from nyro_ir.protocol import BEDROCK
from tests.conformance.judge.valid_wire import ANSWERS, ERRORS, PATHS, REQUESTS, STREAMS, as_stream, changed
from tests.conformance.traffic.recorded import lines, outcomes, record, rules

STREAM = as_stream(BEDROCK, STREAMS[BEDROCK])
KEY = "AKIAIOSFODNN7EXAMPLQ"


def streamed(data=STREAM):
    request = {"path": f"{PATHS[BEDROCK]}-stream", "headers": {}, "body": REQUESTS[BEDROCK]}
    return {"request": request, "response": {"status": 200, "body_base64": base64.b64encode(data).decode()}}


def flipped(position):
    return STREAM[:position] + bytes([STREAM[position] ^ 1]) + STREAM[position + 1 :]


@pytest.mark.parametrize(
    "content",
    [json.dumps(REQUESTS[BEDROCK]), json.dumps(ANSWERS[BEDROCK]), STREAM, lines(*STREAMS[BEDROCK]), lines(streamed())],
    ids=["request", "response", "frames", "bare events", "base64"],
)
def test_each_form_shows_its_protocol_and_passes(lint, content):
    assert [(each["protocol"], each["outcome"]) for each in lint(content).results] == [(BEDROCK, "pass")]


@pytest.mark.parametrize(
    ("data", "rule", "words"),
    [
        (flipped(3), "stream.frame.broken", "Frame 0 cannot be read: a checksum is wrong"),
        (flipped(200), "stream.frame.broken", "Frame 1 cannot be read: a checksum is wrong"),
        (STREAM[:200], "stream.ending.missing", "stops inside frame 1"),
        (STREAM[:-9], "stream.frame.broken", "Frame 7 cannot be read"),
    ],
    ids=["first prelude", "payload", "cut early", "cut last"],
)
def test_a_damaged_frame_is_named_once(lint, data, rule, words):
    for ran in (lint(data), lint(lines(streamed(data)))):
        assert (rules(ran), words in ran.text) == ([rule], True)


def test_a_file_may_hold_several_streams_and_a_last_line_end(lint):
    assert outcomes(lint(STREAM + STREAM + b"\r\n")) == ["pass", "pass"]


@pytest.mark.parametrize("text", [STREAM.decode("latin-1"), STREAM.decode("utf-8", "replace")], ids=["latin", "utf-8"])
def test_frames_that_a_recorder_stored_as_text_are_not_held_against_the_server(lint, text):
    ran = lint(lines(record(BEDROCK, ("/response/body", text))))
    assert (outcomes(ran), "store it as base64" in ran.text) == (["error"], True)


def test_convert_reads_frames_and_tells_the_header_of_an_error(command, tmp_path):
    (tmp_path / "log").write_text(lines(streamed()))
    assert '"text":"Yes."' in command("convert", "log", "--from", BEDROCK, "--to", "gemini", "--kind", "stream").text
    (tmp_path / "error").write_text(json.dumps(ERRORS["anthropic"]))
    told = command("convert", "error", "--from", "anthropic", "--to", BEDROCK).text
    assert "status 400\nheader x-amzn-errortype: ValidationException\n" in told


def test_import_keeps_the_frames_and_the_type_of_an_error_but_no_key(command, tmp_path):
    leaky = as_stream(BEDROCK, changed(STREAMS[BEDROCK], ("/1/contentBlockDelta/delta/text", f"Use {KEY}.")))
    refusal = {"status": 400, "headers": {"X-Amzn-ErrorType": "ServiceQuotaExceededException"}, "body": ERRORS[BEDROCK]}
    (tmp_path / "log").write_text(lines(streamed(), streamed(leaky), record(BEDROCK, ("/response", refusal))))
    assert command("import", "log", "--to", "cases", "--no-rehearsal").status == 0
    [error] = tmp_path.glob("cases/*/*/bedrock.error.json")
    assert json.loads(error.read_bytes())["headers"]["x-amzn-errortype"] == "ServiceQuotaExceededException"
    streams = [path.read_bytes() for path in tmp_path.glob("cases/*/*/bedrock.response.eventstream")]
    assert STREAM in streams
    assert not any(event.flaw for data in streams for event in EVENT_STREAM.read(data))
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.glob("cases/*/*/*"))


def test_no_recorded_exchange_that_was_accepted_fails(converse_recordings, lint):
    accepted = [each for each in converse_recordings if each["response"]["status"] == 200]
    assert outcomes(lint(lines(*accepted))) == ["pass"] * len(accepted)


def test_recorded_exchanges_import_and_pass_on_their_own_route_at_least(converse_recordings, command, tmp_path):
    small = [each for each in converse_recordings if len(json.dumps(each)) < 20_000]
    (tmp_path / "log").write_text(lines(*random.Random(0).sample(small, 3)))
    imported = command("import", "log", "--to", "cases")
    assert (imported.status, imported.text.count("written  ")) == (0, 3)
    assert "even the reference gateway fails" not in imported.text
