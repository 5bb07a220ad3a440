import json
import re

import pytest

from nyro_conformance.framing import SSE
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.validity.defects import stream_defects
from nyro_conformance.judge.validity.streams import ending
from nyro_conformance.pointers import nodes
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES
from tests.conformance.judge.valid_wire import ANSWERS, ERRORS, GONE, STREAMS, WITH_SSE, as_sse, changed, chunk

DELTA = "choices/0/delta"
CALL = f"{DELTA}/tool_calls/0"
EMPTY_TEXT = {"role": "model", "parts": [{"text": ""}]}
SEARCHING = {"type": "response.web_search_call.searching", "item_id": "msg_1", "sequence_number": 15}

# A rule, and the edits that break it. A pair of strings with no leading slash replaces text on the wire.
FAULTS = {
    CHAT: [
        ("required-member", ("/1/choices/0/index", GONE)),
        ("required-member", (f"/1/{DELTA}/content", ["Yes."])),
        ("required-member", (f"/2/{CALL}/index", GONE)),
        ("object", ("/1/object", "chat.completion")),
        ("id-changed", ("/1/id", "chat_2")),
        ("role", ("/0", GONE)),
        ("role-first", (f"/0/{DELTA}/role", GONE), (f"/1/{DELTA}/role", "assistant")),
        ("role-repeated", (f"/1/{DELTA}/role", "assistant")),
        ("choice-index", *((f"/{n}/choices/0/index", 1) for n in range(5))),
        ("call-index", (f"/2/{CALL}/index", 1), (f"/3/{CALL}/index", 1)),
        ("call-index", (f"/3/{CALL}/id", "c3")),
        ("call-repeated", (f"/3/{CALL}/id", "c2")),
        ("call-repeated", (f"/3/{CALL}/function/name", "weather")),
        ("call-incomplete", (f"/2/{CALL}/id", GONE)),
        ("call-incomplete", (f"/3/{CALL}/function", GONE)),
        ("after-finish", ("/1/choices/0/finish_reason", "stop")),
        ("finish-repeated", ("/+5", chunk("tool_calls"))),
        ("finish-missing", ("/4", GONE)),
        ("after-done", ("/+1", "[DONE]")),
        ("done-marker", ("/5", GONE)),
        ("stream.event.not-json", ("/+1", "keep-alive")),
        ("stream.event.no-data-field", ("data: {", "{")),
        ("stream.event.unterminated", ("[DONE]\n\n", "[DONE]")),
        ("stream.event.no-data", ("data: [DONE]", "event: ping\n\ndata: [DONE]")),
        ("stream.event.padded-done", ("[DONE]", " [DONE]")),
        ("api.answer.role", (f"/0/{DELTA}/role", "model")),
        ("api.answer.foreign-stop", ("/4/choices/0/finish_reason", "tool_use")),
    ],
    RESPONSES: [
        ("required-member", ("/1/item/content", GONE)),
        ("required-member", ("/3/output_index", GONE)),
        ("required-member", ("/6/item/id", GONE)),
        ("event-name", ("event: response.output_text.delta\n", "")),
        ("stream.event.no-data-field", ("data: {", "{")),
        ("sequence-number", ("/3/sequence_number", 0)),
        ("order", ("/0", GONE)),
        ("lifecycle-repeated", ("/+12", STREAMS[RESPONSES][11])),
        ("after-item-done", ("/+10", STREAMS[RESPONSES][10])),
        ("item-id", ("/7/item/id", GONE)),
        ("order", ("/+0", {"type": "keepalive"})),
        ("foreign-event", ("/+2", {"type": "ping"})),
        ("response-id", ("/11/response/id", "resp_2")),
        ("status", ("/11/response/status", "in_progress")),
        ("item-index", ("/7/output_index", 0)),
        ("item-index", ("/3/output_index", -1)),
        ("item-index", ("/9", GONE), ("/8", GONE), ("/7", GONE)),
        ("item-index", ("/+2", {**SEARCHING, "output_index": 4})),
        ("item-id", ("/3/item_id", "msg_2")),
        ("item-id", ("/10/item/call_id", "c3")),
        ("item-unclosed", ("/10", GONE)),
        ("part-index", ("/2", GONE)),
        ("step-skipped", ("/5", GONE)),
        ("step-skipped", ("/9", GONE)),
        ("deltas-disagree", ("/+3", STREAMS[RESPONSES][3])),
        ("snapshot", ("/11/response/output", [])),
        ("snapshot", ("/11/response/output/1/arguments", '{"city":"Oslo"}')),
        ("snapshot-items", ("/11/response/output/0/id", "msg_2")),
        ("schema.event.declared-member", *((f"/{n}/sequence_number", GONE) for n in range(12))),
    ],
    ANTHROPIC: [
        ("required-member", ("/0/message/content", GONE)),
        ("required-member", ("/7/usage", GONE)),
        ("required-member", ("/5/delta/partial_json", {})),
        ("event-name", ("event: content_block_delta\n", "")),
        ("stream.event.no-data-field", ("data: {", "{")),
        ("event-misnamed", ("event: content_block_delta", "event: message")),
        ("stream.event.byte-order-mark", ("event: message_start", "\ufeffevent: message_start")),
        ("stream.event.last-lost", ('stop"}\n\n', 'stop"}\n')),
        ("done-marker", ("/+9", "[DONE]")),
        ("order", ("/+0", STREAMS[ANTHROPIC][0])),
        ("order", ("/0", GONE)),
        ("late-stop", ("/+8", STREAMS[ANTHROPIC][8])),
        ("late-stop", ("/6", GONE), ("/+7", STREAMS[ANTHROPIC][6])),
        ("block-index", ("/4/index", 0)),
        ("block-index", ("/1", GONE)),
        ("block-index", ("/+3", STREAMS[ANTHROPIC][3])),
        ("block-unclosed", ("/6", GONE)),
        ("block-overlap", ("/3", GONE), ("/+5", STREAMS[ANTHROPIC][3])),
        ("delta-type", ("/5/delta", {"type": "text_delta", "text": "{}"})),
        ("tool-input", ("/5/delta/partial_json", '{"city":')),
        ("stop-reason", ("/7", GONE)),
        ("api.answer.foreign-stop", ("/7/delta/stop_reason", "tool_calls")),
    ],
    GEMINI: [
        ("required-member", ("/0/candidates/0/content/parts", {"text": "Well. "})),
        ("required-member", ("/0/candidates/0/content/parts/0", {"functionCall": {"args": {}}})),
        ("stream.event.no-data-field", ("data: {", "{")),
        ("done-marker", ("/+2", "[DONE]")),
        ("event-name", ("data: ", "event: chunk\ndata: ")),
        ("after-finish", ("/0/candidates/0/finishReason", "STOP")),
        ("comment", ("data: ", ": hi\n\ndata: ")),
        ("no-space", ("data: ", "data:")),
        ("other-line", ("data: ", "id: 1\ndata: ")),
        ("multiline", ("data: {", "data: {\ndata: ")),
        ("line-ends", ("\n\n", "\n\r\n")),
        ("empty-chunk", ("/+2", {"usageMetadata": {"totalTokenCount": 3}})),
        ("empty-chunk", ("/1/candidates/0/content", GONE)),
        ("role", ("/1/candidates/0/content/role", GONE)),
        ("finish-repeated", ("/+2", {"candidates": [{"content": EMPTY_TEXT, "finishReason": "STOP"}]})),
        ("api.answer.role", ("/0/candidates/0/content/role", "assistant")),
    ],
}

HARMLESS = {
    "a filter result before the chunks": (
        CHAT,
        ("/+0", {"id": "", "object": "", "created": 0, "model": "", "choices": []}),
    ),
    "an empty finish reason and list of calls": (CHAT, ("/1", chunk("", content="Yes.", tool_calls=[]))),
    "arguments that are cut off": (CHAT, (f"/3/{CALL}/function/arguments", '{"ci')),
    "CRLF, a comment and no space": (CHAT, ("data: ", ": hi\n\ndata:"), ("\n", "\r\n")),
    "[DONE] after the end": (RESPONSES, ("/+12", "[DONE]")),
    "an event of a new type": (RESPONSES, ("/+2", {"type": "response.aura.delta", "output_index": 7})),
    "a call that is sent whole": (RESPONSES, ("/8", GONE)),
    "a ping first": (ANTHROPIC, ("/+0", {"type": "ping"})),
    "a delta of a new type": (ANTHROPIC, ("/2/delta", {"type": "aura_delta"})),
    "a new stop reason": (ANTHROPIC, ("/7/delta/stop_reason", "tired")),
    "input cut by the limit": (ANTHROPIC, ("/5/delta/partial_json", "{"), ("/7/delta/stop_reason", "max_tokens")),
    "the whole message at the start": (ANTHROPIC, ("/0/message", ANSWERS[ANTHROPIC]), *[("/1", GONE)] * 7),
    "usage with an empty text at the end": (
        GEMINI,
        ("/+2", {"candidates": [{"content": EMPTY_TEXT}], "usageMetadata": {}}),
    ),
    "a blocked end with no content": (GEMINI, ("/1/candidates/0", {"finishReason": "SAFETY"})),
}


def bytes_of(protocol, *edits):
    text = as_sse(changed(STREAMS[protocol], *(edit for edit in edits if edit[0].startswith("/"))))
    for old, new in (edit for edit in edits if not edit[0].startswith("/")):
        text = text.replace(old, new)
    return text.encode()


def events_of(protocol, *edits):
    return SSE.read(bytes_of(protocol, *edits))


def full_name(protocol, rule):
    return rule if "." in rule else f"stream.{protocol.removeprefix('openai-')}.{rule}"


ROWS = [(protocol, full_name(protocol, rule), edits) for protocol, rows in FAULTS.items() for rule, *edits in rows]


@pytest.mark.parametrize("protocol", WITH_SSE)
def test_a_valid_stream_has_no_finding_and_finishes(protocol):
    assert stream_defects(protocol, events_of(protocol)) == []
    assert ending(protocol, events_of(protocol)) == (True, False)


@pytest.mark.parametrize(("protocol", "rule", "edits"), ROWS, ids=[rule for _, rule, _ in ROWS])
def test_one_fault_gives_one_finding(protocol, rule, edits):
    assert [found.rule.id for found in stream_defects(protocol, events_of(protocol, *edits))] == [rule]


@pytest.mark.parametrize(("protocol", "rule", "edits"), ROWS, ids=[rule for _, rule, _ in ROWS])
def test_a_finding_points_into_its_event(protocol, rule, edits):
    events = events_of(protocol, *edits)
    [found] = stream_defects(protocol, events)
    assert found.received_at in dict(nodes([event.payload for event in events])).keys() - {""}
    if number := re.search(r"[Ee]vent (\d+)", found.message):
        assert found.received_at.split("/")[1] == number[1]


@pytest.mark.parametrize(("protocol", "rule", "edits"), ROWS, ids=[rule for _, rule, _ in ROWS])
def test_a_finding_quotes_the_bytes(protocol, rule, edits):
    [found] = stream_defects(protocol, events_of(protocol, *edits))
    _, quote = found.message.split(" On the wire: ")
    written = quote.replace("\\n", "\n").replace("\\r", "\r").replace("\\ufeff", "\ufeff").encode()
    event = events_of(protocol, *edits)[int(found.received_at.split("/")[1])]
    assert written.strip()
    assert written in bytes_of(protocol, *edits)
    assert written in event.written


@pytest.mark.parametrize("protocol", WITH_SSE)
@pytest.mark.parametrize("after", ["", "\n\n"])
def test_only_gemini_may_send_an_error_with_no_data_field(protocol, after):
    stream = as_sse(STREAMS[protocol][:1]) + json.dumps(ERRORS[protocol], indent=2) + after
    broken = [found.rule.id for found in stream_defects(protocol, SSE.read(stream.encode()))]
    assert broken == ([] if protocol == GEMINI else ["stream.event.no-data-field"])


def test_every_grammar_rule_has_an_example():
    families = tuple(f"stream.{name}." for name in ("chat", "responses", "anthropic", "gemini", "event"))
    rules = {rule for rule in rules_by_id() if rule.startswith(families)}
    assert rules <= {rule for _, rule, _ in ROWS}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_real_servers_send_is_no_must(name):
    protocol, *edits = HARMLESS[name]
    assert [
        found for found in stream_defects(protocol, events_of(protocol, *edits)) if found.rule.level == "must"
    ] == []


@pytest.mark.parametrize("protocol", WITH_SSE)
def test_a_stream_cut_after_any_event_is_unfinished_and_breaks_no_other_rule(protocol):
    events = events_of(protocol)
    for length in range(len(events) - (protocol == CHAT)):
        assert ending(protocol, events[:length]) == (False, False)
        assert stream_defects(protocol, events[:length]) == []


@pytest.mark.parametrize("protocol", WITH_SSE)
def test_an_error_in_a_stream_is_a_failure_and_no_defect(protocol):
    flat = {"type": "error", "message": "No.", "code": "server_error", "sequence_number": 5}
    events = SSE.read(as_sse([STREAMS[protocol][0], flat if protocol == RESPONSES else ERRORS[protocol]]).encode())
    assert ending(protocol, events) == (False, True)
    assert stream_defects(protocol, events) == []


def test_an_error_that_the_sdk_would_skip_is_no_failure():
    unnamed = SSE.read(b'data: {"type":"error","error":{"type":"api_error","message":"No."}}\n\n')
    assert ending(ANTHROPIC, unnamed) == (False, False)
    after_done = SSE.read(as_sse([*STREAMS[CHAT], ERRORS[CHAT]]).encode())
    assert ending(CHAT, after_done) == (True, False)
