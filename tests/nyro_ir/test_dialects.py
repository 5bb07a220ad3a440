"""Bodies in the manner of other hosts and clients: each comes back exactly, and means what it should."""

import pytest

import nyro_ir as ir
from tests.nyro_ir import specification as spec
from tests.nyro_ir.traffic import (
    ANTHROPIC,
    CHAT,
    GEMINI,
    PROTOCOLS,
    RESPONSES,
    calls_of,
    canonical,
    text_of,
    thinking_of,
)

NO_ERROR = {"code": "", "message": ""}
TEXT = spec.output_message({"type": "output_text", "text": "Yo"})


def chat_calls(*calls):
    return spec.chat_answer({"content": "", "tool_calls": list(calls)}, "stop")


@pytest.mark.parametrize(
    ("protocol", "body", "expected"),
    [
        (CHAT, chat_calls({"function": {"name": "f", "arguments": {"a": 1}}}), ("", "", [("f", {"a": 1})], "tool_use")),
        (
            CHAT,
            chat_calls({"id": "1", "type": "builtin_function", "function": {"name": "f"}}),
            ("", "", [("f", {})], "tool_use"),
        ),
        (CHAT, chat_calls({"id": "1", "type": "web_search", "web_search": {"q": "x"}}), ("", "", [], "end_turn")),
        (CHAT, {"choices": [{"index": 0, "finish_reason": "content_filter"}]}, ("", "", [], "content_filter")),
        (
            CHAT,
            spec.chat_answer({"content": "Yo", "tool_calls": None}) | {"error": NO_ERROR},
            ("Yo", "", [], "end_turn"),
        ),
        (
            CHAT,
            spec.chat_answer(
                {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm.", "n": None}]}]}
            ),
            ("", "Hm.", [], "end_turn"),
        ),
        (RESPONSES, spec.responses_answer(TEXT, error=NO_ERROR, output_text="Yo"), ("Yo", "", [], "end_turn")),
        (RESPONSES, spec.responses_answer(output=None), ("", "", [], "end_turn")),
        (RESPONSES, spec.responses_answer({"type": "message", "content": None}), ("", "", [], "end_turn")),
        (RESPONSES, spec.responses_answer({"type": "function_call", "name": "f"}), ("", "", [("f", {})], "tool_use")),
        (
            RESPONSES,
            spec.responses_answer(
                {"type": "reasoning", "content": [{"type": "text", "text": "Hm.", "annotations": []}]}
            ),
            ("", "Hm.", [], "end_turn"),
        ),
        (ANTHROPIC, spec.anthropic_answer() | {"content": None}, ("", "", [], "end_turn")),
        (
            ANTHROPIC,
            spec.anthropic_answer(
                {"type": "thinking", "thinking": "Hm."}, {"type": "text"}, {"type": "tool_use", "name": "f"}
            ),
            ("", "Hm.", [("f", None)], "tool_use"),
        ),
        (GEMINI, spec.gemini_answer({"text": "Yo"}, finish=2), ("Yo", "", [], "max_tokens")),
        (GEMINI, {"candidates": [{"finish_reason": "safety"}]}, ("", "", [], "content_filter")),
    ],
)
def test_an_answer_in_a_dialect_is_exact_and_reaches_every_client(protocol, body, expected):
    answer = ir.decode_response(protocol, body)
    assert (text_of(answer), thinking_of(answer), calls_of(answer), answer.stop_reason) == expected
    assert canonical(ir.encode_response(protocol, answer).body) == canonical(body)
    for target in PROTOCOLS:
        arrived = ir.decode_response(target, ir.encode_response(target, answer).content)
        assert (text_of(arrived), thinking_of(arrived), len(calls_of(arrived))) == (*expected[:2], len(expected[2]))


def test_a_hosts_sum_of_the_texts_follows_an_edit():
    answer = ir.decode_response(RESPONSES, spec.responses_answer(TEXT, output_text="Yo"))
    answer.content[0].text = "Hello"
    assert ir.encode_response(RESPONSES, answer).body["output_text"] == "Hello"


def test_a_total_that_shows_reasoning_to_be_counted_apart_is_heeded():
    counts = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 35}
    body = spec.SMALLEST_ANSWERS[CHAT] | {"usage": counts | {"completion_tokens_details": {"reasoning_tokens": 20}}}
    assert ir.decode_response(CHAT, body).usage == ir.Usage(10, 25, reasoning_tokens=20)
    assert ir.convert_response(CHAT, CHAT, body).body == body


@pytest.mark.parametrize(
    ("protocol", "path", "model", "fields"),
    [
        (ANTHROPIC, "/v1/projects/p/locations/global/publishers/anthropic/models/claude@1:rawPredict", "claude@1", {}),
        (ANTHROPIC, "/v1/projects/p/locations/l/publishers/anthropic/models/c:streamRawPredict", "c", {"stream": True}),
        (ANTHROPIC, "/model/us.anthropic.claude-v1:0/invoke", "us.anthropic.claude-v1:0", {}),
        (ANTHROPIC, "/model/arn:aws:bedrock:profile%2Fc/invoke-with-response-stream", "arn:aws:bedrock:profile/c", {}),
        (CHAT, "/openai/deployments/my-gpt/chat/completions?api-version=2024-10-21", "my-gpt", {}),
    ],
)
def test_a_cloud_names_the_model_in_the_path(protocol, path, model, fields):
    body = {key: value for key, value in spec.request_with(protocol, **fields).items() if key != "model"}
    request = ir.decode_request(protocol, body, path=path)
    own, other = ir.encode_request(protocol, request), ir.encode_request(RESPONSES, request)
    assert (own.path, own.body) == (path, body)
    assert (other.body["model"], "stream" in other.body) == (model, "stream" in path)
    request.model = "other"
    assert "/other" in ir.encode_request(protocol, request).path


def test_a_key_in_the_path_is_never_kept():
    body = {"messages": []}
    azure = ir.decode_request(CHAT, body, path="/openai/deployments/d/chat/completions?api-version=1&api-key=SECRET")
    google = ir.decode_request(GEMINI, spec.SMALLEST_REQUESTS[GEMINI], path=f"{spec.GEMINI_PATH}?key=SECRET")
    assert "SECRET" not in repr([azure, google])


def test_geminis_model_may_be_in_the_body():
    request = ir.decode_request(GEMINI, spec.request_with(GEMINI, model="models/one"))
    assert request.model == "one"
    request.model = "two"
    wire = ir.encode_request(GEMINI, request)
    assert (wire.body["model"], wire.path) == ("models/two", "/v1beta/models/two:generateContent")


def test_geminis_enums_may_be_numbers():
    schema = {"type": 6, "properties": {"n": {"type": 3}}}
    fields = {
        "tools": [{"functionDeclarations": [{"name": "f", "parameters": schema}]}],
        "toolConfig": {"functionCallingConfig": {"mode": 2}},
        "safetySettings": [{"category": 7, "threshold": 4}],
    }
    assert canonical(spec.translate(GEMINI, GEMINI, **fields).body) == canonical(spec.request_with(GEMINI, **fields))
    body = spec.translate(GEMINI, CHAT, **fields).body
    assert body["tools"][0]["function"]["parameters"] == {"type": "object", "properties": {"n": {"type": "integer"}}}
    assert body["tool_choice"] == "required"


def test_a_result_that_is_added_to_a_gemini_request_gets_its_functions_name():
    request = spec.read_request(
        GEMINI, contents=[{"role": "model", "parts": [{"functionCall": {"id": "1", "name": "f"}}]}]
    )
    request.messages.append(ir.Message("tool", [ir.ToolResult("1", [ir.Text("21")])]))
    assert ir.encode_request(GEMINI, request).body["contents"][1] == {
        "role": "user",
        "parts": [{"functionResponse": {"id": "1", "name": "f", "response": {"output": "21"}}}],
    }


@pytest.mark.parametrize(
    ("protocol", "fields"),
    [
        (CHAT, {"logprobs": 1, "top_k": 5, "tool_choice": "any", "stop": "END"}),
        (CHAT, {"max_tokens": 5, "max_completion_tokens": 6, "reasoning": {"effort": "low"}}),
        (
            CHAT,
            {"messages": [{"role": "assistant", "prefix": True}, {"role": "function", "name": "f", "content": None}]},
        ),
        (RESPONSES, {"input": [{"type": "function_call_output", "name": "f"}, {"role": "user", "content": None}]}),
        (ANTHROPIC, {"anthropic_version": "bedrock-2023-05-31", "messages": [{"role": "assistant", "content": None}]}),
        (GEMINI, {"contents": {"parts": {"text": "Hi"}}, "generation_config": {"max_output_tokens": "5", "topK": 1.0}}),
    ],
)
def test_a_request_in_a_dialect_is_exact(protocol, fields):
    assert canonical(spec.translate(protocol, protocol, **fields).body) == canonical(
        spec.request_with(protocol, **fields)
    )
