import pytest

from nyro_conformance.reports.ranking import Severity, Standing, sightings
from nyro_conformance.reports.wording import fold_routes
from nyro_conformance.routes import all_routes, matches
from nyro_conformance.rules import SHOULD
from nyro_ir.protocol import protocols
from tests.conformance.reports.sample import check, turn


@pytest.mark.parametrize(
    ("rule", "severity"),
    [
        ("request.tool-result.lost", Severity.SILENT),
        ("response.tool-call.arguments-changed", Severity.SILENT),
        ("response.reasoning.leaked", Severity.SILENT),
        ("error.stream.cut-hidden", Severity.SILENT),
        ("error.became-success", Severity.SILENT),
        ("request.field.leaked", Severity.LOUD),
        ("error.kind.changed", Severity.LOUD),
        ("stream.chat.call-repeated", Severity.LOUD),
        ("unheard-of", Severity.LOUD),
    ],
)
def test_a_rule_is_ranked_by_what_it_does_to_the_client(rule, severity):
    assert sightings(check("a/x", rule))[0].severity == severity


@pytest.mark.parametrize(("status", "failure"), [(400, None), (200, "aborted")])
def test_a_fault_is_not_silent_if_the_client_got_an_error(status, failure):
    result = check("a/x", "request.text.lost")
    result.messages = turn({}, {}, {}, {}, status=status)
    result.messages[-1].failure = failure
    assert sightings(result)[0].severity == Severity.LOUD


@pytest.mark.parametrize(("outcome", "standing"), [("pass", Standing.WARN), ("fail", Standing.FAIL)])
def test_a_lesser_finding_fails_only_where_it_failed_its_check(outcome, standing):
    assert sightings(check("a/x", "r.lost", level=SHOULD, outcome=outcome))[0].standing == standing


@pytest.mark.parametrize("bits", [0x1111, 0x000F, 0x111F, 0x8421, 0x7777, 0x0FF3])
def test_folded_routes_select_exactly_the_routes_given(bits):
    routes = [str(route) for index, route in enumerate(all_routes()) if bits >> index & 1]
    globs = fold_routes(routes, protocols()).split(", ")
    assert [str(route) for route in all_routes() if matches(str(route), globs)] == routes


def test_nearly_all_routes_are_named_by_those_left_out():
    assert fold_routes(map(str, all_routes())) == "all"
    assert fold_routes(map(str, all_routes()[:-1])) == f"all but {all_routes()[-1]}"
    assert fold_routes(str(one) for one in all_routes() if not one.is_native) == "all but those within one protocol"
