"""Where the judge draws the line: each harmless rewrite stands beside the fault that is nearest to it."""

import anthropic
import pytest
from msgspec.structs import replace

from nyro_conformance.exchange import Exchange, Reply
from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import same_result
from nyro_conformance.judge.request.schema_meaning import compare_schemas
from nyro_conformance.judge.verdict import judge
from nyro_ir import AiError, AiErrorKind, encode_error
from nyro_ir.jsonio import dumps
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES
from tests.conformance.judge.in_process import check_of, exchange_of

GONE = object()
STRING = {"type": "string"}
THINKING = "generationConfig/thinkingConfig"


def edited(data, edits):
    body = parsed(data)
    for path, value in edits.items():
        holder, *steps = body, *(int(step) if step.isdigit() else step for step in path.split("/"))
        for step in steps[:-1]:
            holder = holder[step]
        if value is GONE:
            del holder[steps[-1]]
        else:
            holder[steps[-1]] = value(holder[steps[-1]]) if callable(value) else value
    return dumps(body)


def difference(sent, received, target, *, is_enforced):
    return compare_schemas(sent, received, Leg(CHAT, target), is_enforced=is_enforced).difference


def must_rules(check, exchange):
    return [finding.rule for finding in judge(check, exchange).findings if finding.level == "must"]


@pytest.mark.parametrize(
    ("case", "route", "edits", "rule"),
    [
        ("text/two-parts", "cc", {"messages/0/content": lambda parts: "\n".join(p["text"] for p in parts)}, None),
        ("text/hello", "ca", {"messages/0/content": lambda text: text + "\n"}, "request.text.changed"),
        ("text/hello", "ca", {"max_tokens": 1000}, None),
        ("text/hello", "ca", {"max_tokens": 5}, "request.setting.invented"),
        ("text/hello", "cc", {"n": 1}, None),
        ("text/hello", "cc", {"n": 3}, "request.setting.invented"),
        ("text/speaker-names", "cc", {"messages/3/name": "ada"}, "request.field.lost"),
        ("text/speaker-names", "cr", {"input/0/content": lambda text: f"ada: {text}"}, None),
        ("text/speaker-names", "cr", {"input/0/content": lambda text: f"eve: {text}"}, "request.text.invented"),
        ("settings/six-stops", "ag", {"generationConfig/stopSequences": lambda stops: stops[::-1]}, None),
        ("settings/six-stops", "ag", {"generationConfig/stopSequences/4": GONE}, "request.setting.changed"),
        (
            "history/text-between-calls",
            "ga",
            {"messages/1/content": lambda blocks: sorted(blocks, key=lambda block: block["type"])},
            "request.order.turn-sorted",
        ),
        ("history/text-between-calls", "gc", {}, None),
        ("settings/six-stops", "ag", {"generationConfig/stopSequences": ["ONE"]}, "request.setting.changed"),
        ("settings/zeros", "cc", {"presence_penalty": GONE}, None),
        ("settings/zeros", "cc", {"seed": GONE}, "request.setting.lost"),
        ("reasoning/effort-xhigh", "cg", {THINKING: {"thinkingLevel": "high"}}, None),
        ("reasoning/effort-high", "cg", {THINKING: {"thinkingLevel": "low"}}, "request.reasoning.changed"),
        ("reasoning/effort-high", "cg", {THINKING: {"thinkingBudget": 4096}}, None),
        ("reasoning/effort-high", "cg", {THINKING: {"thinkingBudget": 128}}, "request.reasoning.changed"),
        ("reasoning/anthropic-history", "aa", {"messages/1/content/0/thinking": str.strip}, "request.thinking.lost"),
        ("choice/gemini-allowed-names", "gc", {"tool_choice": "required", "tools/2": GONE}, None),
        ("choice/gemini-allowed-names", "gc", {"tool_choice": "required"}, "request.tool-choice.changed"),
        ("tools/one-call", "cg", {"tools/0/functionDeclarations/0/parametersJsonSchema/type": "OBJECT"}, None),
        (
            "tools/one-call",
            "gc",
            {"tools/0/function/parameters/properties/city/type": "STRING"},
            "api.chat.schema",
        ),
        ("formats/schema", "cg", {"generationConfig/responseMimeType": GONE}, "request.format.lost"),
        ("fields/responses-context", "rr", {"background": GONE}, None),
        ("fields/responses-logprobs", "rr", {"include": lambda names: names[::-1]}, None),
        ("fields/responses-logprobs", "rr", {"include/0": GONE}, "request.field.lost"),
        ("media/pdf", "ca", {"messages/0/content/1/source/data": "AAAA"}, "request.media.changed"),
    ],
)
def test_a_rewritten_request(case, route, edits, rule):
    exchange = exchange_of(check := check_of(case, route))
    request = exchange.calls[0].request
    request.body = edited(request.body, edits)
    assert must_rules(check, exchange) == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("case", "route", "edits", "rule"),
    [
        ("tools/text-after-call", "ag", {"content": lambda blocks: blocks[::-1]}, "response.content.sorted"),
        ("tools/text-after-call", "cg", {}, None),
        ("tools/text-after-call", "aa", {"content": lambda blocks: blocks[::-1]}, "response.content.reordered"),
        ("stops/gemini-recitation", "cg", {"choices/0/message/content": None}, "response.text.lost"),
        ("stops/max-tokens", "cg", {"choices/0/message/content": None}, "response.text.lost"),
        (
            "stops/anthropic-refusal",
            "ca",
            {"choices/0/finish_reason": "stop", "choices/0/message/refusal": "No."},
            None,
        ),
        ("stops/anthropic-refusal", "ca", {"choices/0/finish_reason": "stop"}, "response.stop-reason.changed"),
        ("stops/pause-turn", "ca", {"choices/0/finish_reason": "length"}, None),
        ("stops/pause-turn", "ca", {"choices/0/finish_reason": "tool_calls"}, "response.stop-reason.changed"),
        ("usage/cache-read", "cc", {"usage/prompt_tokens_details": GONE}, None),
        ("usage/cache-read", "cc", {"usage/prompt_tokens_details/cached_tokens": 0}, "response.usage.lost"),
        ("hosted/responses-mcp", "rr", {"output/1/arguments": '{ "term": "otter" }', "output/1/id": "mcp_9"}, None),
        ("hosted/responses-mcp", "rr", {"output/1/arguments": '{"term":"mink"}'}, "response.block.lost"),
        ("hosted/responses-web-search", "cr", {"choices/0/message/annotations/1": GONE}, "response.link.lost"),
        ("tools/namespace", "rc", {"output/0/namespace": GONE}, "response.tool-call.renamed"),
    ],
)
def test_a_rewritten_answer(case, route, edits, rule):
    exchange = exchange_of(check := check_of(case, route))
    exchange.reply = replace(exchange.reply, body=edited(exchange.reply.body, edits))
    assert must_rules(check, exchange) == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("case", "route", "declined"),
    [
        ("settings/seed", "ca", True),
        ("settings/seed", "cg", False),
        ("fields/chat-steering", "ca", True),
        ("fields/chat-steering", "cc", False),
        ("settings/temperature-above-one", "ca", True),
        ("settings/temperature-above-one", "cg", False),
        ("reasoning/effort-with-forced-tool", "ca", True),
        ("reasoning/effort-high", "ca", False),
    ],
)
def test_a_request_may_be_declined_only_if_the_target_cannot_take_it(case, route, declined):
    check = check_of(case, route)
    refusal = encode_error(check.route.client, AiError(AiErrorKind.INVALID_REQUEST, "Not supported."))
    exchange = Exchange(exchange_of(check).request, Reply(refusal.status, refusal.headers, refusal.content))
    assert must_rules(check, exchange) == ([] if declined else ["gateway.refused"])


@pytest.mark.parametrize(
    ("case", "message", "declined"),
    [
        ("settings/stop-sequences", "This model does not support stopSequences.", True),
        ("reasoning/effort-high", "The level 'high' is not supported.", True),
        ("settings/stop-sequences", "The stop sequences could not be parsed.", False),
        ("tools/one-call", "This model does not support tools.", False),
    ],
)
def test_only_an_optional_setting_may_be_refused_as_unsupported(case, message, declined):
    check = check_of(case, "cg")
    refusal = encode_error(check.route.client, AiError(AiErrorKind.INVALID_REQUEST, message))
    exchange = Exchange(exchange_of(check).request, Reply(refusal.status, refusal.headers, refusal.content))
    assert must_rules(check, exchange) == ([] if declined else ["gateway.refused"])


@pytest.mark.parametrize(
    ("sent", "received", "same"),
    [
        ("rain", '{"content": "rain"}', True),
        ("rain", '{"error": "rain"}', False),
        ("null", '{"result": null}', True),
        ('{"a": 1}', '{"output": "{\\"a\\":1}"}', True),
        ('{"a": 1}', '{"a": true}', False),
        ('{"output": "built", "code": 3}', "built", False),
        ("", '{"content": " "}', True),
        ("0", "", False),
    ],
)
def test_a_result_may_be_wrapped_but_not_changed(sent, received, same):
    assert same_result([sent], [received], as_value=True) is same


@pytest.mark.parametrize(
    ("sent", "received", "exact", "lowered"),
    [
        ({"type": ["string", "null"]}, {"anyOf": [{"type": "string", "nullable": True}]}, True, True),
        ({"type": ["string", "integer"]}, {"anyOf": [{"type": "integer"}, STRING]}, True, True),
        ({"type": "number", "multipleOf": 2}, {"type": "number"}, False, True),
        ({"type": "number", "multipleOf": 2}, STRING, False, False),
        ({"type": "integer", "enum": [1, 2]}, STRING | {"enum": ["1", "2"]}, False, True),
        ({"type": "integer", "enum": [1, 2]}, STRING | {"enum": ["1", "3"]}, False, False),
        ({"type": "integer", "minimum": 0}, {"type": "integer"}, False, False),
        ({}, STRING, False, True),
        (STRING | {"additionalProperties": False}, STRING | {"description": "No other keys."}, False, True),
        (STRING | {"additionalProperties": False, "description": "A."}, STRING | {"description": "B."}, False, False),
    ],
)
def test_only_what_gemini_lacks_may_be_lowered(sent, received, exact, lowered):
    pair = [{"type": "object", "properties": {"value": schema}} for schema in (sent, received)]
    same = [difference(*pair, target, is_enforced=False) is None for target in (RESPONSES, GEMINI)]
    assert same == [exact, lowered]


def test_a_schema_may_be_lowered_as_anthropics_sdk_does_it_and_no_further():
    properties = {
        "age": {"type": "integer", "minimum": 0, "description": "In years."},
        "code": {"type": "string", "pattern": "^[a-z]+$", "format": "slug", "default": "a"},
        "tags": {"type": "array", "items": {"type": "string", "format": "uri"}, "minItems": 2},
        "kind": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
        "unit": {"type": "string", "enum": ["m", "ft"]},
    }
    sent = {"type": "object", "properties": properties, "required": ["age"]}
    lowered = anthropic.transform_schema(sent)
    assert difference(sent, lowered, RESPONSES, is_enforced=True)
    assert difference(sent, lowered, ANTHROPIC, is_enforced=True) is None
    del lowered["properties"]["tags"]["items"]["format"]
    assert difference(sent, lowered, ANTHROPIC, is_enforced=True).sent == "uri"
