"""Section 4 of the specification: each of the 53 events of a Responses stream."""

import pytest

import nyro_ir as ir
from tests.nyro_ir.traffic import RESPONSES, converted, events_of, folded, sse

LINK = {"type": "url_citation", "url": "https://example.com", "title": "T", "start_index": 0, "end_index": 1}
TEXT = {"type": "output_text", "text": "a", "annotations": [LINK]}
THOUGHT = {"type": "summary_text", "text": "a"}
USAGE = {"input_tokens": 3, "output_tokens": 4}


def snapshot(status, **fields):
    return {"response": {"id": "r", "status": status, "output": [], **fields}}


def item(kind, **fields):
    return {"item": {"type": kind, "id": "i1", **fields}}


MESSAGE = [("output_item.added", item("message", role="assistant", content=[]))]
PART = [*MESSAGE, ("content_part.added", {"part": {"type": "output_text", "text": ""}})]
REASONING = [("output_item.added", item("reasoning", summary=[]))]
SUMMARY = [*REASONING, ("reasoning_summary_text.delta", {"summary_index": 0, "delta": "a"})]
RAW = [*REASONING, ("reasoning_text.delta", {"content_index": 0, "delta": "a"})]
CALL = [("output_item.added", item("function_call", call_id="c1", name="f", arguments=""))]
CUSTOM = [("output_item.added", item("custom_tool_call", call_id="c1", name="f", input=""))]
TOOL_EVENTS = {
    "web_search_call": ".in_progress .searching .completed",
    "file_search_call": ".in_progress .searching .completed",
    "code_interpreter_call": ".in_progress .interpreting .completed _code.delta _code.done",
    "image_generation_call": ".in_progress .generating .partial_image .completed",
    "mcp_call": ".in_progress .completed .failed _arguments.delta _arguments.done",
    "mcp_list_tools": ".in_progress .completed .failed",
}

# By event: those before it, its own fields, and the types of the deltas that it gives.
EVENTS = {
    "created": ([], snapshot("in_progress"), "ResponseLifecycle"),
    "in_progress": ([], snapshot("in_progress"), "ResponseLifecycle"),
    "queued": ([], snapshot("queued"), "ResponseLifecycle"),
    "completed": ([], snapshot("completed", usage=USAGE), "ResponseLifecycle UsageDelta StopDelta Done"),
    "incomplete": (
        [],
        snapshot("incomplete", incomplete_details={"reason": "max_output_tokens"}),
        "ResponseLifecycle StopDelta Done",
    ),
    "failed": (
        [],
        snapshot("failed", error={"code": "server_error", "message": "No."}),
        "ResponseLifecycle StreamError",
    ),
    "error": ([], {"code": "server_error", "message": "No."}, "StreamError"),
    "output_item.added": ([], CALL[0][1], "ItemStart"),
    "output_item.done": (
        CALL,
        item("function_call", call_id="c1", name="f", arguments="{}"),
        "ToolCallArgsDelta ToolCallArgsDone ItemDone",
    ),
    "content_part.added": (MESSAGE, PART[1][1], "ItemStart"),
    "content_part.done": (PART, {"part": TEXT}, "TextDelta CitationDelta ItemDone"),
    "output_text.delta": (PART, {"delta": "a"}, "TextDelta"),
    "output_text.done": (PART, {"text": "a"}, "TextDelta"),
    "output_text.annotation.added": (PART, {"annotation": LINK}, "CitationDelta"),
    "refusal.delta": (MESSAGE, {"delta": "a"}, "ItemStart RefusalDelta"),
    "refusal.done": (MESSAGE, {"refusal": "a"}, "ItemStart RefusalDelta"),
    "reasoning_summary_part.added": (REASONING, {"part": THOUGHT | {"text": ""}}, ""),
    "reasoning_summary_part.done": (SUMMARY, {"part": THOUGHT}, ""),
    "reasoning_summary_text.delta": (REASONING, {"delta": "a"}, "ItemStart ThinkingDelta"),
    "reasoning_summary_text.done": (SUMMARY, {"text": "a"}, ""),
    "reasoning_text.delta": (REASONING, {"delta": "a"}, "ItemStart ThinkingDelta"),
    "reasoning_text.done": (RAW, {"text": "a"}, ""),
    "function_call_arguments.delta": (CALL, {"delta": "{"}, "ToolCallArgsDelta"),
    "function_call_arguments.done": (CALL, {"arguments": "{}"}, "ToolCallArgsDelta ToolCallArgsDone"),
    "custom_tool_call_input.delta": (CUSTOM, {"delta": "a"}, "ToolCallArgsDelta"),
    "custom_tool_call_input.done": (CUSTOM, {"input": "a"}, "ToolCallArgsDelta ToolCallArgsDone"),
    **{
        f"audio.{phase}": ([], {"delta": "aGk="}, "ForeignEvent")
        for phase in ("delta", "done", "transcript.delta", "transcript.done")
    },
    **{
        tool + phase: ([("output_item.added", item(tool))], {"detail": 7}, "ServerToolEvent")
        for tool, phases in TOOL_EVENTS.items()
        for phase in phases.split()
    },
}


def event(name, fields):
    place = {} if "response" in fields or name.startswith(("error", "audio")) else {"output_index": 0, "item_id": "i1"}
    return {"type": name if name == "error" else f"response.{name}", **place, **fields}


def stream(*events):
    return sse(*(event(*entry) for entry in events))


def deltas_of(name):
    before, fields, _ = EVENTS[name]
    decoder = ir.StreamDecoder(RESPONSES)
    decoder.feed(stream(*before))
    return decoder.feed(stream((name, fields)))


def test_there_are_53():
    assert len(EVENTS) == 53


@pytest.mark.parametrize("name", EVENTS)
def test_an_event_gives_its_deltas(name):
    assert [type(delta).__name__ for delta in deltas_of(name)] == EVENTS[name][2].split()


@pytest.mark.parametrize(
    "name", [name for name, row in EVENTS.items() if row[2] in ("ServerToolEvent", "ForeignEvent")]
)
def test_an_event_that_only_responses_has_is_replayed_there_and_nowhere_else(name):
    before, fields, _ = EVENTS[name]
    data = stream(("created", snapshot("in_progress")), *before, (name, fields), ("completed", snapshot("completed")))
    written = events_of(converted(RESPONSES, RESPONSES, data))
    assert sum(found.items() >= event(name, fields).items() for found in written) == 1
    assert name.encode() not in converted(RESPONSES, "anthropic", data)


def test_the_deltas_have_the_specifications_fields():
    (start,), (piece,) = deltas_of("output_item.added"), deltas_of("function_call_arguments.delta")
    assert (start.index, start.item_type, piece.call_id, piece.delta) == (0, "tool_use", "c1", "{")
    whole, (text,) = deltas_of("function_call_arguments.done")[-1], deltas_of("output_text.delta")
    assert (whole.call_id, whole.name, whole.arguments, text.delta, text.content_index) == ("c1", "f", "{}", "a", 0)
    (tool,) = deltas_of("web_search_call.searching")
    assert (tool.event_type, tool.item_id, tool.payload) == ("response.web_search_call.searching", "i1", {"detail": 7})
    assert deltas_of("completed")[-1].usage == ir.Usage(3, 4)
    assert deltas_of("incomplete")[-1].stop_reason == "max_tokens"


def test_the_specifications_name_for_a_text_delta_is_read():
    data = stream(("text.delta", {"delta": "a"}), ("completed", snapshot("completed"))) + sse(b"[DONE]")
    assert folded(RESPONSES, data).content[0].text == "a"
    assert b"response.text.delta" not in converted(RESPONSES, RESPONSES, data)


def test_a_final_snapshot_stands_in_for_events_that_never_came():
    output = [item("message", content=[TEXT])["item"], CALL[0][1]["item"] | {"id": "i2", "arguments": '{"a":1}'}]
    answer = folded(RESPONSES, stream(("completed", snapshot("completed", output=output))))
    assert (answer.content[0].text, answer.content[1].input, answer.stop_reason) == ("a", {"a": 1}, "tool_use")


def test_the_parts_of_a_summary_stay_apart():
    parts = [THOUGHT, THOUGHT | {"text": "b", "novel": 1}]
    second = ("reasoning_summary_text.delta", {"summary_index": 1, "delta": "b"})
    done = ("output_item.done", item("reasoning", summary=parts, encrypted_content="E"))
    data = stream(*SUMMARY, second, done, ("completed", snapshot("completed")))
    assert folded(RESPONSES, data).content[0].thinking == "a\n\nb"
    assert events_of(converted(RESPONSES, RESPONSES, data))[-1]["response"]["output"] == [done[1]["item"]]


@pytest.mark.parametrize(("stop", "status"), [("max_tokens", "incomplete"), ("end_turn", "completed")])
def test_a_message_has_the_same_status_in_a_body_as_in_a_stream(stop, status):
    answer = ir.AiResponse(content=[ir.Text("a")], stop_reason=ir.StopReason(stop))
    encoder = ir.StreamEncoder(RESPONSES)
    streamed = events_of(b"".join(map(encoder.feed, ir.unfold(answer))))[-1]["response"]
    plain = ir.encode_response(RESPONSES, answer).body
    assert plain["output"][0]["status"] == streamed["output"][0]["status"] == status
