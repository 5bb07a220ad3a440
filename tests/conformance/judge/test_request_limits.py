"""Rewrites of a request that real gateways make, each beside the nearest one that has another verdict."""

import pytest

from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import in_single_precision, same_result
from nyro_conformance.judge.request.schema_meaning import compare_schemas
from nyro_conformance.judge.texts import ReceivedTexts, has_whole
from nyro_conformance.judge.verdict import judge
from nyro_ir import decode_request, encode_request
from nyro_ir.jsonio import dumps_text
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.test_meaning import GONE, edited

GEMINI_OUTPUT = "generationConfig/responseJsonSchema"
CHAT_OUTPUT = "response_format/json_schema"
GUIDE = "Facts for a travel guide."
FRAMES = "messages/2/content/0/content/0/text"
CHANGED_RESULT = "request.tool-result.changed"


def in_order(*indexes):
    return lambda items: [items[index] for index in indexes]


def padded(signature):
    return f"{signature}="


@pytest.mark.parametrize(
    ("case", "route", "edits", "rule"),
    [
        ("settings/fine-fractions", "cg", {"generationConfig/temperature": 0.12345600128173828}, None),
        ("settings/fine-fractions", "cg", {"generationConfig/temperature": 0.12346}, "request.setting.changed"),
        (
            "values/fractions",
            "ca",
            {"messages/1/content/0/input/below": -273.1499938964844},
            "request.tool-call.arguments-changed",
        ),
        ("formats/loose-schema", "cg", {f"{GEMINI_OUTPUT}/title": "loose_town"}, None),
        ("formats/loose-schema", "cg", {f"{GEMINI_OUTPUT}/description": f"loose_town: {GUIDE}"}, None),
        ("formats/loose-schema", "cg", {f"{GEMINI_OUTPUT}/description": f"{GUIDE} Lie."}, "request.format.changed"),
        (
            "formats/loose-schema",
            "rc",
            {f"{CHAT_OUTPUT}/schema/description": GUIDE, f"{CHAT_OUTPUT}/description": GONE},
            None,
        ),
        ("formats/schema", "cg", {f"{GEMINI_OUTPUT}/propertyOrdering": ["town", "people"]}, None),
        ("formats/schema", "cg", {f"{GEMINI_OUTPUT}/propertyOrdering": ["people", "town"]}, "request.format.reordered"),
        ("history/text-and-images-result", "ra", {FRAMES: "Two frames.\n[2 images attached]"}, None),
        ("history/text-and-images-result", "ra", {FRAMES: "[2 images attached]"}, CHANGED_RESULT),
        ("history/text-and-images-result", "ra", {FRAMES: "Two frames." + "A" * 500}, CHANGED_RESULT),
        ("history/text-and-images-result", "ra", {FRAMES: dumps_text}, CHANGED_RESULT),
        ("values/quotes-and-backslashes", "cc", {"messages/3/content": dumps_text}, CHANGED_RESULT),
        ("history/parallel-results", "gc", {"messages/2/content": '{"output": "17 degrees"}'}, None),
        ("history/parallel-results", "cc", {"messages/2/content": '{"output": "17 degrees"}'}, CHANGED_RESULT),
        ("values/outer-whitespace", "ca", {"system": "rule stands here"}, "request.instruction.trimmed"),
        ("values/outer-whitespace", "ca", {"messages/0/content": "ask stands here"}, "request.text.changed"),
        ("system/two-parts", "ca", {"system": "You teach astronomy.\nUse no jargon."}, None),
        (
            "system/two-parts",
            "ca",
            {"system": "You teach astronomy.Use no jargon."},
            "request.instruction.run-together",
        ),
        ("history/parallel-results", "cr", {"input": in_order(0, 1, 3, 2, 4)}, "request.order.calls-split"),
        ("history/parallel-results", "cr", {"input": in_order(0, 2, 4, 1, 3)}, "request.order.changed"),
        ("reasoning/anthropic-history", "aa", {"messages/1/content/0/signature": padded}, "request.thinking.lost"),
    ],
)
def test_a_rewritten_request_breaks_one_rule_or_none(case, route, edits, rule):
    exchange = exchange_of(check := check_of(case, route))
    request = exchange.calls[0].request
    request.body = edited(request.body, edits)
    assert [finding.rule for finding in judge(check, exchange).findings] == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("received", "ends", "same"),
    [
        ("C:\\etc", {}, True),
        ('"C:\\\\etc"', {}, False),
        ('"C:\\\\etc"', {"as_value": True}, False),
        ('"C:\\\\etc"', {"from_value": True}, True),
        ('[{"type": "text", "text": "C:\\\\etc"}]', {}, False),
        ('{"content": "C:\\\\etc"}', {"as_value": True}, True),
        (dumps_text({"content": '"C:\\\\etc"'}), {"as_value": True}, False),
    ],
)
def test_a_result_is_json_encoded_only_for_an_end_that_needs_a_value(received, ends, same):
    assert same_result(["C:\\etc"], [received], **ends) is same


@pytest.mark.parametrize("protocol", [CHAT, ANTHROPIC, GEMINI])
def test_a_schema_that_is_forwarded_as_it_was_has_not_changed(protocol):
    schema = {"type": "OBJECT", "properties": {"tags": {"type": "ARRAY", "maxItems": "3", "nullable": True}}}
    comparison = compare_schemas(schema, schema, Leg(protocol, protocol), is_enforced=True)
    assert (comparison.difference, comparison.nullable) == (None, None)


def test_the_encoders_write_properties_in_their_stated_order():
    schema = {"type": "OBJECT", "properties": {"a": {}, "b": {}}, "propertyOrdering": ["b", "a"]}
    config = {"responseMimeType": "application/json", "responseSchema": schema}
    body = {"contents": [{"parts": [{"text": "Hi."}]}], "generationConfig": config}
    request = decode_request(GEMINI, body, path="/v1beta/models/m:generateContent")
    written = encode_request(CHAT, request).body["response_format"]["json_schema"]["schema"]
    assert list(written["properties"]) == ["b", "a"]


def test_a_short_text_is_not_found_inside_another_word():
    def texts(*blocks):
        return ReceivedTexts(("user", place, text) for place, text in enumerate(blocks))

    assert texts("11").claim("1", None, followed_by="11") is None
    assert texts("11", "1").claim("1", None).place == 1
    assert texts("1", "1").claim("1", None).place == 0
    joined = texts("12")
    assert joined.claim("1", None, followed_by="2")
    assert joined.claim("2", None)
    assert [has_whole(text, "1") for text in ("Error: 1", "Error: 11", "11, or 1")] == [True, False, True]


@pytest.mark.parametrize(
    ("case", "path", "rule"),
    [
        ("text/long-prompt", "messages/1/content", "request.text.changed"),
        ("history/long-result", "messages/2/content", CHANGED_RESULT),
    ],
)
def test_a_text_that_is_cut_at_65536_characters_is_found(case, path, rule):
    test_a_rewritten_request_breaks_one_rule_or_none(case, "ac", {path: lambda text: text[:65536]}, rule)


def test_json_in_the_shape_of_an_image_is_not_an_image():
    edits = {"messages/2/content/0/content": parsed}
    exchange = exchange_of(check := check_of("history/result-shaped-like-an-image", "ca"))
    request = exchange.calls[0].request
    request.body = edited(request.body, edits)
    assert "request.media.invented" in [finding.rule for finding in judge(check, exchange).findings]


def test_the_client_sends_the_null_that_a_case_has_for_stream():
    assert parsed(exchange_of(check_of("settings/nulls", "ca")).request.body)["stream"] is None


def test_a_whole_number_may_not_pass_through_a_32_bit_float():
    assert in_single_precision({"seed": 2**24 + 1}) != in_single_precision({"seed": 2.0**24})
