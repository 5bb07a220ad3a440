"""Sections 3 to 7 and 10 of the specification: each block on each wire, and its way to the others."""

import pytest

import nyro_ir as ir
from tests.nyro_ir import specification as spec
from tests.nyro_ir.traffic import ANTHROPIC, CHAT, GEMINI, PROTOCOLS, RESPONSES

PNG, WAV, PDF = (ir.Source(kind, "aGk=") for kind in ("image/png", "audio/wav", "application/pdf"))
PNG_URL, PDF_URL = "data:image/png;base64,aGk=", "data:application/pdf;base64,aGk="
AUDIO = {"type": "input_audio", "input_audio": {"data": "aGk=", "format": "wav"}}
CALL = ir.ToolUse("c1", "f", {"a": 1})
LINK = "https://example.com/a"


def base64_block(kind, media_type):
    return {"type": kind, "source": {"type": "base64", "media_type": media_type, "data": "aGk="}}


def inline(media_type):
    return {"inlineData": {"mimeType": media_type, "data": "aGk="}}


def user(*parts):
    return {"role": "user", "content": list(parts)}


def hosted_result(kind, server_type):
    wire = {"type": f"{kind}_tool_result", "tool_use_id": "s1", "content": {"n": 1}}
    return wire, ir.ServerToolResult("s1", {"n": 1}, server_type, issuer=ANTHROPIC)


CHAT_MESSAGES = [
    (user({"type": "text", "text": "a"}), ir.Text("a")),
    (user({"type": "image_url", "image_url": {"url": PNG_URL, "detail": "low"}}), ir.Image(PNG, "low")),
    (user(AUDIO), ir.Audio(WAV)),
    (user({"type": "file", "file": {"filename": "a.pdf", "file_data": PDF_URL}}), ir.File(PDF, filename="a.pdf")),
    ({"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]}, ir.Refusal("No.")),
    ({"role": "assistant", "refusal": "No."}, ir.Refusal("No.")),
    ({"role": "assistant", "reasoning_content": "Hm."}, ir.Thinking("Hm.", issuer=CHAT)),
    ({"role": "assistant", "reasoning": "Hm."}, ir.Thinking("Hm.", issuer=CHAT)),
    (
        {
            "role": "assistant",
            "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "f", "arguments": '{ "a": 1 }'}}],
        },
        CALL,
    ),
    ({"role": "tool", "tool_call_id": "c1", "content": "21"}, ir.ToolResult("c1", [ir.Text("21")])),
]
RESPONSES_ITEMS = [
    (user({"type": "input_text", "text": "a"}), ir.Text("a")),
    (user({"type": "input_image", "image_url": LINK, "detail": "low"}), ir.Image(ir.Source(url=LINK), "low")),
    (user(AUDIO), ir.Audio(WAV)),
    (user({"type": "input_audio", "audio_url": "data:audio/wav;base64,aGk="}), ir.Audio(WAV)),
    (user({"type": "input_audio", "file_id": "file-1"}), ir.Audio(ir.Source(file_id="file-1"))),
    (user({"type": "input_file", "file_id": "file-1"}), ir.File(ir.Source(file_id="file-1"))),
    (spec.output_message({"type": "refusal", "refusal": "No."}), ir.Refusal("No.")),
    (
        spec.output_message(
            {
                "type": "output_text",
                "text": "ab",
                "annotations": [{"type": "url_citation", "url": LINK, "title": "T", "start_index": 0, "end_index": 1}],
            }
        ),
        ir.Text("ab", [ir.Citation(LINK, ir.Span(0, 1), title="T", issuer=RESPONSES)]),
    ),
    ({"type": "function_call", "call_id": "c1", "name": "f", "arguments": '{"a": 1}'}, CALL),
    (
        {"type": "custom_tool_call", "call_id": "c1", "name": "f", "input": "x"},
        ir.ToolUse("c1", "f", "x", kind="custom"),
    ),
    ({"type": "function_call_output", "call_id": "c1", "output": "21"}, ir.ToolResult("c1", [ir.Text("21")])),
    (
        {
            "type": "reasoning",
            "id": "rs_1",
            "summary": [{"type": "summary_text", "text": "Hm."}],
            "encrypted_content": "E",
        },
        ir.Thinking("Hm.", "rs_1", signature="E", issuer=RESPONSES),
    ),
    ({"type": "reasoning", "summary": [], "encrypted_content": "E"}, ir.RedactedThinking("E", issuer=RESPONSES)),
    (
        {"type": "web_search_call", "id": "ws_1", "action": {}},
        ir.ServerToolUse("ws_1", None, {"action": {}}, "web_search", issuer=RESPONSES),
    ),
    (
        {"type": "computer_call_output", "call_id": "c1", "output": {}},
        ir.ServerToolResult("c1", {"output": {}}, "computer", issuer=RESPONSES),
    ),
    (
        {"type": "code_interpreter_call", "id": "ci_1", "code": "1+1", "outputs": [{"type": "logs", "logs": "2"}]},
        ir.ExecutableCode(
            "1+1", "python", "ci_1", [ir.CodeExecutionResult(stdout="2", issuer=RESPONSES)], issuer=RESPONSES
        ),
    ),
]
ANTHROPIC_BLOCKS = [
    ({"type": "text", "text": "a"}, ir.Text("a")),
    (base64_block("image", "image/png"), ir.Image(PNG)),
    (
        base64_block("document", "application/pdf") | {"title": "T", "context": "C", "citations": {"enabled": True}},
        ir.Document(PDF, "T", "C", {"enabled": True}),
    ),
    (
        {"type": "search_result", "source": LINK, "title": "T", "content": [{"type": "text", "text": "a"}]},
        ir.SearchResult([ir.Text("a")], LINK, "T"),
    ),
    ({"type": "thinking", "thinking": "Hm.", "signature": "S"}, ir.Thinking("Hm.", signature="S", issuer=ANTHROPIC)),
    ({"type": "redacted_thinking", "data": "E"}, ir.RedactedThinking("E", issuer=ANTHROPIC)),
    ({"type": "tool_use", "id": "c1", "name": "f", "input": {"a": 1}}, CALL),
    (
        {"type": "tool_result", "tool_use_id": "c1", "content": "No.", "is_error": True},
        ir.ToolResult("c1", [ir.Text("No.")], True),
    ),
    (
        {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}},
        ir.ServerToolUse("s1", "web_search", {}, "web_search", issuer=ANTHROPIC),
    ),
    *(
        hosted_result(kind, kind)
        for kind in ("web_search", "web_fetch", "code_execution", "bash_code_execution", "tool_search")
    ),
    hosted_result("text_editor_code_execution", "text_editor"),
    ({"type": "container_upload", "file_id": "file_1"}, ir.ContainerUpload("file_1", issuer=ANTHROPIC)),
    (
        {
            "type": "text",
            "text": "a",
            "citations": [{"type": "web_search_result_location", "url": LINK, "cited_text": "b"}],
        },
        ir.Text("a", [ir.Citation(LINK, cited_text="b", issuer=ANTHROPIC)]),
    ),
]
GEMINI_PARTS = [
    ({"text": "a"}, ir.Text("a")),
    (inline("image/png"), ir.Image(PNG)),
    (inline("audio/wav"), ir.Audio(WAV)),
    (inline("application/pdf"), ir.File(PDF)),
    ({"fileData": {"mimeType": "video/mp4", "fileUri": LINK}}, ir.File(ir.Source("video/mp4", url=LINK))),
    ({"functionCall": {"id": "c1", "name": "f", "args": {"a": 1}}}, CALL),
    (
        {"functionResponse": {"id": "c1", "name": "f", "response": {"n": 1}}},
        ir.ToolResult("c1", [ir.Text('{"n":1}')], name="f"),
    ),
    ({"text": "Hm.", "thought": True, "thoughtSignature": "Uw=="}, ir.Thinking("Hm.", signature="Uw==", issuer=GEMINI)),
    ({"text": "", "thoughtSignature": "Uw=="}, ir.Text("", signature="Uw==", issuer=GEMINI)),
    ({"executableCode": {"language": "PYTHON", "code": "1+1"}}, ir.ExecutableCode("1+1", "python", issuer=GEMINI)),
    ({"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "2"}}, ir.CodeExecutionResult(0, "2", issuer=GEMINI)),
    (
        {"toolCall": {"id": "s1", "toolType": "URL_CONTEXT", "args": {}}},
        ir.ServerToolUse("s1", None, {}, "URL_CONTEXT", issuer=GEMINI),
    ),
    (
        {"toolResponse": {"id": "s1", "toolType": "URL_CONTEXT", "response": {}}},
        ir.ServerToolResult("s1", {}, "URL_CONTEXT", issuer=GEMINI),
    ),
]
ROWS = [
    *((CHAT, {"messages": [wire]}, block) for wire, block in CHAT_MESSAGES),
    *((RESPONSES, {"input": [wire]}, block) for wire, block in RESPONSES_ITEMS),
    *((ANTHROPIC, {"messages": [user(wire)]}, block) for wire, block in ANTHROPIC_BLOCKS),
    *((GEMINI, {"contents": [{"role": "model", "parts": [wire]}]}, block) for wire, block in GEMINI_PARTS),
]


def kind(value):
    return type(value).__name__ if isinstance(value, ir.Block) else value if isinstance(value, str) else ""


@pytest.mark.parametrize(("protocol", "fields", "block"), ROWS, ids=kind)
def test_a_wire_block_is_its_variant_and_comes_back(protocol, fields, block):
    request = spec.read_request(protocol, **fields)
    assert request.messages[0].content == [block]
    assert ir.encode_request(protocol, request).body == spec.request_with(protocol, **fields)


def test_the_rows_show_all_seventeen_variants():
    shown = {type(node) for *_, block in ROWS for _, node in ir.walk(block) if isinstance(node, ir.Block)}
    assert shown == set(ir.ContentBlock.__args__) - {ir.Opaque}
    assert len(shown) == 17


def first_part(protocol, block):
    body = ir.encode_request(protocol, ir.AiRequest("m", [ir.Message("user", [block, ir.Text("End.")])])).body
    turn = (body.get("messages") or body.get("input") or body["contents"])[0]
    return (turn.get("content") or turn["parts"])[0]


PDF_PARTS = [
    {"type": "file", "file": {"filename": "a.pdf", "file_data": PDF_URL}},
    {"type": "input_file", "filename": "a.pdf", "file_data": PDF_URL},
    base64_block("document", "application/pdf") | {"title": "a.pdf"},
    inline("application/pdf"),
]
USER_BLOCKS = [
    (
        ir.Text("a"),
        [
            {"type": "text", "text": "a"},
            {"type": "input_text", "text": "a"},
            {"type": "text", "text": "a"},
            {"text": "a"},
        ],
    ),
    (
        ir.Image(PNG),
        [
            {"type": "image_url", "image_url": {"url": PNG_URL}},
            {"type": "input_image", "image_url": PNG_URL, "detail": "auto"},
            base64_block("image", "image/png"),
            inline("image/png"),
        ],
    ),
    (ir.Audio(WAV), [AUDIO, None, None, inline("audio/wav")]),
    (ir.File(PDF, filename="a.pdf"), PDF_PARTS),
    (ir.Document(PDF, "a.pdf"), PDF_PARTS),
    (ir.ContainerUpload("f1", issuer=ANTHROPIC), [None, None, {"type": "container_upload", "file_id": "f1"}, None]),
]


@pytest.mark.parametrize(("block", "parts"), USER_BLOCKS, ids=kind)
@pytest.mark.parametrize("target", PROTOCOLS)
def test_a_users_block_is_written_for_each_target_or_refused(block, parts, target):
    expected = parts[PROTOCOLS.index(target)]
    if expected is None:
        with pytest.raises(ir.Untranslatable):
            first_part(target, block)
    else:
        assert first_part(target, block) == expected


@pytest.mark.parametrize("target", [CHAT, RESPONSES, GEMINI])
def test_a_search_result_becomes_text_with_its_source(target):
    request = ir.AiRequest("m", [ir.Message("user", [ir.SearchResult([ir.Text("Found.")], LINK, "Title")])])
    wire = ir.encode_request(target, request)
    arrived = ir.decode_request(target, wire.body).messages[0].content
    assert arrived == [ir.Text(f"Title\n{LINK}"), ir.Text("Found.")]


@pytest.mark.parametrize(
    ("block", "takers"),
    [
        (ir.Thinking("Hm."), PROTOCOLS),
        (ir.RedactedThinking("E", issuer=ANTHROPIC), PROTOCOLS),
        (ir.Refusal("No."), PROTOCOLS),
        (CALL, PROTOCOLS),
        (ir.Image(PNG), [GEMINI]),
        (ir.ServerToolUse("s1", "web_search", {}, "web_search", issuer=ANTHROPIC), [ANTHROPIC]),
        (ir.ServerToolResult("s1", [], "web_search", issuer=ANTHROPIC), [ANTHROPIC]),
        (ir.ExecutableCode("1+1", "python", issuer=RESPONSES), [RESPONSES, GEMINI]),
        (ir.CodeExecutionResult(0, "2", issuer=GEMINI), [GEMINI]),
        (ir.Opaque({"type": "novel"}, issuer=ANTHROPIC), [ANTHROPIC]),
    ],
    ids=kind,
)
@pytest.mark.parametrize("target", PROTOCOLS)
def test_a_models_block_arrives_or_is_reported(block, takers, target):
    wire = ir.encode_response(target, ir.AiResponse("r", "m", [block]))
    arrived = ir.decode_response(target, wire.body).content
    assert (len(arrived), spec.lost(wire)) == ((1, []) if target in takers else (0, ["/content/0"]))


@pytest.mark.parametrize("target", PROTOCOLS)
def test_a_link_reaches_every_client_in_its_own_units(target):
    cited = ir.Text("é😀 word", [ir.Citation(LINK, ir.Span(3, 7))])
    (arrived,) = ir.decode_response(target, ir.encode_response(target, ir.AiResponse(content=[cited])).body).content
    spans = {ANTHROPIC: None, GEMINI: ir.Span(7, 11, in_bytes=True)}
    assert [(link.source, link.location) for link in arrived.citations] == [(LINK, spans.get(target, ir.Span(3, 7)))]


MARKABLE = [wire for wire, block in ANTHROPIC_BLOCKS if not isinstance(block, ir.Thinking | ir.RedactedThinking)]


@pytest.mark.parametrize("wire", MARKABLE, ids=lambda wire: wire["type"])
@pytest.mark.parametrize(("ttl", "held"), [({}, "auto"), ({"ttl": "5m"}, "5m"), ({"ttl": "1h"}, "1h")])
def test_an_anthropic_block_keeps_its_cache_mark(wire, ttl, held):
    messages = [user(wire | {"cache_control": {"type": "ephemeral", **ttl}})]
    request = spec.read_request(ANTHROPIC, messages=messages)
    assert request.messages[0].content[0].cache_control == ir.CacheControl(ir.CacheTtl(held))
    assert ir.encode_request(ANTHROPIC, request).body["messages"] == messages


def marked_request(*marks):
    tool = ir.ToolSpec("f", cache_control=marks[0])
    texts = [ir.Text(str(number), cache_control=mark) for number, mark in enumerate(marks[1:], 1)]
    return ir.AiRequest("m", [ir.Message("user", texts[1:])], texts[:1], ir.GenerationConfig(max_tokens=9), [tool])


def marks_of(body):
    return [part.get("cache_control") for part in (*body["tools"], *body["system"], *body["messages"][0]["content"])]


def test_past_four_breakpoints_those_of_the_lowest_priority_go():
    marks = [ir.CacheControl(breakpoint_priority=priority) for priority in (9, 0, 5, 0, 5, 1)]
    wire = ir.encode_request(ANTHROPIC, marked_request(*marks))
    assert [mark is not None for mark in marks_of(wire.body)] == [True, False, True, False, True, True]
    assert spec.lost(wire) == ["/messages/0/content/1/cache_control", "/system/0/cache_control"]


def test_a_long_lived_breakpoint_does_not_follow_a_short_lived_one():
    hour, minutes = (lambda: ir.CacheControl(ir.CacheTtl.Ephemeral1h)), ir.CacheControl(ir.CacheTtl.Ephemeral5m)
    wire = ir.encode_request(ANTHROPIC, marked_request(hour(), minutes, hour()))
    assert [mark.get("ttl") for mark in marks_of(wire.body)] == ["1h", "5m", None]
    assert spec.lost(wire) == ["/messages/0/content/0/cache_control/ttl"]


@pytest.mark.parametrize("target", [CHAT, RESPONSES, GEMINI])
def test_other_targets_leave_the_marks_out_and_say_so(target):
    wire = ir.encode_request(target, marked_request(*(ir.CacheControl() for _ in range(3))))
    assert b"cache_control" not in wire.content
    assert sum(path.endswith("/cache_control") for path in spec.lost(wire)) == 3
