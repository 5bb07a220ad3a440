"""Causes: their order, their side, and those of reports that were saved without any."""

import pytest
from msgspec.structs import replace

from nyro_conformance.corpus.folders import load_corpus
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.older_reports import has_guessed_causes, stated_cause, with_cause_ids
from nyro_conformance.reports.blame import places_at_fault
from nyro_conformance.reports.causes import causes_of
from nyro_conformance.reports.triggers import Trigger, listed_cases, trigger_of
from nyro_conformance.routes import FORMAT_1_PROTOCOLS, matches
from nyro_conformance.rules import MUST, SHOULD, Side
from tests.conformance.reports.sample import check, report_of, turn

ROUTES = [f"{client}:{upstream}" for client in FORMAT_1_PROTOCOLS for upstream in FORMAT_1_PROTOCOLS]
LOST = "request.text.lost"


def test_causes_are_ranked_by_harm_and_by_how_ordinary_their_trigger_is():
    results = [
        check("text/hello", f"{LOST}:everyday"),
        check("text/hello", "stream.refused-by-sdks", route="gemini:gemini"),
        check("own/case", f"{LOST}:common"),
        check("values/odd", f"{LOST}:rare"),
        check("tools/one-call", "r.untidy", level=SHOULD),
        check("usage/plain", f"{LOST}:known", outcome="known", known="Later."),
    ]
    assert [cause.id for cause in causes_of(report_of(*results[::-1]))] == [one.findings[0].cause for one in results]


def test_a_cause_mends_only_the_checks_that_nothing_else_fails():
    report = report_of(check("a/x", "r:a", "r:a"), check("a/y", "r:a", "r:b"))
    assert {one.id: (len(one.sightings), one.mends) for one in causes_of(report)} == {"r:a": (2, 1), "r:b": (1, 0)}


def test_the_example_is_ordinary_and_then_short():
    results = [check(case, LOST) for case in ("values/odd", "text/hello", "tools/one-call")]
    for result, length in zip(results, (1, 99, 9), strict=True):
        result.messages = turn("x" * length, {}, {}, {})
    assert causes_of(report_of(*results))[0].example.result.case == "tools/one-call"


def test_a_cause_is_known_only_if_all_its_findings_are():
    (cause,) = causes_of(report_of(check("text/hello", LOST, outcome="known", known="Later."), check("a/y", LOST)))
    assert (cause.standing, cause.example.result.case) == ("fail", "a/y")


@pytest.mark.parametrize(
    ("globs", "side", "told"),
    [
        (["*:gemini"], Side.REQUEST, "writing Gemini"),
        (["*:gemini"], Side.RESPONSE, "reading Gemini"),
        (["gemini:openai-*", "gemini:anthropic"], Side.REQUEST, "reading Gemini"),
        (["anthropic:openai-*", "gemini:openai-*"], Side.REQUEST, "writing OpenAI Chat and OpenAI Responses"),
        (["*:gemini"], Side.SERVER, "toward Gemini"),
        (["openai-chat:gemini"], Side.RESPONSE, "from Gemini to OpenAI Chat"),
        (["gemini:gemini", "anthropic:anthropic"], Side.REQUEST, "on same-protocol routes"),
        (["*"], Side.REQUEST, "on every route"),
        (
            ["anthropic:*", "gemini:*", "openai-responses:*"],
            Side.REQUEST,
            "reading Anthropic Messages, Gemini and OpenAI Responses",
        ),
    ],
)
def test_the_side_is_told_from_the_routes(globs, side, told):
    seen = [route for route in ROUTES if matches(route, globs)]
    assert places_at_fault(seen, ROUTES, side, is_invalid=False).side == told


def test_an_invalid_message_is_not_blamed_on_the_only_reader_that_was_tried():
    routes = ["anthropic:gemini", "openai-chat:gemini"]
    assert "reading" not in places_at_fault(routes, routes, Side.RESPONSE, is_invalid=True).side


def test_a_silent_bug_is_not_ranked_by_a_check_in_which_the_upstream_fails():
    failing, plain = check("errors/server", LOST), check("text/hello", LOST)
    failing.messages, plain.messages = turn({}, {}, {}, {}, status=500), turn({"say": "Hello"}, {}, {}, {})
    assert causes_of(report_of(failing, plain))[0].example.result is plain


def test_a_route_with_another_bug_under_the_rule_is_not_taken_for_a_sound_one():
    results = [check("a/x", f"{LOST}:all" if route.startswith("gemini") else LOST, route=route) for route in ROUTES]
    assert {cause.id: cause.side for cause in causes_of(report_of(*results))} == {
        f"{LOST}:all": "reading Gemini",
        LOST: "on every route",
    }


def test_a_rare_trigger_does_not_blur_the_side():
    ordinary = [check("text/hello", *[LOST] * route.endswith("gemini"), route=route) for route in ROUTES]
    rare = check("values/odd", LOST, route="anthropic:anthropic")
    (cause,) = causes_of(report_of(*ordinary, rare))
    assert cause.side == "writing Gemini"
    assert [place.words for place in cause.places] == ["writing Gemini", "passing Anthropic Messages through"]


def test_a_route_on_which_the_loss_is_allowed_is_not_taken_for_a_sound_one():
    results = [check("a/x", *[LOST] * (not route.endswith("gemini")), route=route) for route in ROUTES]
    assert causes_of(report_of(*results))[0].side.startswith("writing")
    for result in results:
        result.losses = [] if result.findings else [results[0].findings[0].message]
    assert causes_of(report_of(*results))[0].side == "on every route"


def test_a_lost_signature_is_not_put_down_to_one_leg():
    results = [check("a/x", *["replay.signature.lost"] * route.endswith("anthropic"), route=route) for route in ROUTES]
    assert causes_of(report_of(*results))[0].side == "toward Anthropic Messages"


def test_an_older_report_is_grouped_by_rule_and_place():
    def lost(pointer):
        return replace(check(pointer), findings=[Finding("request.setting.lost", MUST, "", sent_at=pointer)])

    report = with_cause_ids(report_of(lost("/top_p"), lost("/config/top_p"), lost("/stop/0")))
    assert [cause.cases for cause in causes_of(report)] == [["/config/top_p", "/top_p"], ["/stop/0"]]
    assert (has_guessed_causes(report), stated_cause(report.results[0].findings[0])) == (True, None)
    assert not has_guessed_causes(report_of(check("a/x", LOST)))


def test_each_glob_of_the_triggers_decides_for_some_case():
    cases = [golden.id for golden in load_corpus()]
    for name, globs in listed_cases().items():
        members = [case for case in cases if trigger_of(case) == Trigger[name.upper()]]
        assert [glob for glob in globs if not any(matches(case, [glob]) for case in members)] == []
