"""Section 11 of the specification, and the settings that cross from one protocol's Ext to another's wire."""

import pytest

import nyro_ir as ir
from tests.nyro_ir.specification import FUNCTION, SCHEMA, lost, read_request, translate
from tests.nyro_ir.traffic import ANTHROPIC, CHAT, CROSSINGS, GEMINI, PROTOCOLS, RESPONSES

CLOSED = SCHEMA | {"required": ["city"], "additionalProperties": False}
OTHER = {"name": "other", "parameters": SCHEMA}
TOOLS = {
    CHAT: [{"type": "function", "function": function} for function in (FUNCTION, OTHER)],
    RESPONSES: [{"type": "function", "strict": False, **function} for function in (FUNCTION, OTHER)],
    ANTHROPIC: [{"name": name, "input_schema": SCHEMA} for name in ("weather", "other")],
    GEMINI: [{"functionDeclarations": [FUNCTION, OTHER]}],
}
each_crossing = pytest.mark.parametrize(("source", "target"), CROSSINGS)


def calling(mode, *names):
    config = {"mode": mode} | ({"allowedFunctionNames": list(names)} if names else {})
    return {"toolConfig": {"functionCallingConfig": config}}


def choices(chat, responses, anthropic, gemini):
    return {
        CHAT: {"tool_choice": chat},
        RESPONSES: {"tool_choice": responses},
        ANTHROPIC: {"tool_choice": anthropic},
        GEMINI: gemini,
    }


CHOICES = [
    choices("auto", "auto", {"type": "auto"}, calling("AUTO")),
    choices("none", "none", {"type": "none"}, calling("NONE")),
    choices("required", "required", {"type": "any"}, calling("ANY")),
    choices(
        {"type": "function", "function": {"name": "weather"}},
        {"type": "function", "name": "weather"},
        {"type": "tool", "name": "weather"},
        calling("ANY", "weather"),
    ),
]


@each_crossing
@pytest.mark.parametrize("choice", CHOICES)
def test_a_tool_choice_is_the_same_on_every_wire(source, target, choice):
    assert translate(source, target, tools=TOOLS[source], **choice[source]).body.items() >= choice[target].items()


def test_allowed_tools_stay_in_ext_and_cross_by_name():
    named = [{"type": "function", "name": "weather"}, {"type": "function", "name": "other"}]
    allowed = {"type": "allowed_tools", "mode": "required", "tools": [*named, {"type": "image_generation"}]}
    request = read_request(RESPONSES, tools=TOOLS[RESPONSES], tool_choice=allowed)
    assert (request.tool_config.choice, request.ext.tool_choice_ext) == (None, allowed)
    wire = ir.encode_request(GEMINI, request)
    assert wire.body["toolConfig"] == calling("ANY", "weather", "other")["toolConfig"]
    assert lost(wire) == ["/ext/tool_choice_ext/tools/2"]
    assert "/ext/tool_choice_ext" in lost(ir.encode_request(ANTHROPIC, request))


def test_an_mcp_choice_stays_in_ext():
    choice = {"type": "mcp", "server_label": "wiki"}
    request = read_request(RESPONSES, tool_choice=choice)
    assert (request.ext.tool_choice_ext, lost(ir.encode_request(CHAT, request))) == (choice, ["/ext/tool_choice_ext"])


def test_the_single_call_switch_is_one_value_and_never_changes_the_mode():
    request = read_request(CHAT, tools=TOOLS[CHAT], parallel_tool_calls=False)
    assert request.tool_config.disable_parallel is True
    assert ir.encode_request(ANTHROPIC, request).body["tool_choice"] == {
        "type": "auto",
        "disable_parallel_tool_use": True,
    }
    request.tool_config.disable_parallel = False
    assert ir.encode_request(CHAT, request).body["parallel_tool_calls"] is True


@pytest.mark.parametrize(
    ("source", "fields", "path"),
    [
        (CHAT, {"n": 2}, "/ext/n"),
        (GEMINI, {"generationConfig": {"candidateCount": 2}}, "/ext/candidate_count"),
        (ANTHROPIC, {"top_k": 2}, "/ext/top_k"),
        (GEMINI, {"generationConfig": {"topK": 2}}, "/ext/top_k"),
        (ANTHROPIC, {"service_tier": "auto"}, "/ext/service_tier"),
        (GEMINI, {"serviceTier": "flex"}, "/vendor/passthrough_safe/service_tier"),
        (CHAT, {"service_tier": "flex"}, "/vendor/passthrough_safe/service_tier"),
        (CHAT, {"metadata": {"a": "b"}}, "/vendor/passthrough_safe/metadata"),
        (ANTHROPIC, {"metadata": {"user_id": "u"}}, "/vendor/passthrough_safe/metadata"),
    ],
)
def test_a_field_that_is_locked_to_its_family_is_reported_elsewhere(source, fields, path):
    for target in {CHAT, ANTHROPIC, GEMINI} - {source}:
        wire = translate(source, target, **fields)
        assert wire.body == translate(source, target).body
        assert path in lost(wire)


def test_chat_and_responses_share_their_common_keys():
    common = {"store": False, "prompt_cache_key": "k", "prompt_cache_retention": "24h", "top_logprobs": 2}
    there = translate(CHAT, RESPONSES, verbosity="low", logprobs=True, **common)
    assert there.body.items() >= (common | {"text": {"verbosity": "low"}}).items()
    back = translate(RESPONSES, CHAT, text={"verbosity": "low"}, **common)
    assert back.body.items() >= (common | {"verbosity": "low", "logprobs": True}).items()
    assert there.losses == back.losses == []


@pytest.mark.parametrize(
    ("source", "fields", "path"),
    [
        (CHAT, {"service_tier": "novel"}, "/vendor/passthrough_safe/service_tier"),
        (CHAT, {"verbosity": "novel"}, "/ext/verbosity"),
        (CHAT, {"reasoning_effort": "novel"}, "/reasoning/effort"),
        (RESPONSES, {"prompt_cache_retention": "novel"}, "/ext/prompt_cache_retention"),
        (RESPONSES, {"tools": [{"type": "custom", "name": "f", "format": {"type": "novel"}}]}, "/tools/0/format"),
        (
            RESPONSES,
            {
                "input": [
                    {
                        "role": "user",
                        "content": [{"type": "input_image", "image_url": "https://a.example/b", "detail": "novel"}],
                    }
                ]
            },
            "/messages/0/content/0/detail",
        ),
        (
            GEMINI,
            {"generationConfig": {"thinkingConfig": {"thinkingLevel": "novel"}}},
            "/ext/thinking_config/thinkingLevel",
        ),
        (GEMINI, calling("novel"), "/ext/tool_config/functionCallingConfig/mode"),
    ],
)
def test_an_unknown_word_goes_back_to_its_own_protocol_and_is_reported_elsewhere(source, fields, path):
    for target in PROTOCOLS:
        wire = translate(source, target, **fields)
        assert (b"novel" in wire.content, path in lost(wire)) == (target == source, target != source)


def test_the_deprecated_functions_are_tools_elsewhere_and_the_answer_has_their_form():
    wire = translate(CHAT, ANTHROPIC, functions=[FUNCTION], function_call={"name": "weather"})
    assert (wire.body["tools"][0]["name"], wire.body["tool_choice"]) == ("weather", {"type": "tool", "name": "weather"})
    answer = ir.AiResponse(content=[ir.ToolUse("c1", "weather", {})], stop_reason=ir.StopReason.TOOL_USE)
    (choice,) = ir.encode_response(CHAT, answer, renames=wire.renames).body["choices"]
    assert choice["message"]["function_call"] == {"name": "weather", "arguments": "{}"}
    assert choice["finish_reason"] == "function_call"


@pytest.mark.parametrize(
    ("source", "strict", "schema", "written", "losses"),
    [
        (CHAT, {}, CLOSED, False, []),
        (CHAT, {"strict": True}, CLOSED, True, []),
        (RESPONSES, {}, CLOSED, True, []),
        (RESPONSES, {"strict": False}, CLOSED, False, []),
        (RESPONSES, {}, SCHEMA, None, ["/tools/0/strict"]),
    ],
)
def test_strict_crosses_by_its_effective_value(source, strict, schema, written, losses):
    function = {"name": "f", "parameters": schema, **strict}
    tool = {"type": "function", **({"function": function} if source == CHAT else function)}
    assert read_request(source, tools=[tool]).tools[0].strict == strict.get("strict")
    wire = translate(source, RESPONSES if source == CHAT else CHAT, tools=[tool])
    (arrived,) = wire.body["tools"]
    assert (arrived.get("function", arrived).get("strict"), lost(wire)) == (written, losses)


FORMATS = {
    CHAT: {
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "response", "schema": CLOSED, "strict": True},
        }
    },
    RESPONSES: {"text": {"format": {"type": "json_schema", "name": "response", "schema": CLOSED, "strict": True}}},
    ANTHROPIC: {"output_config": {"format": {"type": "json_schema", "schema": CLOSED}}},
    GEMINI: {"generationConfig": {"responseJsonSchema": CLOSED, "responseMimeType": "application/json"}},
}


@each_crossing
def test_an_output_schema_is_the_same_on_every_wire(source, target):
    ((key, expected),) = FORMATS[target].items()
    assert translate(source, target, **FORMATS[source]).body[key].items() >= expected.items()


def test_geminis_json_schema_is_preferred_to_its_own_dialect():
    request = read_request(
        GEMINI, generationConfig={"responseSchema": {"type": "STRING"}, "responseJsonSchema": SCHEMA}
    )
    assert (request.response_format.schema, request.ext.response_json_schema) == ({"type": "string"}, SCHEMA)
    wire = ir.encode_request(CHAT, request)
    assert (wire.body["response_format"]["json_schema"]["schema"], lost(wire)) == (SCHEMA, ["/response_format"])


def test_geminis_own_dialect_becomes_json_schema():
    own = {"type": "OBJECT", "properties": {"type": {"type": "ARRAY", "nullable": True, "min_items": "1"}}}
    wire = translate(GEMINI, CHAT, tools={"function_declarations": [{"name": "f", "parameters": own}]})
    assert wire.body["tools"][0]["function"]["parameters"] == {
        "type": "object",
        "properties": {"type": {"type": ["array", "null"], "minItems": 1, "items": {}}},
    }


def test_geminis_thinking_stays_in_ext_and_crosses_through_a_bridge():
    request = read_request(GEMINI, generationConfig={"thinkingConfig": {"thinking_budget": 2000}})
    assert request.reasoning == ir.ReasoningConfig()
    assert ir.encode_request(ANTHROPIC, request).body["thinking"] == {"type": "enabled", "budget_tokens": 2000}
    assert ir.encode_request(CHAT, request).body["reasoning_effort"] == "low"


@pytest.mark.parametrize(
    ("target", "options", "expected"),
    [
        (RESPONSES, {}, {"reasoning": {"effort": "high"}}),
        (ANTHROPIC, {}, {"thinking": {"type": "enabled", "budget_tokens": 16384}, "max_tokens": 16384 + 4096}),
        (
            ANTHROPIC,
            {"anthropic_thinking": "adaptive", "default_max_tokens": 77},
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}, "max_tokens": 77},
        ),
        (GEMINI, {}, {"generationConfig": {"thinkingConfig": {"thinkingBudget": 16384}}}),
        (GEMINI, {"gemini_thinking": "level"}, {"generationConfig": {"thinkingConfig": {"thinkingLevel": "HIGH"}}}),
    ],
)
def test_the_options_say_how_an_effort_is_written(target, options, expected):
    assert (
        translate(CHAT, target, ir.EncodeOptions(**options), reasoning_effort="high").body.items() >= expected.items()
    )


def test_sampling_settings_are_dropped_when_the_options_ask():
    wire = translate(ANTHROPIC, CHAT, ir.EncodeOptions(drop_sampling=True), temperature=0, top_p=0.5)
    assert wire.body == translate(ANTHROPIC, CHAT).body
    assert lost(wire) == ["/generation/temperature", "/generation/top_p"]
