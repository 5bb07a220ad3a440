"""Files as terminals, loggers and SDKs leave them: each is read, or gets one message that names the cause."""

import base64
import bz2
import gzip
import io
import json
import zipfile

import pytest

from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES
from tests.conformance.judge.valid_wire import ANSWERS, ERRORS, REQUESTS, STREAMS, WITH_SSE, as_sse, changed
from tests.conformance.traffic.recorded import HAR, lines, outcomes, record, rules

OK = "HTTP/2 200 \r\ncontent-type: application/json\r\n\r\n"
ANSWER = json.dumps(ANSWERS[CHAT])


def events(protocol, answer_id="first"):
    """As an SDK hands them on."""
    found = [event for event in STREAMS[protocol] if event != "[DONE]"]
    return [event | {"responseId": answer_id} for event in found] if protocol == GEMINI else found


def transcript(protocol, answer_id="first"):
    return as_sse(events(protocol, answer_id) if protocol == GEMINI else STREAMS[protocol])


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("log.jsonl", text)
    return buffer.getvalue()


@pytest.fixture
def convert(command, tmp_path):
    def run(content, source, *options):
        (tmp_path / "message").write_bytes(content if type(content) is bytes else content.encode())
        return command("convert", "message", "--from", source, "--to", "gemini", *options)

    return run


@pytest.mark.parametrize(
    "before",
    [
        "",
        "HTTP/1.1 100 Continue\r\n\r\n",
        "HTTP/1.1 200 Connection established\r\n\r\nHTTP/1.1 308 Permanent Redirect\r\nLocation: /v1\r\n\r\n",
    ],
)
@pytest.mark.parametrize("body", [ANSWER, transcript(CHAT)], ids=["answer", "stream"])
def test_the_output_of_curl_is_read(lint, convert, before, body):
    for text in (before + OK + body, (before + OK).replace("\r", "") + body):
        assert lint(text).results == [{"id": "traffic", "outcome": "pass", "findings": [], "protocol": CHAT}]
        assert convert(text, CHAT) == convert(body, CHAT)


def test_curl_gives_the_status_and_may_have_been_run_twice(lint, convert):
    limited = "HTTP/1.1 429 Too Many Requests\r\nRetry-After: 7\r\n\r\n" + json.dumps(ERRORS[CHAT])
    ran = lint(limited + OK + ANSWER)
    assert (outcomes(ran), ran.results[0]["notes"]) == (["pass", "pass"], ["status 429: No."])
    assert "status 429" in convert(limited, CHAT).text


def test_a_stream_from_curl_is_judged_as_it_came(lint):
    assert rules(lint(OK + transcript(ANTHROPIC).rstrip())) == ["stream.event.last-lost"]


@pytest.mark.parametrize("text", [lines(record(), record(GEMINI)), HAR.read_text("utf-8"), transcript(CHAT)], ids=len)
def test_a_gzip_file_is_read_as_what_it_holds(lint, text):
    data = text.encode()
    assert lint(gzip.compress(data[:99]) + gzip.compress(data[99:])) == lint(data)


def test_a_cut_gzip_file_keeps_its_whole_lines(lint):
    whole = gzip.compress(lines(*[record()] * 5).encode())
    ran = lint(whole + whole[:30])
    assert (outcomes(ran), "cut short" in ran.text) == (["pass"] * 5 + ["error"], True)


@pytest.mark.parametrize("protocol", WITH_SSE)
def test_bare_events_are_read_as_their_stream(lint, convert, protocol):
    own = events(protocol)
    for text in (lines(*own), lines(*(json.dumps(event, indent=2) for event in own)), json.dumps(own)):
        assert lint(text).results == [{"id": "traffic", "outcome": "pass", "findings": [], "protocol": protocol}]
        assert convert(text, protocol) == convert(transcript(protocol), protocol)


@pytest.mark.parametrize("protocol", [CHAT, RESPONSES, ANTHROPIC])
def test_bare_events_that_just_stop_fail(lint, protocol):
    assert rules(lint(lines(*events(protocol)[:2]))) == ["stream.ending.missing"]


@pytest.mark.parametrize("protocol", WITH_SSE)
def test_two_streams_are_linted_apart_and_not_converted(lint, convert, protocol):
    for text in (
        transcript(protocol) + transcript(protocol, "second"),
        lines(*events(protocol), *(changed(event, *other_id(protocol)) for event in events(protocol, "second"))),
    ):
        assert [(each["id"], each["outcome"]) for each in lint(text).results] == [
            ("traffic#0", "pass"),
            ("traffic#1", "pass"),
        ]
        ran = convert(text, protocol)
        assert (ran.status, ran.text.count("\n"), "more than one stream" in ran.text) == (2, 1, True)


def other_id(protocol):
    return [("/id", "second")] if protocol == CHAT else []


def test_a_repeated_first_event_is_a_fault_and_no_second_stream(lint):
    assert outcomes(lint(as_sse([STREAMS[ANTHROPIC][0], *STREAMS[ANTHROPIC]]))) == ["fail"]


def test_whole_gemini_answers_on_lines_stay_apart(lint):
    answers = [ANSWERS[GEMINI] | {"responseId": name} for name in "ab"]
    assert [each["id"] for each in lint(lines(*answers)).results] == ["traffic:1", "traffic:2"]


def test_convert_takes_either_half_of_a_record(convert):
    assert "--kind" in convert(lines(record()), CHAT).text
    assert convert(lines(record()), CHAT, "--kind", "request") == convert(json.dumps(REQUESTS[CHAT]), CHAT)
    assert convert(lines(record()), CHAT, "--kind", "response") == convert(ANSWER, CHAT)


UNREAD = {
    "zip archive": zipped(lines(record())),
    "not with gzip": bz2.compress(lines(record()).encode()),
    "`curl -v` output": "*   Trying 127.0.0.1:80...\n> POST /v1/messages HTTP/1.1\n",
    "progress meter": "  % Total    % Received % Xferd\n" + OK + ANSWER,
    "without --raw": f"{OK}{len(ANSWER):x}\r\n{ANSWER}\r\n0\r\n\r\n",
    "status 302 and no body": "HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n",
    "code fence": f"```json\n{ANSWER}\n```\n",
    "starts with a comment": f"// From staging.\n{ANSWER}",
    "CR alone": lines(record(), record()).replace("\n", "\r"),
    "no blank line": transcript(CHAT).replace("\n\n", "\n"),
    "line 3 is not valid JSON": lines(*events(ANTHROPIC)[:2], '{"ty', *events(ANTHROPIC)[2:]),
}


@pytest.mark.parametrize("cause", UNREAD)
def test_a_file_that_is_not_read_gets_one_message(lint, convert, cause):
    ran = lint(UNREAD[cause])
    assert (ran.status, outcomes(ran), cause in ran.text) == (2, ["error"], True)
    assert cause in convert(UNREAD[cause], CHAT).text


def test_events_among_other_lines_get_one_message(lint):
    ran = lint(lines(REQUESTS[CHAT], *STREAMS[CHAT]))
    assert (outcomes(ran), "a file of their own" in ran.text) == (["pass", "error"], True)


def test_a_record_may_have_its_body_in_base64(lint):
    for body, outcome in ((ANSWER, "pass"), ("{}", "fail")):
        response = {"status": 200, "body_base64": base64.b64encode(body.encode()).decode()}
        assert outcomes(lint(lines(record() | {"response": response}))) == [outcome]
