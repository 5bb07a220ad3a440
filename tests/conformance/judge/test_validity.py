import pytest

from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.validity.defects import answer_defects, request_defects
from nyro_conformance.pointers import nodes
from nyro_conformance.rules import ABSENT
from nyro_ir.protocol import ANTHROPIC, BEDROCK, CHAT, GEMINI, RESPONSES, Protocol
from tests.conformance.judge.valid_wire import ANSWERS, GONE, PATHS, REQUESTS, changed

FIRST, CALL, RESULT = (f"/messages/{n}/content" for n in range(3))
FUNCTION = "/tools/0/functionDeclarations/0"
PARAMETERS = "/tools/0/function/parameters"
SYSTEM = {"role": "system", "content": "Be brief."}
VERSIONED = {"Anthropic-Version": "2023-06-01"}
THINKING = ("/thinking", {"type": "enabled", "budget_tokens": 1024})
MARKED = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
LASTING = {**MARKED, "cache_control": {"type": "ephemeral", "ttl": "1h"}}
PNG = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
PDF = "data:application/pdf;base64,JVBERi0="
REASONING = {"type": "reasoning", "id": "rs_1", "summary": []}

SPEC = "/toolConfig/tools/0/toolSpec"
POINT = {"cachePoint": {"type": "default"}}
BUDGET = ("/additionalModelRequestFields", {"thinking": {"type": "enabled", "budget_tokens": 1024}})


def document(name):
    return {"document": {"name": name, "format": "pdf", "source": {"bytes": "AAAA"}}}


def image(media_type, data="AAAA"):
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def chat_ids(call_id):
    return ("/messages/1/tool_calls/0/id", call_id), ("/messages/2/tool_call_id", call_id)


def closed(value):
    return {"type": "object", "properties": {"value": value}, "required": ["value"], "additionalProperties": False}


def strict(value):
    return ("/tools/0/function/strict", True), (PARAMETERS, closed(value))


def output(value):
    return "/output_config", {"format": {"type": "json_schema", "schema": closed(value)}}


def calling(**config):
    return "/toolConfig", {"functionCallingConfig": config}


FAULTS = {
    CHAT: [
        ("required-member", ("/model", GONE)),
        ("required-member", ("/messages/2/tool_call_id", GONE)),
        ("required-member", ("/messages/1/tool_calls/0/function/arguments", {})),
        ("range", ("/temperature", 2.5)),
        ("range", ("/stop", list("abcde"))),
        ("role", ("/messages/1/role", "model")),
        ("empty", ("/messages", [])),
        ("empty", (FIRST, [])),
        ("name", ("/tools/0/function/name", "x" * 129)),
        ("long-name", ("/tools/0/function/name", "x" * 65)),
        (
            "media",
            (FIRST, [{"type": "file", "file": {"filename": "a.txt", "file_data": "data:text/plain;base64,aGk="}}]),
        ),
        ("schema", (f"{PARAMETERS}/type", "OBJECT")),
        ("schema", (f"{PARAMETERS}/properties", GONE)),
        ("schema", (f"{PARAMETERS}/properties/city/type", ["array", "null"])),
        ("schema", (f"{PARAMETERS}/properties/city/minLength", "1")),
        ("schema", (f"{PARAMETERS}/required", None)),
        ("schema", (f"{PARAMETERS}/oneOf", [{"required": ["city"]}])),
        ("strict-schema", *strict({"$ref": "#", "description": "The next."})),
        ("strict-schema", *strict({"allOf": [{"type": "string"}]})),
        ("pattern", (f"{PARAMETERS}/properties/city/pattern", r"^\p{L}+$")),
        ("file-name", (FIRST, [{"type": "file", "file": {"file_data": PDF}}])),
        ("file-name", (FIRST, [{"type": "file", "file": {"file_id": "file-1", "filename": "a.pdf"}}])),
        ("json-word", ("/response_format", {"type": "json_object"})),
        ("limit", ("/metadata", dict.fromkeys("abcdefghijklmnopq", "x"))),
        ("limit", ("/metadata", {"k" * 65: "x"})),
        ("limit", ("/logit_bias", {"50256": -101})),
        ("media", (RESULT, [PNG])),
        ("media", (FIRST, [changed(PNG, ("/image_url/url", "AAAA"))])),
        ("tool-choice", ("/tools", GONE), ("/tool_choice", "auto")),
        ("tool-choice", ("/tool_choice", "any")),
        ("tool-choice", ("/tool_choice", {"type": "function", "function": {"name": "other"}})),
        ("foreign-shape", (FIRST, [image("image/png")])),
        ("foreign-shape", ("/tools/0", {"type": "web_search_20250305", "name": "web_search"})),
        ("foreign-field", ("/reasoning", {"effort": "low"})),
        ("call-unanswered", ("/messages/2", GONE)),
        ("call-unanswered", ("/messages/+2", {"role": "user", "content": "Wait."})),
        ("result-orphaned", ("/messages/1", GONE)),
        ("strict-schema", ("/tools/0/function/strict", True)),
        ("call-id", *chat_ids("c" * 65)),
        ("long-call-id", *chat_ids("c" * 41)),
        ("dependent-field", ("/stream_options", {"include_usage": True})),
        ("empty-list", ("/stop", [])),
        ("schema.request.unknown-key", ("/temprature", 1)),
        ("schema.request.required-member", ("/seed", "seven")),
    ],
    RESPONSES: [
        ("required-member", ("/input/1/call_id", GONE)),
        ("range", ("/max_output_tokens", 15)),
        ("role", ("/input/0/content/0/type", "output_text")),
        ("empty", ("/input", [])),
        ("name", ("/tools/0/name", "look.up")),
        ("media", ("/input/0/content/0", {"type": "input_file", "filename": "a.pdf", "file_data": "AAAA"})),
        ("tool-choice", ("/tool_choice", {"type": "function", "function": {"name": "weather"}})),
        ("foreign-shape", ("/input/0/content/0/type", "text")),
        ("foreign-shape", ("/text", {"format": {"type": "json_schema", "json_schema": {}}})),
        ("foreign-field", ("/max_tokens", 100)),
        ("call-unanswered", ("/input/2/call_id", "c9")),
        ("call-unanswered", ("/input/2/type", "custom_tool_call_output")),
        ("result-orphaned", ("/input/1", GONE)),
        ("strict-schema", ("/tools/0/strict", True)),
        ("call-id", ("/input/1/call_id", "c" * 65), ("/input/2/call_id", "c" * 65)),
        ("reasoning-alone", ("/input/+3", REASONING)),
        ("item-id", ("/input/+1", REASONING)),
        ("item-id-refused", ("/input/1/id", "c1")),
        ("item-id-refused", ("/input/1/id", "")),
        ("item-id-refused", *[("/input/+0", {"role": "user", "content": "Hi.", "id": "msg_1"})] * 2),
        ("item-id-refused", ("/input/1/id", "fc_" + "1" * 62)),
        (
            "raw-reasoning",
            ("/model", "gpt-5.2"),
            ("/input/+1", {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "Hm."}]}),
        ),
        ("deferred-tool", ("/tools/0/defer_loading", True)),
        ("reasoning-not-stored", ("/input/+1", REASONING), ("/store", False)),
        ("schema", ("/tools/0/parameters/properties", GONE)),
        ("pattern", ("/tools/0/parameters/properties/city/pattern", r"[^\P{Cc}]")),
        ("file-name", ("/input/0/content/0", {"type": "input_file", "file_data": PDF})),
        ("long-name", ("/text", {"format": {"type": "json_schema", "name": "x" * 65, "schema": {}}})),
        ("json-word", ("/text", {"format": {"type": "json_object"}}), ("/instructions", "Write JSON.")),
        ("limit", ("/input/+1", {"type": "compaction_trigger"})),
        ("limit", ("/previous_response_id", "resp_1"), ("/conversation", "conv_1")),
        ("limit", ("/tools/+0", {"type": "file_search", "vector_store_ids": ["v"], "max_num_results": 51})),
    ],
    ANTHROPIC: [
        (
            "cache-place",
            (f"{RESULT}/0/cache_control", {"type": "ephemeral"}),
            (f"{RESULT}/0/content", [{"type": "text", "text": "21", "cache_control": {"type": "ephemeral"}}]),
        ),
        ("cache-place", ("/tools/0/defer_loading", True), ("/tools/0/cache_control", {"type": "ephemeral"})),
        (
            "clear-thinking",
            ("/thinking", {"type": "disabled"}),
            ("/context_management", {"edits": [{"type": "clear_thinking_20251015"}]}),
        ),
        ("mcp-server", ("/tools/0", {"type": "mcp_toolset", "mcp_server_name": "atlas"})),
        ("user-id", ("/metadata", {"user_id": "ada@example.com"})),
        ("required-member", ("/max_tokens", GONE)),
        ("required-member", (f"{CALL}/0/input", "{}")),
        ("range", ("/temperature", 1.5)),
        ("role", ("/messages/+0", {"role": "system", "content": "Be brief."})),
        ("role", ("/messages/2/role", "tool")),
        ("empty", (FIRST, [])),
        ("name", ("/tools/0/name", "look.up")),
        ("media", (f"{FIRST}/0", image("image/bmp"))),
        ("media", (f"{FIRST}/0", image("image/png", "data:image/png;base64,AAAA"))),
        ("tool-choice", ("/tool_choice", {"type": "required"})),
        ("foreign-shape", (f"{FIRST}/0", PNG)),
        ("foreign-shape", ("/metadata", {"trace": "t1"})),
        ("foreign-field", ("/store", False)),
        ("call-unanswered", (f"{RESULT}/0/tool_use_id", "c9")),
        ("result-orphaned", (CALL, "I will look.")),
        ("call-id", (f"{CALL}/0/id", "fn.look:0"), (f"{RESULT}/0/tool_use_id", "fn.look:0")),
        ("results-first", (f"{RESULT}/+0", {"type": "text", "text": "Here."})),
        ("empty-text", (f"{CALL}/+0", {"type": "text", "text": ""})),
        ("empty-text", (FIRST, " \n")),
        ("blank-text", (f"{FIRST}/+1", {"type": "text", "text": "\n"})),
        ("prefill-whitespace", ("/messages/+3", {"role": "assistant", "content": "It is "})),
        ("thinking-budget", THINKING, ("/thinking/budget_tokens", 1023)),
        ("thinking-budget", THINKING, ("/max_tokens", 1024)),
        ("thinking-conflict", THINKING, ("/tool_choice", {"type": "any"})),
        ("signature", (f"{CALL}/+0", {"type": "thinking", "thinking": "Hm."})),
        ("cache-breakpoints", ("/system", [MARKED] * 5)),
        ("cache-breakpoints", ("/system", [MARKED, LASTING])),
        ("cache-breakpoints", ("/system", [MARKED] * 4), ("/cache_control", {"type": "ephemeral"})),
        ("thinking-conflict", THINKING, ("/messages/+3", {"role": "assistant", "content": "It is"})),
        ("thinking-conflict", ("/thinking", {"type": "adaptive"}), ("/temperature", 0.2)),
        ("system-place", ("/messages/+2", SYSTEM)),
        ("system-place", ("/messages/+3", SYSTEM), ("/messages/+4", {"role": "user", "content": "Well?"})),
        ("role", (f"{CALL}/+0", image("image/png"))),
        ("error-result", (f"{RESULT}/0/is_error", True), (f"{RESULT}/0/content", "")),
        ("error-result", (f"{RESULT}/0/is_error", True), (f"{RESULT}/0/content", [image("image/png")])),
        ("image-type", (f"{FIRST}/0", image("image/png", "/9j/4AAQSkZJRgABAQ=="))),
        ("schema", ("/tools/0/input_schema/allOf", [{"required": ["city"]}])),
        ("schema", ("/tools/0/input_schema/properties/city/type", "STRING")),
        ("strict-schema", ("/tools/0/strict", True)),
        ("strict-schema", output({"type": "integer", "minimum": 1})),
        ("strict-schema", output({"type": "string", "pattern": "^(?!x)"})),
        ("strict-schema", output({"type": "array", "items": {"$ref": "#"}})),
        ("user-id", ("/metadata", {"user_id": "u" * 513})),
        ("limit", (f"{CALL}/+0", {"type": "server_tool_use", "id": "ws_1", "name": "web_search", "input": {}})),
    ],
    GEMINI: [
        ("mixed-tools", ("/tools/+0", {"google_search": {}})),
        ("choice-without-functions", ("/tools", [{"googleSearch": {}}]), calling(mode="AUTO")),
        ("cache-conflict", ("/cachedContent", "cachedContents/c")),
        ("required-member", ("/contents/2/parts/0/functionResponse/response", "21")),
        ("range", ("/generation_config", {"stop_sequences": list("abcdef")})),
        ("role", ("/contents/1/role", "assistant")),
        ("empty", ("/contents/0/parts", [])),
        ("silent-turn", ("/contents/+1", {"role": "model"})),
        ("name", (f"{FUNCTION}/name", "look up")),
        ("media", ("/contents/0/parts/0", {"inlineData": {"mimeType": "image/png", "data": "data:,A"}})),
        ("tool-choice", calling(mode="AUTO", allowedFunctionNames=["weather"])),
        ("tool-choice", calling(mode="REQUIRED")),
        ("foreign-shape", (f"{FUNCTION}/strict", True)),
        ("foreign-field", ("/stream", True)),
        ("call-unanswered", ("/contents/2/parts/0", {"text": "Well?"})),
        ("result-orphaned", ("/contents/1/parts/0", {"text": "I will look."})),
        ("call-first", ("/contents/0", GONE)),
        (
            "calls-misaligned",
            ("/contents/+2", {"role": "model", "parts": [{"functionCall": {"name": "tides"}}]}),
            ("/contents/3/parts/+0", {"functionResponse": {"name": "tides", "response": {}}}),
        ),
        (
            "calls-split",
            ("/contents/+1", REQUESTS[GEMINI]["contents"][1]),
            ("/contents/3/parts/+0", {"functionResponse": {"name": "weather", "response": {}}}),
        ),
        ("result-reference", ("/contents/2/parts/0/functionResponse/response", {"items": {"$ref": "#/$defs/city"}})),
        ("system-text", ("/systemInstruction", {"parts": [{"inlineData": {"mimeType": "image/png", "data": "AAAA"}}]})),
        ("signature", ("/contents/1/parts/0/thoughtSignature", GONE)),
        ("thinking-conflict", ("/generationConfig", {"thinkingConfig": {"thinkingBudget": 9, "thinkingLevel": "LOW"}})),
        ("schema", (f"{FUNCTION}/parameters/properties/city/const", "Oslo")),
        ("schema", (f"{FUNCTION}/parameters/properties/city/type", ["string", "null"])),
        ("schema", (f"{FUNCTION}/parametersJsonSchema", {})),
        ("incomplete-schema", (f"{FUNCTION}/parameters/properties/city/type", "ARRAY")),
        ("incomplete-schema", (f"{FUNCTION}/parameters/required", ["town"])),
        ("role", ("/contents/2/role", "function")),
        ("limit", (FUNCTION, {"name": "weather", "parameters_json_schema": {"type": "string"}})),
        ("range", ("/generationConfig", {"seed": 2**31})),
        ("limit", ("/generation_config", {"thinking_config": {"thinking_budget": -2}})),
        ("dependent-field", ("/generationConfig", {"responseSchema": {"type": "STRING"}})),
    ],
    BEDROCK: [
        ("required-member", (f"{CALL}/0/toolUse/input", "{}")),
        ("required-member", (f"{FIRST}/0/image", {})),
        ("range", ("/inferenceConfig", {"temperature": 1.5})),
        ("limit", (f"{SPEC}/description", "")),
        ("role", ("/messages/+0", {"role": "system", "content": [{"text": "Be brief."}]})),
        ("empty", (FIRST, [])),
        ("name", (f"{SPEC}/name", "the.weather")),
        ("media", (f"{FIRST}/+0", {"image": {"format": "jpg", "source": {"bytes": "AAAA"}}})),
        ("tool-choice", ("/toolConfig/toolChoice", {"none": {}})),
        ("foreign-shape", (f"{FIRST}/0/type", "text")),
        ("foreign-field", ("/max_tokens", 9)),
        ("call-unanswered", (RESULT, [{"text": "Never mind."}])),
        ("result-orphaned", (CALL, [{"text": "Hm."}])),
        ("call-id", (f"{CALL}/0/toolUse/toolUseId", "c|1"), (f"{RESULT}/0/toolResult/toolUseId", "c|1")),
        ("tool-config", ("/toolConfig", GONE)),
        ("schema", (f"{SPEC}/inputSchema/json", {})),
        ("empty-text", (f"{CALL}/+0", {"text": ""})),
        ("blank-text", (f"{FIRST}/+0", {"text": " "})),
        ("error-result", (f"{RESULT}/0/toolResult/status", "error"), (f"{RESULT}/0/toolResult/content", [])),
        ("document-name", (f"{FIRST}/+0", document("a.pdf"))),
        ("document-name", *[(f"{FIRST}/+0", document("a"))] * 2),
        ("document-alone", (FIRST, [document("a")])),
        ("media-count", *((f"{FIRST}/+0", document(name)) for name in "abcdef")),
        ("cache-point", (f"{FIRST}/+0", POINT)),
        ("cache-point", ("/system", [{"text": "Be brief."}, POINT] * 5)),
        ("claude-thinking", BUDGET, ("/inferenceConfig", {"maxTokens": 1024})),
        ("claude-signature", (f"{CALL}/+0", {"reasoningContent": {"reasoningText": {"text": "Hm."}}})),
    ],
}

ANSWER_FAULTS = [
    (CHAT, "api.chat.answer.required-member", ("/choices/0/finish_reason", None)),
    (CHAT, "api.answer.foreign-stop", ("/choices/0/finish_reason", "end_turn")),
    (RESPONSES, "api.responses.answer.required-member", ("/output/+0", {"type": "reasoning", "id": "rs_1"})),
    (RESPONSES, "schema.response.declared-member", ("/parallel_tool_calls", GONE)),
    (RESPONSES, "response.member.ai-sdk", ("/output/0/content/0/annotations", GONE)),
    (RESPONSES, "api.responses.answer.item-id", ("/output/1/id", "call_1")),
    (ANTHROPIC, "api.anthropic.answer.required-member", ("/usage/output_tokens", "2")),
    (ANTHROPIC, "api.answer.role", ("/role", "user")),
    (GEMINI, "api.gemini.answer.required-member", ("/candidates", GONE)),
    (BEDROCK, "api.bedrock.answer.required-member", ("/usage/totalTokens", GONE)),
    (BEDROCK, "api.bedrock.answer.union", ("/output/message/content/0/type", "text")),
    (
        BEDROCK,
        "api.bedrock.answer.bytes",
        ("/output/message/content/0", {"reasoningContent": {"redactedContent": "?"}}),
    ),
]

ACCEPTED = {
    "a new tool type": (CHAT, ("/tools/+0", {"type": "oracle", "oracle": {}})),
    "a new tool choice": (CHAT, ("/tool_choice", {"type": "eager"})),
    "an output whose call the vendor holds": (RESPONSES, ("/input/1", GONE), ("/previous_response_id", "resp_1")),
    "reasoning with no id, last": (RESPONSES, ("/input/+3", {"type": "reasoning", "summary": []})),
    "an output that names its tool": (
        RESPONSES,
        ("/input/+3", {"type": "function_call_output", "name": "f", "output": ""}),
    ),
    "JSON mode in a stored conversation": (
        RESPONSES,
        ("/text", {"format": {"type": "json_object"}}),
        ("/previous_response_id", "resp_1"),
    ),
    "a default that looks like a schema": (CHAT, (f"{PARAMETERS}/properties/city/default", {"type": "ARRAY"})),
    "two system messages after results": (ANTHROPIC, ("/messages/+3", SYSTEM), ("/messages/+3", SYSTEM)),
    "a forced tool with adaptive thinking": (
        ANTHROPIC,
        ("/thinking", {"type": "adaptive"}),
        ("/tool_choice", {"type": "any"}),
    ),
    "bounds in a tool that is not strict": (ANTHROPIC, ("/tools/0/input_schema/properties/city/maxLength", 9)),
    "a definition used twice": (
        ANTHROPIC,
        output({"anyOf": [{"$ref": "#/$defs/a"}, {"$ref": "#/$defs/b"}]}),
        ("/output_config/format/schema/$defs", {"a": closed({"$ref": "#/$defs/b"}), "b": {"type": "string"}}),
    ),
    "raw reasoning for an open model": (
        RESPONSES,
        ("/model", "gpt-oss-120b"),
        ("/input/+1", {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "Hm."}]}),
    ),
    "a built-in tool beside functions, with its switch": (
        GEMINI,
        ("/tools/+0", {"googleSearch": {}}),
        ("/toolConfig", {"includeServerSideToolInvocations": True}),
    ),
    "a new item": (RESPONSES, ("/input/+2", {"type": "aura_call"})),
    "the assistant first": (ANTHROPIC, ("/messages/0", GONE)),
    "a new block and field": (ANTHROPIC, (f"{FIRST}/+0", {"type": "aura"}), ("/mood", "calm")),
    "a result whose call a thread holds": (
        ANTHROPIC,
        *[("/messages/0", GONE)] * 2,
        ("/thread", {"type": "continue", "previous_message_id": "m"}),
    ),
    "a blank block before thinking": (
        ANTHROPIC,
        (f"{CALL}/+0", {"type": "thinking", "thinking": "Hm.", "signature": "S"}),
        (f"{CALL}/+0", {"type": "text", "text": "\n\n"}),
    ),
    "one tool with no list": (GEMINI, ("/tools", {"function_declarations": {"name": "weather"}})),
    "a property named like a keyword": (GEMINI, (f"{FUNCTION}/parameters/properties/const", {"type": "STRING"})),
    "a new calling mode": (GEMINI, calling(mode="EAGER", allowedFunctionNames=["weather"])),
    "an unsigned call of an earlier turn": (
        GEMINI,
        ("/contents/1/parts/0/thoughtSignature", GONE),
        ("/contents/+3", {"role": "user", "parts": [{"text": "And now?"}]}),
    ),
    "a block of a new kind": (BEDROCK, (f"{FIRST}/+0", {"aura": {}})),
    "the model's turn first": (BEDROCK, ("/messages/0", GONE)),
}

ROWS = [
    (protocol, rule if "." in rule else f"api.{protocol.removeprefix('openai-')}.{rule}", edits)
    for protocol, rows in FAULTS.items()
    for rule, *edits in rows
]


def broken_by(protocol, *edits, path=None, headers=VERSIONED):
    body = changed(REQUESTS[protocol], *edits)
    return [found.rule for found in request_defects(protocol, body, path=path or PATHS[protocol], headers=headers)]


@pytest.mark.parametrize("protocol", Protocol)
def test_a_valid_request_and_answer_have_no_finding(protocol):
    assert broken_by(protocol) == []
    assert answer_defects(protocol, ANSWERS[protocol]) == []


@pytest.mark.parametrize(("protocol", "rule", "edits"), ROWS, ids=[rule for _, rule, _ in ROWS])
def test_one_fault_in_a_request_gives_one_finding(protocol, rule, edits):
    assert broken_by(protocol, *edits) == [rules_by_id()[rule]]


@pytest.mark.parametrize(("protocol", "rule", "edit"), ANSWER_FAULTS)
def test_one_fault_in_an_answer_gives_one_finding(protocol, rule, edit):
    assert [found.rule.id for found in answer_defects(protocol, changed(ANSWERS[protocol], edit))] == [rule]


@pytest.mark.parametrize(("protocol", "rule", "edits"), ROWS, ids=[rule for _, rule, _ in ROWS])
def test_a_finding_points_at_the_value_that_it_quotes(protocol, rule, edits):
    body = changed(REQUESTS[protocol], *edits)
    [found] = request_defects(protocol, body, path=PATHS[protocol], headers=VERSIONED)
    there = dict(nodes(body))[found.received_at]
    assert found.received is ABSENT or str(found.received) in str(there)


@pytest.mark.parametrize(("arguments", "rules"), [('{"ci', ["api.responses.answer.item-status"]), ("{}", [])])
def test_a_call_is_cut_by_a_token_limit_only_if_its_arguments_are(arguments, rules):
    cut = ("/status", "incomplete"), ("/incomplete_details", {"reason": "max_output_tokens"})
    body = changed(ANSWERS[RESPONSES], *cut, ("/output/1/arguments", arguments))
    assert [found.rule.id for found in answer_defects(RESPONSES, body)] == rules


def test_a_pointer_keeps_the_spelling_of_the_request():
    body = {"contents": {"parts": [{"inline_data": {"mime_type": "image/png", "data": "not base64!"}}]}}
    [found] = request_defects(GEMINI, body, path="", headers={})
    assert found.received_at == "/contents/parts/0/inline_data/data"


def test_every_api_rule_has_an_example():
    shown = {row[1] for row in ROWS + ANSWER_FAULTS} | {
        "api.anthropic.version-header",
        "api.responses.answer.item-status",
    }
    # What only some models refuse is no part of `request_defects`. test_models.py and the self-test show those rules.
    # The same goes for hosts, and test_hosts.py.
    of_apis = {rule for rule in rules_by_id() if rule.startswith("api.")}
    assert {rule for rule in of_apis if not rule.startswith(("api.model.", "api.host."))} <= shown


@pytest.mark.parametrize("name", ACCEPTED)
def test_what_is_accepted_or_may_be_new_is_no_must(name):
    assert [rule for rule in broken_by(*ACCEPTED[name]) if rule.level == "must"] == []


def test_the_version_header_is_missed_only_where_headers_were_kept():
    assert broken_by(ANTHROPIC, headers={}) == [rules_by_id()["api.anthropic.version-header"]]
    assert request_defects(ANTHROPIC, REQUESTS[ANTHROPIC], path="", headers={}, all_headers=False) == []


def test_interleaved_thinking_lifts_the_limit_on_the_budget():
    beta = {**VERSIONED, "anthropic-beta": "interleaved-thinking-2025-05-14"}
    assert broken_by(ANTHROPIC, THINKING, ("/max_tokens", 1024), headers=beta) == []


def test_only_gemini_3_needs_signatures():
    unsigned = ("/contents/1/parts/0/thoughtSignature", GONE)
    assert broken_by(GEMINI, unsigned, path="/v1beta/models/gemini-2.5-pro:generateContent") == []


def test_a_lesser_finding_of_the_rules_does_not_hide_a_must_of_the_schema():
    rules = broken_by(CHAT, ("/stop", []), ("/seed", "seven"))
    assert [rule.id for rule in rules] == ["api.chat.empty-list", "schema.request.required-member"]
