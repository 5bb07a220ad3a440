"""One bug has one id, wherever it shows and whatever else is wrong."""

import pytest
from msgspec.structs import replace

from nyro_conformance.judge.alterations import with_text_alteration, with_value_alteration
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.complaints import with_complaint
from nyro_conformance.judge.consequences import is_consequence
from nyro_conformance.judge.evidence import cause_id
from nyro_conformance.judge.request.schema_spelling import last_keyword
from nyro_conformance.judge.verdict import judge
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.test_meaning import edited

VIOLATION = rules_by_id()["request.text.changed"]("It changed.")


def findings(case, route, request=None, reply=None):
    check = check_of(case, route)
    exchange = exchange_of(check)
    call = exchange.calls[-1]
    call = replace(call, request=replace(call.request, body=edited(call.request.body, request or {})))
    answer = replace(exchange.reply, body=edited(exchange.reply.body, reply or {}))
    return judge(check, replace(exchange, calls=[call], reply=answer)).findings


def causes(*arguments, **edits):
    return {finding.cause for finding in findings(*arguments, **edits)}


def test_two_faults_under_one_rule_keep_the_ids_that_each_has_alone():
    case, one, other = "settings/temperature-and-top-p", {"temperature": None}, {"top_p": None}
    assert causes(case, "ac", request=one) == {"request.setting.lost:temperature"}
    assert causes(case, "ac", request=other) == {"request.setting.lost:top_p"}
    assert causes(case, "ac", request=one | other) == {"request.setting.lost:temperature", "request.setting.lost:top_p"}


@pytest.mark.parametrize("route", ["ac", "ar", "aa", "ag"])
@pytest.mark.parametrize(
    ("case", "subject"), [("tools/one-call", "tool-call-as-stop"), ("stops/max-tokens", "token-limit-as-stop")]
)
def test_a_wrong_stop_reason_has_one_id_whatever_the_upstream_called_it(route, case, subject):
    assert causes(case, route, reply={"stop_reason": "end_turn"}) == {f"response.stop-reason.changed:{subject}"}


def test_a_value_that_is_both_invented_and_invalid_is_one_bug():
    invented, invalid = findings("text/hello", "ca", request={"top_k": -1})
    assert (invalid.rule, invalid.cause) == ("api.anthropic.range", "request.setting.invented:top_k")
    assert (is_consequence(invented), is_consequence(invalid)) == (False, True)


def test_a_fault_elsewhere_in_the_check_keeps_its_own_cause():
    both = causes("tools/one-call", "ac", request={"temperature": 0.3}, reply={"stop_reason": "end_turn"})
    assert both == {"request.setting.invented:temperature", "response.stop-reason.changed:tool-call-as-stop"}


@pytest.mark.parametrize(
    ("sent", "received", "subject"),
    [
        (" a\r\nb", "a\nb", "whitespace"),
        ("Bodø 🙂", "BodÃ\xb8 ??", "characters"),
        ("Bodø", "Bod\\u00f8", "characters"),
        ("true", "True", "letter-case"),
        ('<a href="x">', "&lt;a href=&quot;x&quot;&gt;", "escaping"),
        ("one two", "one", "shortened"),
        ("one", "one two", "lengthened"),
    ],
)
def test_the_way_in_which_a_text_changed_is_its_subject(sent, received, subject):
    assert with_text_alteration(VIOLATION, sent, received).subject.name == subject


@pytest.mark.parametrize(
    ("sent", "received", "subject"),
    [
        ({"a": 0, "b": 1}, {}, "members-lost"),
        ({"a": 0, "b": 1}, {"b": 1}, "empty-values-lost"),
        ({"a": 2**60 + 1}, {"a": float(2**60)}, "numbers"),
        ({"a": [1]}, {"a": ["1"]}, "types"),
        ({"a": " x"}, {"a": "x"}, "whitespace"),
        ({"a": 1}, '{"a": 1}{"a": 1}', "not-json"),
    ],
)
def test_the_way_in_which_arguments_changed_is_their_subject(sent, received, subject):
    assert with_value_alteration(VIOLATION, sent, received).subject.name == subject


def test_a_refusal_is_named_by_its_words_and_not_by_its_details():
    def subject(message):
        return with_complaint(VIOLATION, {"error": {"message": message}}).subject.name

    assert (
        subject("Tool 'get_time' at /tools/0 is not supported, request req_12ab") == "Tool at is not supported request"
    )
    assert subject("Tool 'find' at /tools/7 is not supported, request req_99zz") == "Tool at is not supported request"


@pytest.mark.parametrize(
    ("pointer", "keyword"),
    [("/properties/enum/items/minimum", "minimum"), ("/properties/type", "properties"), ("/default/items", "default")],
)
def test_a_property_or_a_value_is_not_taken_for_a_keyword(pointer, keyword):
    assert last_keyword(pointer) == keyword


def test_an_id_is_safe_in_a_shell_whatever_a_gateway_sent():
    assert cause_id("request.field.leaked", "$(rm x) `y`\n\x1b[2J") == "request.field.leaked:rm-x-y-2J"
