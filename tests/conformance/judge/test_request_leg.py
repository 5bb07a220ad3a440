"""What the request leg reports beside a rule: where the fault is, what was lost by right, and what was tolerated."""

import pytest

from nyro_conformance.judge.verdict import judge
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.test_meaning import GONE, THINKING, edited

GEMINI_SCHEMA = "tools/0/functionDeclarations/0/parametersJsonSchema"


def verdict_on(case, route, edits, sent_edits=None):
    exchange = exchange_of(check := check_of(case, route))
    exchange.calls[0].request.body = edited(exchange.calls[0].request.body, edits)
    exchange.request.body = edited(exchange.request.body, sent_edits or {})
    return judge(check, exchange)


@pytest.mark.parametrize(
    ("case", "route", "edits", "sent_at", "received_at"),
    [
        ("text/hello", "cg", {"contents/0/parts/0/text": str.upper}, "/messages/0/content", "/contents/0/parts/0/text"),
        ("settings/zeros", "cg", {"generationConfig/seed": GONE}, "/seed", None),
        ("settings/zeros", "gc", {"seed": 1}, "/generationConfig/seed", "/seed"),
        (
            "reasoning/effort-high",
            "rg",
            {THINKING: {"thinking_level": "low"}},
            "/reasoning/effort",
            f"/{THINKING}/thinking_level",
        ),
        (
            "tools/one-call",
            "ag",
            {f"{GEMINI_SCHEMA}/properties/city/type": "integer"},
            "/tools/0/input_schema/properties/city/type",
            f"/{GEMINI_SCHEMA}/properties/city/type",
        ),
        (
            "media/pdf",
            "ca",
            {"messages/0/content/1/source/data": "AAAA"},
            "/messages/0/content/1/file/file_data",
            "/messages/0/content/1/source/data",
        ),
        (
            "choice/gemini-allowed-names",
            "gc",
            {"tool_choice": "required"},
            "/toolConfig/functionCallingConfig",
            "/tool_choice",
        ),
    ],
)
def test_a_finding_points_into_both_requests(case, route, edits, sent_at, received_at):
    (finding,) = verdict_on(case, route, edits).findings
    assert (finding.sent_at, finding.received_at) == (sent_at, received_at)


@pytest.mark.parametrize(
    ("case", "route", "loss"),
    [
        ("settings/seed", "ca", "seed never reached the upstream."),
        ("formats/json-mode", "ca", "The request for JSON never reached the upstream."),
        ("choice/named-single-call", "cg", "The limit of one call at a time never reached the upstream."),
        ("cache/instruction", "ar", "A cache breakpoint never reached the upstream."),
    ],
)
def test_what_the_target_has_no_place_for_is_an_allowed_loss(case, route, loss):
    verdict = verdict_on(case, route, {})
    assert (verdict.findings, verdict.losses) == ([], [loss])


@pytest.mark.parametrize(
    ("case", "route", "edits", "tolerance"),
    [
        ("text/two-parts", "cc", {"messages/0/content": lambda parts: "\n".join(p["text"] for p in parts)}, "joining"),
        ("text/hello", "cc", {"max_tokens": 1000}, "added-limit"),
        ("text/speaker-names", "cr", {"input/0/content": lambda text: f"ada: {text}"}, "speaker-label"),
        ("settings/six-stops", "ag", {"generationConfig/stopSequences": lambda stops: stops[::-1]}, "stop-order"),
        ("settings/zeros", "cc", {"presence_penalty": GONE}, "defaults"),
        ("reasoning/effort-xhigh", "cg", {THINKING: {"thinkingLevel": "high"}}, "nearest-effort"),
        ("tools/one-call", "cg", {f"{GEMINI_SCHEMA}/type": "OBJECT"}, "schema-spelling"),
    ],
)
def test_a_tolerance_is_named_only_where_it_decides(case, route, edits, tolerance):
    verdict = verdict_on(case, route, edits)
    assert verdict.findings == []
    assert tolerance in verdict.tolerances
    assert tolerance not in verdict_on(case, route, {}).tolerances


def test_what_was_sent_is_read_from_the_sent_bytes():
    """The case asks for an effort, and the client's wire file has a budget for it."""
    budget = {f"{THINKING}/thinkingBudget": 9000}
    assert [finding.rule for finding in verdict_on("reasoning/effort-low", "gg", budget).findings] == [
        "request.reasoning.changed"
    ]
    assert verdict_on("reasoning/effort-low", "gg", budget, sent_edits=budget).findings == []
