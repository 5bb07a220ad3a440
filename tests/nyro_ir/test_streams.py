"""Chat, Anthropic and Gemini streams: framing, the quirks of compatible hosts, and several choices."""

import json

import pytest

import nyro_ir as ir
from tests.nyro_ir.specification import gemini_answer
from tests.nyro_ir.traffic import (
    ANTHROPIC,
    CHAT,
    GEMINI,
    PROTOCOLS,
    calls_of,
    converted,
    events_of,
    folded,
    sse,
    text_of,
)

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
WORDS = 'é漢🙂\u2028 "}{\\'
ANSWER = ir.AiResponse(
    "r", "m", [ir.Text(WORDS), ir.ToolUse("c1", "f", {"a": WORDS})], "tool_use", usage=ir.Usage(3, 4)
)


def chunk(delta, finish=None, index=0, **beside):
    return {"id": "r", "choices": [{"index": index, "delta": delta, "finish_reason": finish, **beside}]}


def call(arguments, name=None, **fields):
    return chunk({"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]})


def meaning(answer):
    # Anthropic requires the counts, so unknown ones are written there as 0.
    return text_of(answer), calls_of(answer), answer.stop_reason, answer.usage.total_tokens or None, answer.error


def everywhere(source, data):
    """What the stream means, which every client must agree with."""
    said = meaning(folded(source, data))
    assert [meaning(folded(target, converted(source, target, data))) for target in PROTOCOLS] == [said] * 4
    return said


@each_protocol
@pytest.mark.parametrize(
    "respell",
    [
        lambda data: data,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: b": hello\n\nretry: 5\n\n" + data.replace(b"data: ", b"id: 1\n: note\ndata:"),
        lambda data: data.replace(b"data: {", b"data: {\ndata: "),
        lambda data: data.rstrip(b"\n"),
        lambda data: data + b"data: [DONE]\n\n",
    ],
)
def test_every_legal_framing_is_read_a_byte_at_a_time(protocol, respell):
    data = respell(b"".join(ir.encode_stream(protocol, ir.unfold(ANSWER, piece_length=2))))
    assert meaning(folded(protocol, *(bytes([byte]) for byte in data))) == meaning(ANSWER)


def test_geminis_json_array_is_read_as_it_arrives():
    elements = events_of(b"".join(ir.encode_stream(GEMINI, ir.unfold(ANSWER))))
    data = json.dumps(elements, indent=2).encode()
    assert meaning(folded(GEMINI, *(bytes([byte]) for byte in data))) == meaning(ANSWER)
    first = data[: data.index(b"\n  }") + 4]
    assert ir.StreamDecoder(GEMINI).feed(first)[-1] == ir.TextDelta(0, WORDS)
    assert folded(GEMINI, first).error.kind == "unexpected_eof"


@pytest.mark.parametrize(
    "chunks",
    [
        pytest.param(
            [
                call('{"a"', "f", index=0, id="1"),
                call('{"b"', "g", index=1, id="2"),
                call(":1}", index=0),
                call(":2}", index=1),
            ],
            id="interleaved",
        ),
        pytest.param(
            [call('{"a":1}', "f", index=0, id="1"), call('{"b":2}', "g", index=0, id="2")], id="all numbered 0"
        ),
        pytest.param([call('{"a":1}', "f", id=""), call('{"b":2}', "g", id="")], id="no index and no id"),
        pytest.param(
            [call({"a": 1}, "f", index=0, id="1"), call({"b": 2}, "g", index=1, id="1")], id="parsed, with one id"
        ),
        pytest.param(
            [call('{"a":', "f", index=0, id="1"), call("1}"), call('{"b":2}', "g", index=1, id="2")],
            id="index only at first",
        ),
        pytest.param(
            [call('{"a":', "f", index=0), call("1}", "f", index=0), call('{"b":2}', "g", index=1)], id="name repeated"
        ),
        pytest.param(
            [
                call('{"a":1}', "f", index=1, id="1"),
                call('{"b":2}', "g", index=2, id="2"),
                call("", "", index=3, id=""),
            ],
            id="filler",
        ),
    ],
)
def test_chat_calls_are_told_apart_however_a_host_numbers_them(chunks):
    data = sse(*chunks, chunk({}, "stop"))
    assert everywhere(CHAT, data) == ("", [("f", {"a": 1}), ("g", {"b": 2})], "tool_use", None, None)
    assert len({block.id for block in folded(ANTHROPIC, converted(CHAT, ANTHROPIC, data)).content}) == 2


A, B, STOP = chunk({"content": "a"}), chunk({"content": "b"}), chunk({}, "stop")
COUNTS = {"prompt_tokens": 3, "completion_tokens": 4}
USAGE = {"choices": [], "usage": COUNTS}


@pytest.mark.parametrize(
    "chunks",
    [
        pytest.param([A, B, STOP, USAGE, b"[DONE]"], id="usual"),
        pytest.param([A, B, USAGE, b"[DONE]"], id="no finish reason"),
        pytest.param([{"id": "", "choices": [], "prompt_filter_results": []}, A, B, STOP, STOP, USAGE], id="azure"),
        pytest.param(
            [chunk({"content": "a", "tool_calls": []}, ""), chunk({"content": "b"}, "null"), STOP, USAGE],
            id="empty values",
        ),
        pytest.param([A | {"error": {"code": "", "message": ""}}, B, STOP, USAGE], id="empty error"),
        pytest.param([A, B, STOP | {"x_groq": {"usage": COUNTS}}], id="groq"),
        pytest.param([A, B, chunk({}, "stop", usage=COUNTS)], id="moonshot"),
        pytest.param([A, chunk({"content": "b"}, "stop", message={"content": "ab"}), USAGE], id="perplexity"),
        pytest.param([chunk(None, "stop", message={"content": "ab"}), USAGE], id="a whole message"),
        pytest.param([chunk({"content": [{"type": "text", "text": "a"}]}), B, STOP, USAGE], id="mistral"),
        pytest.param([A | {"usage": COUNTS | {"completion_tokens": 1}}, B, STOP | {"usage": COUNTS}], id="vllm"),
    ],
)
def test_a_chat_hosts_quirk_does_not_change_the_answer(chunks):
    assert everywhere(CHAT, sse(*chunks)) == ("ab", [], "end_turn", 7, None)


def test_truncation_wins_over_a_call():
    data = sse(call('{"a":', "f", index=0, id="1"), chunk({}, "length"))
    assert {folded(target, converted(CHAT, target, data)).stop_reason for target in PROTOCOLS} == {"max_tokens"}


@each_protocol
def test_several_choices_are_kept_where_the_target_has_them(protocol):
    data = sse(A, chunk({"content": "x"}, index=1), B, chunk({}, "length", 1), STOP)
    answer = folded(protocol, converted(CHAT, protocol, data))
    others = [(text_of(other), other.stop_reason) for other in answer.alternatives]
    assert (text_of(answer), answer.stop_reason) == ("ab", "end_turn")
    assert others == ([("x", "max_tokens")] if protocol in (CHAT, GEMINI) else [])


@each_protocol
def test_a_streamed_refusal_reaches_every_client_as_one(protocol):
    answer = folded(protocol, converted(CHAT, protocol, sse(chunk({"refusal": "No."}), STOP)))
    assert (text_of(answer), answer.stop_reason) == ("No.", "content_filter" if protocol == GEMINI else "refusal")


def anthropic_stream(*blocks, **message):
    events = [{"type": "message_start", "message": {"id": "r", "content": [], **message}}, {"type": "ping"}]
    for index, (block, *deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    if "stop_reason" not in message:
        events.append({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 9}})
    return sse(*events, {"type": "message_stop"})


def test_an_anthropic_stream_folds_to_its_blocks_and_is_written_back():
    link = {"type": "web_search_result_location", "url": "https://example.com", "cited_text": "b"}
    data = anthropic_stream(
        [
            {"type": "thinking"},
            {"type": "thinking_delta", "thinking": "Hm."},
            {"type": "signature_delta", "signature": "S"},
        ],
        [
            {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}},
            {"type": "input_json_delta", "partial_json": '{"q":1}'},
        ],
        [{"type": "web_search_tool_result", "tool_use_id": "s1", "content": []}],
        [{"type": "text"}, {"type": "citations_delta", "citation": link}, {"type": "text_delta", "text": "a"}],
        [{"type": "novel", "n": 0}, {"type": "novel_delta", "n": 1}],
        usage={"input_tokens": 13, "cache_read_input_tokens": 5, "output_tokens": 1},
    )
    answer = folded(ANTHROPIC, data)
    assert answer.content == [
        ir.Thinking("Hm.", signature="S", issuer=ANTHROPIC),
        ir.ServerToolUse("s1", "web_search", {"q": 1}, "web_search", issuer=ANTHROPIC),
        ir.ServerToolResult("s1", [], "web_search", issuer=ANTHROPIC),
        ir.Text("a", [ir.Citation(link["url"], cited_text="b", issuer=ANTHROPIC)]),
        ir.Opaque({"type": "novel", "n": 1}, issuer=ANTHROPIC),
    ]
    assert answer.usage == ir.Usage(18, 9, cache_read_tokens=5)
    assert folded(ANTHROPIC, converted(ANTHROPIC, ANTHROPIC, data)) == answer
    assert everywhere(ANTHROPIC, data) == ("a", [], "end_turn", 27, None)


def test_anthropics_first_event_may_hold_the_whole_answer():
    use = {"type": "tool_use", "id": "c1", "name": "f", "input": {"a": 1}}
    data = anthropic_stream(content=[use], stop_reason="tool_use", usage={"input_tokens": 3, "output_tokens": 4})
    assert everywhere(ANTHROPIC, data) == ("", [("f", {"a": 1})], "tool_use", 7, None)


def test_vertex_may_stream_the_arguments_of_a_call():
    pieces = [
        {"name": "f", "willContinue": True},
        {"partialArgs": [{"jsonPath": "$.a[0].b", "stringValue": "x"}], "willContinue": True},
        {"partialArgs": [{"jsonPath": "$.a[0].b", "stringValue": "y"}, {"jsonPath": "$.n", "numberValue": 2}]},
    ]
    data = sse(*(gemini_answer({"functionCall": piece}, finish=None) for piece in pieces), gemini_answer(finish=1))
    assert everywhere(GEMINI, data) == ("", [("f", {"a": [{"b": "xy"}], "n": 2})], "tool_use", None, None)


@each_protocol
def test_an_encoder_that_is_closed_early_writes_an_error(protocol):
    encoder = ir.StreamEncoder(protocol)
    data = encoder.feed(ir.TextDelta(0, "a")) + encoder.feed(ir.StopDelta(ir.StopReason.END_TURN)) + encoder.close()
    assert (folded(protocol, data).error.is_retryable, folded(protocol, data).stop_reason) == (True, None)


@each_protocol
def test_only_chat_ends_with_done(protocol):
    assert converted(CHAT, protocol, sse(A, b"[DONE]")).endswith(b"[DONE]\n\n") == (protocol == CHAT)


def test_a_whole_transcript_may_stand_for_its_chunks():
    data = sse(A, STOP)
    assert list(ir.decode_stream(CHAT, data)) == list(ir.decode_stream(CHAT, [data.decode()]))
    assert text_of(ir.fold(ir.decode_stream(CHAT, data))) == "a"
