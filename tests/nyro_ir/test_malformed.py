"""Bad input raises `DecodeError` with a pointer, and nothing else; unusual JSON that is legal survives."""

import json

import pytest

import nyro_ir as ir
from nyro_ir.jsonio import MAX_DEPTH
from tests.nyro_ir import specification as spec
from tests.nyro_ir.test_bridges import TOOLS
from tests.nyro_ir.traffic import ANTHROPIC, CHAT, GEMINI, PROTOCOLS, RESPONSES, ROUTES, converted, folded, sse, text_of

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)


def refusal(decode, *arguments):
    with pytest.raises(ir.DecodeError) as raised:
        decode(*arguments)
    assert isinstance(raised.value, ir.NyroError)
    return raised.value


def nested(depth):
    return b'{"a":' * depth + b"1" + b"}" * depth


@each_protocol
@pytest.mark.parametrize("decode", [ir.decode_request, ir.decode_response])
@pytest.mark.parametrize(
    ("body", "pointer", "words"),
    [
        (b"", "", "not valid JSON"),
        (b'{"model": "m", "mess', "", "not valid JSON"),
        (b"{} {}", "", "not valid JSON"),
        (b'{"model": "\xff"}', "", "UTF-8"),
        (b'{"model": "\xed\xa0\x80"}', "", "UTF-8"),
        (b'{"a": [1, NaN]}', "/a/1", "nan"),
        (b'{"a/b": -Infinity}', "/a~1b", "inf"),
        (b'{"a": 1e999}', "/a", "inf"),
        ({"a": float("nan")}, "/a", "nan"),
        ({"a": {1, 2}}, "/a", "set"),
        ({1: 2}, "/1", "key"),
        (b"[]", "", "an object"),
        (b"null", "", "an object"),
        (None, "", "an object"),
        pytest.param(nested(MAX_DEPTH + 1), "", "256", id="deep"),
        pytest.param(b"[" * 200_000, "", "256", id="very deep"),
    ],
)
def test_a_body_that_is_no_json_object_is_refused(protocol, decode, body, pointer, words):
    error = refusal(decode, protocol, body)
    assert (error.pointer, words in str(error)) == (pointer, True)


def test_a_value_that_holds_itself_is_refused():
    body = {}
    body["a"] = body
    assert "256" in refusal(ir.decode_request, CHAT, body).message


def test_blocks_nested_up_to_the_depth_limit_are_translated():
    block = {"type": "text", "text": "a"}
    for _ in range((MAX_DEPTH - 5) // 2):
        block = {"type": "tool_result", "tool_use_id": "c", "content": [block]}
    messages = [{"role": "user", "content": [block, {"type": "text", "text": "b"}]}]
    assert spec.translate(ANTHROPIC, ANTHROPIC, messages=messages).body["messages"] == messages
    for target in (CHAT, RESPONSES, GEMINI):
        assert spec.translate(ANTHROPIC, target, messages=messages).losses


@pytest.mark.parametrize(
    ("protocol", "fields", "pointer"),
    [
        (CHAT, {"messages": "Hi"}, "/messages"),
        (CHAT, {"messages": [{"role": "user", "content": 5}]}, "/messages/0/content"),
        (
            CHAT,
            {"messages": [{"role": "assistant", "tool_calls": [{"function": {"name": 5}}]}]},
            "/messages/0/tool_calls/0/function/name",
        ),
        (CHAT, {"temperature": "hot"}, "/temperature"),
        (CHAT, {"max_tokens": True}, "/max_tokens"),
        (CHAT, {"seed": 1.5}, "/seed"),
        (CHAT, {"stop": ["a", 5]}, "/stop/1"),
        (CHAT, {"tool_choice": 5}, "/tool_choice"),
        (RESPONSES, {"input": 5}, "/input"),
        (
            RESPONSES,
            {"input": [{"role": "user", "content": [{"type": "input_text", "text": 5}]}]},
            "/input/0/content/0/text",
        ),
        (RESPONSES, {"reasoning": {"effort": 5}}, "/reasoning/effort"),
        (RESPONSES, {"tool_choice": []}, "/tool_choice"),
        (ANTHROPIC, {"messages": [5]}, "/messages/0"),
        (ANTHROPIC, {"system": [{"text": "a"}]}, "/system/0/type"),
        (ANTHROPIC, {"thinking": {"type": "enabled", "budget_tokens": "many"}}, "/thinking/budget_tokens"),
        (ANTHROPIC, {"stream": "yes"}, "/stream"),
        (GEMINI, {"contents": None}, "/contents"),
        (GEMINI, {"contents": {"parts": [{"inline_data": {"data": 5}}]}}, "/contents/parts/0/inline_data/data"),
        (GEMINI, {"generation_config": {"top_p": []}}, "/generation_config/top_p"),
    ],
)
def test_a_value_of_the_wrong_type_is_pointed_at_as_it_was_spelt(protocol, fields, pointer):
    assert refusal(ir.decode_request, protocol, spec.request_with(protocol, **fields)).pointer == pointer


@each_protocol
def test_an_unreadable_event_raises_and_the_client_still_gets_an_error(protocol):
    good = ir.StreamEncoder(protocol).feed(ir.TextDelta(0, "a"))
    chunks = []
    error = refusal(lambda: chunks.extend(ir.convert_stream(protocol, CHAT, [good + sse(b'{"cut')])))
    assert error.pointer == f"/{good.count(b'data: ')}"
    answer = folded(CHAT, *chunks)
    assert (text_of(answer), answer.error.is_retryable) == ("a", True)


@each_protocol
def test_an_edit_of_the_wrong_type_is_pointed_at(protocol):
    request = spec.read_request(CHAT)
    request.messages[0].content = "Hi"
    assert refusal(ir.encode_request, protocol, request).pointer == "/messages/0/content"


def test_an_unknown_protocol_is_named_with_the_known_ones():
    with pytest.raises(ir.NyroError, match=r"'cohere'.*openai-chat"):
        ir.decode_request("cohere", {})


def test_a_byte_order_mark_is_skipped():
    data = json.dumps(spec.SMALLEST_REQUESTS[CHAT])
    assert ir.decode_request(CHAT, data.encode("utf-8-sig")) == ir.decode_request(CHAT, "\ufeff" + data)


ODD = '{"z":123456789012345678901234567890,"a":1.0,"m":-0.0,"t":true,"\\udc00":"\\ud800 \\u0000"}'


@pytest.mark.parametrize(("source", "target"), ROUTES)
def test_unusual_numbers_key_order_and_lone_surrogates_survive_in_a_schema(source, target):
    body = json.dumps(spec.request_with(source, tools=TOOLS[source])).replace(
        '{"type": "string"}', f'{{"default":{ODD}}}'
    )
    assert ODD.encode() in ir.convert_request(source, target, body.encode()).content


@pytest.mark.parametrize(("source", "target"), ROUTES)
def test_they_survive_in_an_answer_and_in_its_stream(source, target):
    answer = ir.AiResponse("r", "m", [ir.Text("\ud800 a"), ir.ToolUse("c", "f", json.loads(ODD))])
    whole = ir.convert_response(source, target, ir.encode_response(source, answer).content).content
    stream = converted(source, target, b"".join(ir.encode_stream(source, ir.unfold(answer, piece_length=7))))
    for arrived in (ir.decode_response(target, whole), folded(target, stream)):
        assert (arrived.content[0].text, json.dumps(arrived.content[1].input, separators=(",", ":"))) == (
            "\ud800 a",
            ODD,
        )


@pytest.mark.parametrize(
    ("protocol", "fields"),
    [
        (CHAT, {"temperature": 1.0, "top_p": 1, "seed": 2**70, "max_tokens": 5.0}),
        (RESPONSES, {"temperature": 1.0, "max_output_tokens": 2**70}),
        (ANTHROPIC, {"top_k": 5.0, "thinking": {"type": "enabled", "budget_tokens": 1024.0}}),
        (GEMINI, {"generationConfig": {"temperature": 1.0, "seed": "9007199254740993"}}),
    ],
)
def test_a_setting_keeps_the_spelling_of_its_number(protocol, fields):
    body = spec.request_with(protocol, **fields)
    written = json.loads(ir.convert_request(protocol, protocol, json.dumps(body)).content)
    assert json.dumps(written, sort_keys=True) == json.dumps(body, sort_keys=True)


@each_protocol
def test_decoding_shares_nothing_with_the_callers_value(protocol):
    body = spec.request_with(protocol, tools=TOOLS[protocol])
    before = json.dumps(body)
    ir.decode_request(protocol, body).tools[0].parameters.clear()
    assert json.dumps(body) == before
