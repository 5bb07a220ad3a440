"""One bug has one id, wherever it shows and whatever else is wrong."""

import json

import pytest
from msgspec.structs import replace

from nyro_conformance.judge.alterations import with_text_alteration, with_value_alteration
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.complaints import with_complaint
from nyro_conformance.judge.consequences import is_consequence, with_shared_causes
from nyro_conformance.judge.evidence import cause_id, present
from nyro_conformance.judge.request.schema_spelling import last_keyword
from nyro_conformance.judge.verdict import judge
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.test_meaning import GONE, edited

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
def test_a_wrong_stop_reason_has_one_id_whatever_the_upstream_called_it(route):
    found = causes("stops/max-tokens", route, reply={"stop_reason": "end_turn"})
    assert found == {"response.stop-reason.changed:token-limit-as-stop"}


@pytest.mark.parametrize(
    ("route", "reader"), [("ac", ""), ("aa", ""), ("ar", ".from-openai-responses"), ("ag", ".from-gemini")]
)
def test_a_stop_reason_that_has_to_be_inferred_is_put_down_to_its_reader(route, reader):
    found = causes("tools/one-call", route, reply={"stop_reason": "end_turn"})
    assert found == {f"response.stop-reason.changed:tool-call-as-stop{reader}"}


@pytest.mark.parametrize("route", ["cr", "gr"])
def test_a_format_in_the_wrong_place_is_put_down_to_its_writer(route):
    misplaced = causes("formats/json-mode", route, request={"text": {"type": "json_object"}})
    assert misplaced == {"request.format.lost:misplaced.to-openai-responses"}
    assert causes("formats/json-mode", route, request={"text": GONE}) == {"request.format.lost"}


def test_a_spelling_that_is_not_read_is_one_bug_and_not_one_for_each_setting():
    case, top_p = "spellings/gemini-snake-case", {"top_p": GONE}
    assert causes(case, "ga", request=top_p) == {"request.setting.lost:top_p"}
    unread = top_p | {"stop_sequences": GONE, "max_tokens": 4096}
    assert causes(case, "ga", request=unread) == {"request.setting.lost:snake-case"}


def test_a_tool_of_another_kind_is_a_bug_of_its_own_only_while_functions_arrive():
    tools = json.loads(exchange_of(check_of("tools/custom", "rc")).calls[-1].request.body)["tools"]
    functions = [tool for tool in tools if tool["type"] == "function"]
    assert causes("tools/custom", "rc", request={"tools": functions}) >= {"request.tool.lost:other-kind"}
    assert "request.tool.lost:other-kind" not in causes("tools/custom", "rc", request={"tools": GONE})


def test_the_words_of_a_refusal_are_a_bug_of_their_own_where_the_upstream_keeps_them_apart():
    assert "response.text.lost:refusal" in causes("stops/refusal-text", "ac", reply={"content": []})
    assert "response.text.lost" in causes("text/hello", "ac", reply={"content": []})


def test_a_missing_count_that_is_also_a_required_member_is_one_bug():
    assert causes("text/hello", "ac", reply={"usage": {}}) == {"response.usage.lost"}


def streamed_findings(case, route, old, new):
    check = check_of(case, route, "stream")
    exchange = exchange_of(check)
    assert old in exchange.reply.body
    return judge(
        check, replace(exchange, reply=replace(exchange.reply, body=exchange.reply.body.replace(old, new)))
    ).findings


@pytest.mark.parametrize(("count", "subject"), [(b"46", "summed"), (b"45", "input_tokens")])
def test_running_totals_that_are_added_up_are_a_bug_of_their_own(count, subject):
    found = streamed_findings("text/hello", "cg", b'"prompt_tokens":23', b'"prompt_tokens":' + count)
    assert [finding.cause for finding in found] == [f"response.usage.changed:{subject}"]


def test_a_fault_of_an_event_does_not_follow_from_a_wrong_value_in_it():
    rules = rules_by_id()
    count = rules["response.usage.changed"]("Wrong.", received_at="/4/usageMetadata")
    event = rules["stream.gemini.empty-chunk"]("Empty.", received_at="/4")
    assert not any(map(is_consequence, with_shared_causes([present(count), present(event)])))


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


def test_a_fault_of_the_request_is_no_consequence_of_one_in_the_response():
    check = check_of("text/hello", "ca")
    exchange = exchange_of(check)
    call = exchange.calls[-1]
    call = replace(call, request=replace(call.request, body=edited(call.request.body, {"max_tokens": GONE})))
    reply = replace(exchange.reply, body=edited(exchange.reply.body, {"usage": GONE}))
    causes = {finding.cause for finding in judge(check, replace(exchange, calls=[call], reply=reply)).findings}
    assert causes == {"api.anthropic.required-member:max_tokens", "response.usage.lost"}
