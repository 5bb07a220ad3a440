import json

import msgspec
import pytest

import nyro_ir as ir
from nyro_ir import opentrans as ot
from tests.nyro_ir.traffic import (
    ANTHROPIC,
    CHAT,
    GEMINI,
    PROTOCOLS,
    RESPONSES,
    breaches,
    calls_of,
    canonical,
    converted,
    folded,
    text_of,
)

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
THOUGHT = {"type": "thinking", "thinking": "Look it up.", "signature": "c2ln"}
CONVERSATION = {
    "model": "claude",
    "max_tokens": 50,
    "top_k": 3,
    "system": "Be brief.",
    "tools": [{"name": "weather", "description": "The forecast.", "input_schema": {"type": "object"}}],
    "messages": [
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "Where is this?", "cache_control": {"type": "ephemeral"}},
                {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}},
                {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGk="}},
            ],
        },
        {
            "role": "assistant",
            "content": [THOUGHT, {"type": "tool_use", "id": "c1", "name": "weather", "input": {"a": 1}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "21 °C"}]},
    ],
}
ANSWER = ir.AiResponse(
    "r1",
    "m1",
    [ir.Thinking("Hmm."), ir.Text("The secret is out."), ir.ToolUse("c1", "weather", {"city": "secret"})],
    ir.StopReason.TOOL_USE,
    usage=ir.Usage(11, 7),
)


def stream_of(protocol):
    return b"".join(ir.encode_stream(protocol, ir.unfold(ANSWER)))


def marshalled(protocol, events):
    return b"".join(ot.marshal_stream_events(protocol, events))


def test_a_request_survives_the_flat_form_and_its_json(wire_requests):
    def differs(item):
        flat = ot.normalize_request(item.protocol, item.body, path=item.path, headers=item.headers)
        stored = msgspec.json.decode(msgspec.json.encode(flat))
        wire = ot.marshal_request(item.protocol, flat)
        unknown = {part["type"] for turn in stored.get("messages", []) for part in turn.get("content", [])}
        return canonical(wire.body) != canonical(item.body) or unknown - set(ot.PartType)

    assert breaches(wire_requests, differs) == {}


def test_the_view_gives_back_the_whole_ir(wire_messages):
    def differs(item):
        whole = item.decode()
        if isinstance(whole, ir.AiRequest):
            return ir.to_json(ot.full_request(ot.flat_request(whole))) != ir.to_json(whole)
        return ir.to_json(ot.full_response(ot.flat_response(whole))) != ir.to_json(whole)

    assert breaches(wire_messages, differs) == {}


def test_a_stream_is_marshalled_as_the_ir_would_write_it(wire_streams):
    def differs(stream):
        events = list(ot.normalize_stream_events(stream.protocol, [stream.data]))
        kinds = [event.type for event in events]
        text = "".join(event.delta.text for event in events if event.type == "content_delta")
        whole = folded(stream.protocol, stream.data)
        assert (kinds[0], kinds[-1]) == ("response_start", "response_stop")
        assert set(kinds[1:-1]) <= {"content_delta", "usage"}
        assert text == "".join(block.text for block in whole.content if isinstance(block, ir.Text))
        return marshalled(stream.protocol, events) != converted(stream.protocol, stream.protocol, stream.data)

    assert breaches(wire_streams, differs) == {}


def test_the_five_part_types_have_their_fields():
    request = ot.normalize_request(ANTHROPIC, CONVERSATION)
    assert (request.model, request.max_tokens, request.temperature, request.stream) == ("claude", 50, None, False)
    assert request.tools == [ot.Tool("weather", "The forecast.", {"type": "object"})]
    assert [message.role for message in request.messages] == ["system", "user", "assistant", "user"]
    parts = [msgspec.structs.replace(part, extra={}) for message in request.messages for part in message.content]
    assert parts == [
        ot.ContentPart("text", "Be brief."),
        ot.ContentPart("text", "Where is this?"),
        ot.ContentPart("image_url", image_url="https://example.com/a.png"),
        ot.ContentPart("image_base64", mime_type="image/png", data="aGk="),
        ot.ContentPart("tool_call", call_id="c1", name="weather", arguments={"a": 1}),
        ot.ContentPart("tool_result", call_id="c1", name="weather", result="21 °C"),
    ]
    assert request.extra["ext"]["top_k"] == 3


def test_edits_arrive_and_what_the_view_cannot_show_stays():
    request = ot.normalize_request(ANTHROPIC, CONVERSATION)
    request.model, request.temperature, request.tools[0].description = "other", 0.5, ""
    request.messages[1].content[0].text = "What is this?"
    request.messages[2].content[0].arguments["a"] = 2
    request.messages[3].content[0].result = {"degrees": 22}
    request.messages.insert(0, ot.Message("system", [ot.ContentPart("text", "Be kind.")]))
    expected = json.loads(json.dumps(CONVERSATION)) | {"model": "other", "temperature": 0.5}
    expected["system"] = [{"type": "text", "text": "Be kind."}, {"type": "text", "text": "Be brief."}]
    del expected["tools"][0]["description"]
    expected["messages"][0]["content"][0]["text"] = "What is this?"
    expected["messages"][1]["content"][1]["input"] = {"a": 2}
    expected["messages"][2]["content"][0]["content"] = '{"degrees":22}'
    assert ot.marshal_request(ANTHROPIC, request).body == expected


def test_reasoning_outlives_the_parts_beside_it():
    request = ot.normalize_request(ANTHROPIC, CONVERSATION)
    request.messages[2].content = [ot.ContentPart("text", "No call.")]
    assert ot.marshal_request(ANTHROPIC, request).body["messages"][1]["content"][0] == THOUGHT


def test_an_edited_result_replaces_all_of_its_texts():
    texts = [{"type": "text", "text": "one"}, {"type": "text", "text": "two"}]
    request = ot.normalize_request(CHAT, {"messages": [{"role": "tool", "tool_call_id": "c", "content": texts}]})
    assert request.messages[0].content[0].result == "one\ntwo"
    request.messages[0].content[0].result = "three"
    assert ot.marshal_request(CHAT, request).body["messages"][0]["content"] == "three"


@each_protocol
def test_metadata_never_reaches_the_wire_and_a_key_added_to_extra_does(protocol):
    request = ot.Request("m", [ot.Message("user", [ot.ContentPart("text", "Hi")])], extra={"novel": 1})
    response = ot.Response("r", "m", output=[ot.ContentPart("text", "Yo")], stop_reason="end_turn")
    events = list(ot.normalize_stream_events(protocol, [stream_of(protocol)]))
    for holder in (request, response, *events):
        holder.metadata["tenant"] = "acme"
    sent = ot.marshal_request(protocol, request)
    assert sent.body["novel"] == 1
    assert b"acme" not in sent.content + ot.marshal_response(protocol, response).content + marshalled(protocol, events)


@each_protocol
def test_marshalling_to_another_protocol_is_the_irs_translation(protocol):
    direct = ir.convert_request(ANTHROPIC, protocol, CONVERSATION)
    viewed = ot.marshal_request(protocol, ot.normalize_request(ANTHROPIC, CONVERSATION))
    assert (viewed.path, viewed.body, viewed.losses) == (direct.path, direct.body, direct.losses)


def test_a_total_follows_its_parts_unless_it_is_edited():
    response = ot.normalize_response(CHAT, ir.encode_response(CHAT, ANSWER).body)
    assert (response.stop_reason, response.usage.total_tokens) == ("tool_use", 18)
    response.usage.output_tokens = 0
    assert ot.marshal_response(GEMINI, response).body["usageMetadata"]["totalTokenCount"] == 11
    response.usage.total_tokens = 40
    assert ot.marshal_response(CHAT, response).body["usage"] == {
        "prompt_tokens": 11,
        "completion_tokens": 0,
        "total_tokens": 40,
    }


@each_protocol
def test_an_edit_of_a_stream_leaves_no_old_value_in_any_closing_event(protocol):
    events = list(ot.normalize_stream_events(protocol, [stream_of(protocol)]))
    events[0].model, events[-1].stop_reason = "m2", "max_tokens"
    for event in events:
        if event.usage:
            event.usage.input_tokens = 12
        elif event.delta and event.delta.type == "tool_call":
            event.delta.arguments = event.delta.arguments.replace("secret", "news")
        elif event.delta:
            event.delta.text = event.delta.text.replace("secret", "news")
    data = marshalled(protocol, events)
    answer = folded(protocol, data)
    assert b"secret" not in data
    assert (text_of(answer), calls_of(answer)) == ("The news is out.", [("weather", {"city": "news"})])
    assert (answer.model, answer.stop_reason, answer.usage.total_tokens) == ("m2", "max_tokens", 19)


@each_protocol
def test_a_callers_own_events_make_a_whole_stream(protocol):
    parts = [
        ot.ContentPart("text", "One "),
        ot.ContentPart("text", "moment."),
        ot.ContentPart("tool_call", call_id="a", name="f", arguments='{"x"'),
        ot.ContentPart("tool_call", arguments=":1}"),
        ot.ContentPart("tool_call", call_id="b", name="g", arguments={"y": 2}),
    ]
    events = [
        ot.StreamEvent("response_start", "r", "m"),
        *(ot.StreamEvent("content_delta", delta=part) for part in parts),
        ot.StreamEvent("response_stop", stop_reason="tool_use"),
        ot.StreamEvent("usage", usage=ot.Usage(3, 4)),
    ]
    answer = folded(protocol, marshalled(protocol, events))
    assert (text_of(answer), calls_of(answer)) == ("One moment.", [("f", {"x": 1}), ("g", {"y": 2})])
    assert (answer.id, answer.stop_reason, answer.usage.total_tokens, answer.error) == ("r", "tool_use", 7, None)
    assert folded(protocol, marshalled(protocol, events[:-2])).error is not None


def test_a_cut_stream_stops_with_an_error():
    events = list(ot.normalize_stream_events(RESPONSES, [stream_of(RESPONSES)[:900]]))
    assert (events[-1].type, events[-1].stop_reason) == ("response_stop", "error")
    assert [event.sequence for event in events] == list(range(len(events)))
    assert folded(CHAT, marshalled(CHAT, events)).error.is_retryable


def test_an_unknown_type_is_refused():
    with pytest.raises(ir.DecodeError, match="part types"):
        ot.marshal_response(CHAT, ot.Response(output=[ot.ContentPart("video")]))
    with pytest.raises(ir.DecodeError, match="event types"):
        marshalled(CHAT, [ot.StreamEvent("ping")])
