"""A finding on a request quotes the two requests, and says which event took place."""

import pytest

from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.request.leg import UNREADABLE, judge_request
from nyro_conformance.judge.verdict import judge
from nyro_conformance.pointers import nodes, same_json
from nyro_conformance.rules import ABSENT, MEANING
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.mutants import mutants
from tests.conformance.judge.test_meaning import GONE, edited

PARAMETERS = "tools/0/function/parameters"


def stands_in(request, value, pointer):
    if value is ABSENT:
        return True
    if pointer is None:
        return value in request.headers.values()
    written = dict(nodes(parsed(request.body)))[pointer]
    return same_json(value, written) or (type(value) is type(written) is str and value in written)


@pytest.mark.parametrize(
    ("case", "routes"),
    [
        ("history/parallel-results", "cg ra gr"),
        ("history/custom-call", "rr"),
        ("schemas/gemini-schema-type", "gc"),
        ("schemas/references", "ca"),
        ("settings/all-controls", "cg"),
        ("formats/loose-schema", "cr"),
        ("media/jpeg-before-text", "cg ac"),
        ("media/search-results", "aa"),
        ("text/speaker-names", "cc"),
        ("reasoning/anthropic-history", "aa"),
        ("reasoning/effort-high", "ra"),
        ("cache/lifetimes", "aa"),
    ],
)
def test_the_quoted_values_stand_at_their_pointers_and_differ(case, routes):
    for route in routes.split():
        check = check_of(case, route)
        quoted = 0
        for mutant in mutants(exchange := exchange_of(check)):
            if mutant.leg != "request":
                continue
            sent, received = exchange.request, mutant.make().calls[-1].request
            for found in judge_request(check.golden.case.request, sent, received, Leg(*check.route)):
                where = f"{route} {mutant}: {found.message}"
                assert stands_in(sent, found.sent, found.sent_at), where
                assert stands_in(received, found.received, found.received_at), where
                if found.rule != UNREADABLE:
                    assert not same_json(found.sent, found.received), where
                    quoted += 1
        assert quoted


def findings_on(case, route, edits):
    exchange = exchange_of(check := check_of(case, route))
    request = exchange.calls[0].request
    request.body = edited(request.body, edits)
    return judge(check, exchange).findings


def only_finding(case, route, edits):
    (finding,) = findings_on(case, route, edits)
    return finding


def test_a_data_url_that_is_passed_on_as_base64_is_not_called_other_bytes():
    edits = {"contents/0/parts/1/inlineData/data": lambda data: f"data:application/pdf;base64,{data}"}
    finding = findings_on("media/pdf", "cg", edits)[0]
    assert "a whole data URL" in finding.message
    assert finding.received_at == "/contents/0/parts/1/inlineData"


def test_a_data_url_that_is_passed_on_as_a_link_is_not_called_other_bytes():
    edits = {"messages/0/content/1/source": lambda old: {"type": "url", "url": f"data:image/png;base64,{old['data']}"}}
    assert {one.cause for one in findings_on("media/png", "ca", edits)} == {"request.media.changed:data-url"}


def test_a_count_in_quotes_is_shown_in_quotes():
    finding = only_finding("schemas/gemini-schema-type", "gc", {f"{PARAMETERS}/properties/pets/maxItems": 4})
    assert (finding.sent, finding.received) == ('"3"', "4")


def test_a_constant_is_not_called_an_enum():
    finding = only_finding("schemas/beyond-gemini", "ac", {f"{PARAMETERS}/properties/kind/const": "other"})
    assert "enum" not in f"{finding.message} {finding.sent} {finding.received}"
    assert '"const":"other"' in finding.received


def test_arguments_are_shown_as_each_protocol_writes_them():
    finding = only_finding("history/parallel-results", "ac", {"messages/1/tool_calls/0/function/arguments": "{}"})
    assert (finding.sent, finding.received) == ('{"city":"Quito"}', '"{}"')


@pytest.mark.parametrize(
    ("case", "route", "edits", "words"),
    [
        ("text/speaker-names", "cc", {"messages/0/name": GONE}, "speaker was dropped"),
        ("text/speaker-names", "cc", {"messages/0/name": "eve"}, "speaker was changed"),
        ("text/hello", "cc", {"messages": lambda turns: turns * 2}, "was copied"),
        ("history/parallel-results", "cc", {"messages/2/content": '"17 degrees"'}, "JSON-encoded once more"),
        (
            "history/custom-call",
            "rr",
            {
                "tools/0": {"type": "function", "name": "apply_patch", "parameters": {}, "strict": False},
                "input/1/type": "function_call",
                "input/1/arguments": '{"input": "*** Update: a.txt\\n-teh\\n+the\\n"}',
                "input/1/input": GONE,
                "input/2/type": "function_call_output",
            },
            "was custom, and is now function",
        ),
    ],
)
def test_one_fault_has_one_finding_that_names_it(case, route, edits, words):
    assert words in only_finding(case, route, edits).message


def test_each_rule_on_a_request_has_a_source_outside_this_project():
    rules = [rule for rule in rules_by_id().values() if rule.id.startswith(("request.", "replay."))]
    assert rules
    assert [rule.id for rule in rules if rule.source == MEANING] == []


def test_a_lost_detail_of_a_block_is_quoted_and_not_the_block():
    finding = only_finding("media/pdf-and-image", "aa", {"messages/0/content/0/title": GONE})
    assert (finding.sent, finding.sent_at) == ('"invoice.pdf"', "/messages/0/content/0/title")


def test_an_added_tool_of_the_vendor_is_quoted_without_the_others():
    finding = only_finding("tools/one-call", "cg", {"tools": lambda tools: [*tools, {"googleSearch": {}}]})
    assert (finding.received, finding.received_at) == ('{"googleSearch":{}}', "/tools/1")


def test_a_tool_choice_in_another_protocols_form_is_not_called_free():
    choice = {"type": "function", "function": {"name": "get_time"}}
    finding = findings_on("choice/named", "ar", {"tool_choice": choice})[0]
    assert finding.message.endswith("must call 'get_time', and the upstream has another form for that.")


def test_a_pointer_in_a_message_is_spelt_as_on_the_wire():
    tools = [{"function_declarations": [{"name": "3d"}]}]
    findings = findings_on("text/hello", "cg", {"tools": tools})
    (message,) = (finding.message for finding in findings if finding.rule == "api.gemini.name")
    assert "at /tools/0/function_declarations/0 " in message


def test_a_leaked_signature_is_quoted_with_its_padding():
    exchange = exchange_of(check := check_of("agents/claude-code-edit", "ag"))
    signature = parsed(exchange.request.body)["messages"][1]["content"][0]["signature"]
    request = exchange.calls[0].request
    request.body = edited(request.body, {"contents/1/parts/0/thoughtSignature": signature})
    (leaked,) = (one for one in judge(check, exchange).findings if one.rule == "request.signature.leaked")
    assert signature.endswith("=")
    assert signature in leaked.received


def test_code_that_the_vendor_ran_is_listed_as_lost_if_nothing_stands_for_it():
    exchange = exchange_of(check := check_of("hosted/gemini-history", "gc"))
    request = exchange.calls[0].request
    request.body = edited(request.body, {"messages/1/content": "The sum is small."})
    verdict = judge(check, exchange)
    assert not verdict.findings
    assert "A block of code for the vendor to run did not arrive." in verdict.losses


def test_an_added_empty_turn_is_quoted_without_the_others():
    finding = only_finding("text/hello", "gc", {"messages": lambda turns: [*turns, {"role": "user", "content": ""}]})
    assert (finding.received, finding.received_at) == ('{"role":"user","content":""}', "/messages/1")


def test_a_tool_that_had_no_parameters_has_not_lost_them():
    finding = only_finding("tools/empty-arguments", "gc", {f"{PARAMETERS}/additionalProperties": False})
    assert "additionalProperties" in finding.title
