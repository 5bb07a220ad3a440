"""Format 2 of the known-failures file, and the way there from format 1."""

import tomllib

import pytest
from msgspec.structs import replace

from nyro_conformance.exceptions import SetupError
from nyro_conformance.known import Known
from nyro_conformance.results import Outcome, Result
from nyro_conformance.routes import FORMAT_1_PROTOCOLS
from nyro_conformance.rules import SHOULD
from tests.conformance.cli.test_known_failures import CHANGED, LOST, ROUTE, entry, result

FIRST, SECOND = f"{LOST}:first", f"{LOST}:second"
OTHER = "gemini:gemini"
TO_GEMINI = [f"{client}:gemini" for client in FORMAT_1_PROTOCOLS]
HEAD = 'format = 2\nroutes = ["*"]\n\n'
GENERATED = "Not mended yet. The rule: Words that an earlier release had for it."


def by_cause(cause=FIRST, route=ROUTE):
    return f'[[known]]\ncause = "{cause}"\nroute = "{route}"\n'


def updated(text, *results, left_out=()):
    return Known(text).updated(results, left_out, strict=False).text


def entries(text):
    return tomllib.loads(text).get("known", [])


@pytest.mark.parametrize(
    ("seen", "outcome"),
    [
        (result("a/new-case", FIRST, mode="stream"), Outcome.KNOWN),
        (result("a/x", SECOND), Outcome.FAIL),
        (result("a/x", LOST), Outcome.FAIL),
        (result("a/x", FIRST, route=OTHER), Outcome.FAIL),
    ],
)
def test_an_entry_excuses_its_cause_on_its_routes_in_any_case(seen, outcome):
    known = Known(updated("", result("a/x", FIRST), result("a/x", route=OTHER)))
    assert known.excuse(seen, strict=False).outcome == outcome


def test_a_finding_that_follows_from_a_known_cause_is_known_too():
    seen = result("a/x", FIRST, FIRST)
    seen.findings[1] = replace(seen.findings[1], rule=CHANGED)
    assert Known(by_cause()).excuse(seen, strict=False).outcome == Outcome.KNOWN


def test_the_title_stands_for_a_reason_that_is_left_out():
    assert Known(by_cause(FIRST.upper())).excuse(result("a/x", FIRST), strict=False).findings[0].known == "Its title"


def test_an_update_writes_a_few_lines_for_each_cause_that_fails():
    results = [result(case, FIRST, route=route) for case in ("a/x", "a/y") for route in TO_GEMINI]
    assert updated(HEAD, *results, result("a/z", CHANGED, level=SHOULD)) == HEAD + by_cause(route="*:gemini")


def test_causes_of_one_family_on_the_same_routes_share_an_entry():
    results = [result("a/x", FIRST, CHANGED, "response.text.lost"), result("a/x", SECOND, route=OTHER)]
    text = updated(HEAD, *results)
    assert [one["cause"] for one in entries(text)] == [[CHANGED, FIRST], SECOND, "response.text.lost"]
    assert {Known(text).excuse(one, strict=False).outcome for one in results} == {Outcome.KNOWN}
    assert updated(text, *results) == text


def test_each_cause_of_a_shared_entry_is_mended_and_spreads_alone():
    text = HEAD + f'[[known]]\ncause = [ "{FIRST}", "{CHANGED}" ]  # Soon.\nreason = "Hard."\nroute = "{ROUTE}"\n'
    assert updated(text, result("a/x", FIRST, CHANGED)) == text
    assert [one.cause for one in Known(text).stale([result("a/x", FIRST)])] == [CHANGED]
    assert entries(updated(text, result("a/x", FIRST))) == [{"cause": FIRST, "reason": "Hard.", "route": ROUTE}]
    spread = updated(text, result("a/x", FIRST, CHANGED), result("a/x", FIRST, route=OTHER))
    assert [(one["cause"], one["reason"], one["route"]) for one in entries(spread)] == [
        (FIRST, "Hard.", [ROUTE, OTHER]),
        (CHANGED, "Hard.", ROUTE),
    ]
    assert spread.count("# Soon.") == 2


def test_a_cause_is_stale_only_if_every_check_of_its_route_ran_without_it():
    known, clean = Known(by_cause()), [result("a/x", SECOND)]
    assert [one.cause for one in known.stale(clean)] == [FIRST]
    assert [one.cause for one in known.stale(clean, [("a/x", OTHER, "json")])] == [FIRST]
    assert known.stale(clean, [("a/y", ROUTE, "json")]) == []
    assert known.stale([*clean, Result("a/y", ROUTE, "json", Outcome.ERROR, [])]) == []
    assert known.stale([Result("a/y", ROUTE, "json", Outcome.UNSUPPORTED, [])]) == []


def test_a_cause_that_only_a_narrowed_run_has_seen_is_stale_once_its_cases_pass():
    x, y = (("a/x", ROUTE, "json"), ("a/y", ROUTE, "json"))
    known = Known(updated("", result("a/x", FIRST), left_out=[y]))
    assert [one.cause for one in known.stale([result("a/x")], [y])] == [FIRST]
    assert known.stale([result("a/y")], [x]) == known.stale([result("a/x"), result("a/y", FIRST)]) == []
    assert entries(updated(known.text, result("a/y", FIRST), left_out=[x]))[0]["seen_in"] == ["a/x", "a/y"]
    assert entries(updated(known.text, result("a/x", FIRST), result("a/y"))) == [{"cause": FIRST, "route": ROUTE}]


def test_an_update_moves_the_routes_of_a_cause_and_keeps_what_a_person_wrote():
    text = HEAD + "# Above.\n" + by_cause(route="*:gemini") + 'reason = "Ticket #7."  # Beside.\n'
    results = [result("a/x", FIRST), result("a/x", route=OTHER), result("a/x", FIRST, route="gemini:anthropic")]
    text = updated(text, *results, left_out=[("a/x", "openai-chat:gemini", "json")])
    routes = ["openai-chat:gemini", ROUTE, "gemini:anthropic"]
    assert entries(text) == [{"cause": FIRST, "reason": "Ticket #7.", "route": routes}]
    assert "# Above.\n# Beside.\n[[known]]" in text


def test_an_entry_that_still_holds_is_left_as_it_was_written():
    kept = f"# Waiting.\n[[known]]\ncause='{FIRST}'\nreason = '''\n[[known]]\n'''\n"
    text = HEAD + "# Gone soon.\n" + by_cause(SECOND) + "\n" + kept
    assert updated(text, result("a/x", FIRST), result("a/x", route=OTHER)) == HEAD + kept


def test_an_old_file_is_migrated_with_its_reasons_and_comments():
    old = "# Ours.\nformat = 1\n\n# About hello.\n" + entry(case="text/hello") + entry(case="text/b", reason=GENERATED)
    old += entry(CHANGED, reason=f"{GENERATED} See ticket 9.")
    results = [result("text/hello", FIRST, CHANGED), result("text/b", FIRST, SECOND, route=OTHER)]
    text = updated(old, *results)
    assert entries(text) == [
        {"cause": CHANGED, "reason": "See ticket 9.", "route": ROUTE},
        {"cause": FIRST, "reason": "Ticket 7.", "route": [ROUTE, OTHER]},
        {"cause": SECOND, "route": OTHER},
    ]
    assert text.startswith("# Ours.\nformat = 2\n")
    assert f'# About hello.\n[[known]]\ncause = "{FIRST}"' in text
    assert updated(text, *results) == text


def test_a_partial_run_migrates_only_what_it_checked():
    old = f'# Why.\n[[known]]\nrule = "{LOST}"\nreason = "Soon."\ncase = ["a/x", "a/y"]\nroute = "{ROUTE}"\n'
    text = updated(old, result("a/x", FIRST), left_out=[("a/y", ROUTE, "json")])
    assert entries(text) == [
        {"rule": LOST, "reason": "Soon.", "case": "a/y", "route": ROUTE},
        {"cause": FIRST, "reason": "Soon.", "route": ROUTE, "seen_in": "a/x"},
    ]
    text = updated(text, result("a/x", FIRST), result("a/y", SECOND))
    assert entries(text) == [{"cause": [FIRST, SECOND], "reason": "Soon.", "route": ROUTE}]
    assert text.count("# Why.") == 1


def test_inline_tables_are_migrated_too():
    old = f'# Ours.\nknown = [{{rule = "{LOST}", reason = "Soon."}}]\n'
    text = updated(old, result("a/x", FIRST))
    assert (entries(text), "# Ours." in text) == ([{"cause": FIRST, "reason": "Soon.", "route": ROUTE}], True)


def test_a_report_without_causes_neither_deletes_an_entry_nor_writes_a_guessed_id():
    seen = result("a/[x]", LOST, CHANGED)
    seen.findings = [replace(one, cause=f"{one.rule}:about.any") for one in seen.findings]
    assert entries(updated(HEAD + by_cause(), seen)) == [
        {"cause": FIRST, "route": ROUTE},
        {"rule": CHANGED, "case": "a/[[]x]", "route": ROUTE, "mode": "json"},
    ]


def test_an_update_adds_to_the_routes_that_worked():
    text = updated("routes = [  # [by hand]\n  'gemini:*',\n]\n", result("a/x"), result("a/x", route=OTHER))
    assert text == f'# [by hand]\nroutes = ["gemini:*", "{ROUTE}"]\nformat = 2\n'


@pytest.mark.parametrize("text", ['[[known]]\nroute = "*"', by_cause() + f'rule = "{LOST}"'])
def test_an_entry_names_a_cause_or_a_rule(text):
    with pytest.raises(SetupError, match="either `cause` or `rule`"):
        Known(text)
