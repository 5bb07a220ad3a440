"""Each way round a refusal of the target's API passes, and the nearest fault does not."""

import pytest
from msgspec.structs import replace

from nyro_conformance.framing import SSE
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.quirks import beside_control
from nyro_ir.jsonio import dumps
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.test_meaning import GONE, edited, must_rules
from tests.conformance.judge.test_plain_findings import with_reply, with_request
from tests.conformance.judge.valid_wire import as_sse

DECLARATION = "tools/0/functionDeclarations/0"
STRINGS = {"type": "ARRAY", "items": {"type": "STRING"}}
CELLS = {"type": "OBJECT", "properties": {"tags": STRINGS, "rows": {"type": "ARRAY", "items": STRINGS}}}
SCHEMA_CHANGED = "request.tool.schema-changed"
UNBOUNDED = {"tools/0/strict": True, "tools/0/input_schema/properties/guests": {"type": "integer"}}
INVENTED = "request.text.invented"
EFFORT_CHANGED = "request.reasoning.changed"
IN_FRENCH = {"role": "user", "content": "Answer in French."}
PAUSE = {"pause": {"type": "INTEGER"}}
RENAME = {"rename": {"type": "INTEGER"}, "title": {"type": "STRING"}}


def as_parameters(properties):
    schema = {"type": "OBJECT", "properties": properties}
    return {f"{DECLARATION}/parametersJsonSchema": GONE, f"{DECLARATION}/parameters": schema}


def reversed_list(blocks):
    return blocks[::-1]


def with_user_turns(*texts):
    return lambda messages: [*messages, *({"role": "user", "content": text} for text in texts)]


@pytest.mark.parametrize(
    ("case", "route", "edits", "rule"),
    [
        (
            "schemas/array-without-items",
            "ag",
            {f"{DECLARATION}/parametersJsonSchema": GONE, f"{DECLARATION}/parameters": CELLS},
            None,
        ),
        # OpenAI takes `items: {}`, so it needs no narrower type.
        (
            "schemas/array-without-items",
            "ar",
            {"tools/0/parameters/properties/tags/items": {"type": "string"}},
            SCHEMA_CHANGED,
        ),
        ("schemas/union-at-the-root", "ga", {"tools/0/input_schema/description": GONE}, None),
        ("schemas/union-at-the-root", "ga", {"tools/0/input_schema/required": []}, SCHEMA_CHANGED),
        ("schemas/union-in-a-namespace", "rg", as_parameters(PAUSE | RENAME), None),
        ("schemas/union-in-a-namespace", "rg", as_parameters(PAUSE), SCHEMA_CHANGED),
        ("tools/strict-with-bounds", "ca", UNBOUNDED, None),
        ("tools/strict-with-bounds", "cr", {"tools/0/strict": False}, "request.tool.strict-changed"),
        ("tools/strict-on-and-off", "ca", {"tools/0/strict": GONE}, "request.tool.strict-changed"),
        ("settings/seed-beyond-int32", "cg", {"generationConfig/seed": GONE}, None),
        ("settings/seed-beyond-int32", "cg", {"generationConfig/seed": 2**31 - 1}, None),
        ("settings/seed", "cg", {"generationConfig/seed": 7}, "request.setting.changed"),
        ("formats/json-mode-unsaid", "gc", {"messages/0/content": "Reply with a JSON object."}, None),
        (
            "formats/json-mode",
            "gc",
            {"messages": lambda messages: [{"role": "system", "content": "Reply in JSON."}, *messages]},
            "request.text.invented",
        ),
        (
            "media/mislabelled-image",
            "ca",
            {"messages/0/content/1/source/media_type": "image/gif"},
            "request.media.changed",
        ),
        ("media/made-by-the-model", "ga", {"messages/2": GONE}, "request.media.lost"),
        ("history/empty-failed-result", "ga", {"messages/2/content/0/content": "The tool failed."}, None),
        ("history/text-after-call", "ra", {"messages/1/content": reversed_list}, None),
        ("history/text-after-call", "rg", {"contents/1/parts": reversed_list}, "request.order.turn-sorted"),
        ("text/empty-user-turn", "ca", {"messages": with_user_turns("(empty)")}, None),
        ("text/empty-user-turn", "ca", {"messages": with_user_turns("(empty)", "Be brief.")}, INVENTED),
        ("text/empty-user-turn", "ca", {"messages": with_user_turns("Name another.")}, INVENTED),
        ("text/empty-user-turn", "ca", {"messages": lambda messages: [IN_FRENCH, *messages]}, INVENTED),
        ("reasoning/unsigned-responses-history", "rr", {"model": "gpt-5.2", "input/2": GONE}, None),
        ("reasoning/unsigned-responses-history", "rr", {"input/2": GONE}, "request.thinking.lost"),
        ("reasoning/effort-max", "cc", {"model": "gpt-5.2", "reasoning_effort": "high"}, None),
        ("reasoning/effort-max", "cc", {"model": "gpt-5.2", "reasoning_effort": "medium"}, EFFORT_CHANGED),
        ("reasoning/effort-max", "cc", {"model": "gpt-5.6", "reasoning_effort": "high"}, EFFORT_CHANGED),
    ],
)
def test_a_repaired_request(case, route, edits, rule):
    check = check_of(case, route)
    exchange = exchange_of(check)
    call = exchange.calls[-1]
    request = replace(call.request, body=edited(call.request.body, edits))
    assert must_rules(check, replace(exchange, calls=[replace(call, request=request)])) == ([rule] if rule else [])


def test_the_text_of_a_source_stays_in_its_own_result():
    check = check_of("history/text-document-result", "ac")
    texts = ["The ferry leaves at ten.", "A return costs nine euros."]

    def with_results(first, second):
        return with_request(check, {"messages/2/content": first, "messages/3/content": second, "messages/4": GONE})

    assert with_results(*texts) == {}
    assert "request.media.lost" in with_results(*reversed(texts))


@pytest.mark.parametrize(("case", "is_changed"), [("bad-key-before-text", False), ("invalid-after-text", True)])
def test_a_failed_response_has_no_code_for_a_bad_key(case, is_changed):
    def failed_alone(body):
        events = [event.payload for event in SSE.read(body) if event.type != "error"]
        events[-1]["response"]["error"]["code"] = "server_error"
        return as_sse(events).encode()

    findings = with_reply(check_of(f"failures/{case}", "rc", "stream"), failed_alone)
    assert ("error.kind.changed" in findings) == is_changed


@pytest.mark.parametrize(
    ("message", "failures"),
    [("The type 'image' is not supported.", []), ("KeyError: 'image'", ["response.became-error"])],
)
def test_a_crash_that_names_an_image_does_not_decline_it(message, failures):
    check = check_of("media/generated-image", "ag")
    exchange = exchange_of(check)
    body = dumps({"type": "error", "error": {"type": "api_error", "message": message}})
    failed = replace(exchange, reply=replace(exchange.reply, status=502, body=body))
    assert must_rules(check, failed) == failures


def test_a_stream_with_no_finish_reason_may_end_with_no_stop_reason_but_not_stay_open():
    exchange = exchange_of(check_of("streams/done-after-call", "ac", "stream"))
    rules = rules_by_id()

    def reported(rule):
        return [found.rule.id for found in beside_control([rules[rule]("So.")], [], exchange)]

    assert reported("stream.anthropic.stop-reason") == ["response.quirk.misread"]
    assert reported("stream.anthropic.block-unclosed") == ["stream.anthropic.block-unclosed"]
