"""Schemas, and the other things that a target's API refuses though the client's takes them."""

from copy import deepcopy

import pytest

import nyro_ir as ir
from tests.nyro_ir.specification import lost
from tests.nyro_ir.test_repairs import blocks, sent
from tests.nyro_ir.traffic import ANTHROPIC, CHAT, GEMINI, RESPONSES

STRING, NUMBER = {"type": "string"}, {"type": "number"}
PNG = "iVBORw0KGgoAAAANSUhEUg=="
CALL = ir.Message("assistant", [ir.ToolUse("c1", "f", {})])


def closed(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def parameters_toward(target, schema):
    before = deepcopy(schema)
    wire, arrived = sent(target, tools=[ir.ToolSpec("f", "Does it.", schema)])
    assert schema == before
    return arrived.tools[0].parameters, lost(wire)


def output_schema_toward_anthropic(schema):
    before = deepcopy(schema)
    wire, _ = sent(ANTHROPIC, response_format=ir.ResponseFormat("json_schema", schema))
    assert schema == before
    return wire.body["output_config"]["format"]["schema"], "/response_format/schema" in lost(wire)


@pytest.mark.parametrize("target", [CHAT, RESPONSES])
def test_empty_properties_and_items_are_spelt_out_at_no_loss(target):
    assert parameters_toward(target, {"type": "object"}) == ({"type": "object", "properties": {}}, [])
    rows = {"type": "array", "items": {"type": ["array", "null"]}, "default": {"type": "array"}}
    arrived, losses = parameters_toward(target, {"type": "object", "properties": {"rows": rows}})
    assert (arrived["properties"]["rows"], losses) == (rows | {"items": {"type": ["array", "null"], "items": {}}}, [])


@pytest.mark.parametrize("target", [CHAT, RESPONSES, ANTHROPIC])
def test_a_union_at_the_root_becomes_one_object_that_allows_each_alternative(target):
    schema = {"oneOf": [closed(id=STRING, name=STRING), {"$ref": "#/$defs/b"}], "$defs": {"b": closed(id=NUMBER)}}
    arrived, losses = parameters_toward(target, schema)
    assert arrived["properties"] == {"id": {"anyOf": [STRING, NUMBER]}, "name": STRING}
    assert arrived["required"] == ["id"]
    assert "oneOf" in arrived["description"]
    assert "/tools/0/parameters" in losses


def test_what_anthropic_cannot_enforce_goes_into_the_description():
    stars = {"type": "integer", "description": "Stars.", "minimum": 1}
    code = {"type": "string", "pattern": r"^\d\\b$"}
    schema = {"type": "object", "properties": {"minimum": stars, "code": code, "word": STRING | {"pattern": r"\bx"}}}
    arrived, is_reported = output_schema_toward_anthropic(schema)
    assert arrived["properties"]["minimum"]["description"] == 'Stars.\n\nAlso meets this JSON Schema: {"minimum":1}'
    assert (arrived["properties"]["code"], "pattern" in arrived["properties"]["word"]) == (code, False)
    assert (arrived["additionalProperties"], is_reported) == (False, True)


@pytest.mark.parametrize(
    ("definitions", "is_cut"),
    [
        ({"a": closed(left={"$ref": "#/$defs/b"}, right={"$ref": "#/$defs/b"}), "b": STRING}, False),
        ({"a": closed(next={"$ref": "#/$defs/b"}), "b": closed(next={"$ref": "#/$defs/a"})}, True),
        ({"a": closed(whole={"$ref": "#"})}, True),
        ({"a": {"$ref": "#/$defs/a"}}, True),
        ({"a": STRING, "unused": closed(next={"$ref": "#/$defs/unused"})}, True),
    ],
)
def test_only_a_reference_that_leads_to_itself_is_cut(definitions, is_cut):
    schema = closed(first={"$ref": "#/$defs/a"}) | {"$defs": definitions}
    arrived, is_reported = output_schema_toward_anthropic(schema)
    assert (arrived != schema, is_reported) == (is_cut, is_cut)


def test_a_tool_keeps_its_schema_and_is_strict_only_while_anthropic_can_enforce_it():
    bounded = ir.ToolSpec("bounded", None, closed(n=NUMBER | {"minimum": 0}), strict=True)
    others = [ir.ToolSpec(f"f{n}", None, closed(n=NUMBER), strict=True) for n in range(21)]
    wire, arrived = sent(ANTHROPIC, tools=[bounded, *others])
    assert [tool.strict for tool in arrived.tools] == [None, *[True] * 20, None]
    assert arrived.tools[0].parameters == bounded.parameters
    assert {"/tools/0/strict", "/tools/21/strict"} <= set(lost(wire))


@pytest.mark.parametrize("target", [CHAT, RESPONSES])
@pytest.mark.parametrize(("words", "added"), [("Use json.", []), ("Be brief.", ["Answer in JSON."])])
def test_json_mode_gets_its_word_only_if_the_prompt_lacks_it(target, words, added):
    _, arrived = sent(target, ir.Message("user", [ir.Text(words)]), response_format=ir.ResponseFormat("json_object"))
    assert [block.text for block in blocks(arrived, ir.Text)] == [*added, "Go.", words]


@pytest.mark.parametrize("mode", ["budget", "adaptive"])
def test_thinking_is_left_off_beside_a_prefill(mode):
    messages = [ir.Message("user", [ir.Text("Go.")]), ir.Message("assistant", [ir.Text("So")])]
    request = ir.AiRequest("m", messages, reasoning=ir.ReasoningConfig(effort="high"))
    wire = ir.encode_request(ANTHROPIC, request, options=ir.EncodeOptions(anthropic_thinking=mode))
    assert ("thinking" in wire.body, "/reasoning/effort" in lost(wire)) == (False, True)


@pytest.mark.parametrize(("seed", "arrives"), [(2**31 - 1, 2**31 - 1), (-(2**31), -(2**31)), (2**31 + 7, 7)])
def test_a_seed_fits_geminis_int32(seed, arrives):
    wire, arrived = sent(GEMINI, generation=ir.GenerationConfig(seed=seed))
    assert (arrived.generation.seed, "/generation/seed" in lost(wire)) == (arrives, seed != arrives)


def test_a_failed_result_with_media_keeps_the_media_and_loses_the_flag():
    result = ir.ToolResult("c1", [ir.Text("Blank page."), ir.Image(ir.Source("image/png", PNG))], is_error=True)
    wire, arrived = sent(ANTHROPIC, CALL, ir.Message("tool", [result]))
    assert len(blocks(arrived, ir.Image)) == 1
    assert "/messages/2/content/0/is_error" in lost(wire)


@pytest.mark.parametrize("target", [CHAT, RESPONSES, ANTHROPIC])
def test_an_image_of_the_model_follows_its_turn_and_the_results_of_its_calls(target):
    _, arrived = sent(target, ir.Message("assistant", [ir.Image(ir.Source("image/png", PNG)), *CALL.content]))
    last = arrived.messages[-1]
    assert (last.role, last.content[-1].source.data) == ("user", PNG)
