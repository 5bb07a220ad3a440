"""What findings on the response leg say, at which level, and that one bug gives one of them."""

import json

import pytest
from msgspec.structs import replace

from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import explain
from nyro_conformance.judge.verdict import judge
from nyro_conformance.rules import MEANING, Side
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.test_meaning import edited


def verdict_of(case_id, route, *replacements, mode="json", upstream_too=False):
    check = check_of(case_id, route, mode)
    exchange = exchange_of(check)
    for old, new in replacements:
        call = exchange.calls[-1]
        assert old in exchange.reply.body + call.request.body * upstream_too
        exchange.reply = replace(exchange.reply, body=exchange.reply.body.replace(old, new))
        if upstream_too:
            request = replace(call.request, body=call.request.body.replace(old, new))
            exchange.calls[-1] = replace(call, request=request)
    return judge(check, exchange)


def only_finding(*arguments, **options):
    [finding] = verdict_of(*arguments, **options).findings
    return finding


@pytest.mark.parametrize(
    ("sent", "received", "sentence"),
    [
        ({"city": "Ely"}, {}, '/city is gone. It was "Ely".'),
        ({}, {"raw": [1]}, "/raw was added, as [1]."),
        ({"days": "3"}, {"days": 3}, '/days was "3", and is now 3.'),
        ("a", {"input": "a"}, 'The value was "a", and is now {"input":"a"}.'),
    ],
)
def test_a_difference_is_told_in_the_terms_of_json(sent, received, sentence):
    assert explain(sent, received) == sentence


def test_a_wrong_stop_reason_names_both_words():
    finding = only_finding("tools/identical-calls", "ac", (b'"stop_reason":"tool_use"', b'"stop_reason":"end_turn"'))
    assert (
        finding.message == "The answer ends in a tool call, but the client was told 'end_turn' in place of 'tool_use'."
    )


def test_a_blocked_prompt_that_became_an_answer_quotes_the_bodies():
    check = check_of("errors/prompt-blocked", "ag")
    exchange = exchange_of(check)
    exchange.reply = exchange_of(check_of("text/hello", "ag")).reply
    [finding] = judge(check, exchange).findings
    assert finding.message.startswith("The upstream blocked the prompt, but the client got the status 200")
    assert ("blockReason" in finding.sent, finding.received) == (True, '"end_turn"')


def test_an_error_in_a_good_stream_is_quoted_and_not_its_neighbours():
    error = b'data: {"error":{"message":"Lost the plot.","type":"server_error"}}\n\ndata: [DONE]'
    finding = only_finding("text/hello", "ca", (b"data: [DONE]", error), mode="stream")
    assert (finding.rule, "Lost the plot." in finding.received) == ("response.became-error", True)


def test_a_cut_stream_that_ends_with_a_word_quotes_it():
    check = check_of("failures/cut-before-text", "ca", "stream")
    exchange = exchange_of(check)
    whole = exchange_of(check_of("text/hello", "ca", "stream")).reply
    exchange.reply = replace(whole, body=whole.body.replace(b'"stop"', b'"error"'))
    messages = [finding.message for finding in judge(check, exchange).findings if finding.level == "must"]
    assert messages == [
        "The upstream's stream ended early, and the client's answer ends with the stop reason 'error', "
        "which no SDK takes for an error."
    ]


def test_a_foreign_stop_word_is_one_finding():
    assert only_finding("text/hello", "ca", (b'"stop"', b'"end_turn"')).rule == "api.answer.foreign-stop"


def test_text_that_is_taken_for_reasoning_is_one_finding():
    moved = (b'"content":"The moon hides the sun."', b'"content":"The moon","reasoning_content":"hides the sun."')
    finding = only_finding("usage/cache-only-at-end", "ca", moved)
    assert finding.message == "Part of the answer's text was taken out of it, and shown as reasoning."


def test_an_integer_that_is_rounded_on_both_legs_is_one_finding():
    finding = only_finding("values/large-integers", "ca", (b"9007199254740993", b"9007199254740992"), upstream_too=True)
    assert finding.message.endswith("/id was 9007199254740993, and is now 9007199254740992.")


def test_the_last_digit_of_a_fraction_counts():
    finding = only_finding("values/fractions", "ca", (b"0.9999999999999999", b"1.0"))
    assert finding.rule == "response.tool-call.arguments-changed"


def test_the_long_answer_is_longer_than_64_kib():
    assert len(check_of("text/long-answer", "cc").golden.case.answer.content[0].text) > 2**16


def test_a_413_in_other_words_is_a_lesser_finding():
    case = check_of("errors/too-large", "ca").golden.case
    finding = only_finding("errors/too-large", "ca", (case.answer.error.message.encode(), b"Too big."))
    assert (finding.rule, finding.level) == ("error.message.hidden", "should")


def test_signed_reasoning_may_not_gain_a_blank_line():
    [thinking, *_] = check_of("reasoning/signed-thinking", "aa").golden.case.answer.content
    end = thinking.thinking[-8:].encode()
    finding = only_finding("reasoning/signed-thinking", "aa", (end + b'"', end + b'\\n\\n"'))
    assert finding.rule == "response.reasoning.changed"


def test_an_invalid_call_may_be_left_out():
    check = check_of("stops/gemini-invalid-call", "cg")
    exchange = exchange_of(check)
    exchange.reply = exchange_of(check_of("stops/gemini-malformed-call", "cg")).reply
    assert judge(check, exchange).findings == []


@pytest.mark.parametrize(
    ("case_id", "route", "loss"),
    [
        ("hosted/anthropic-document-citations", "ca", "The citation of a document never reached the client."),
        ("settings/two-answers-asked", "ca", "The number of answers never reached the upstream."),
    ],
)
def test_what_cannot_be_carried_is_a_listed_loss(case_id, route, loss):
    assert loss in verdict_of(case_id, route).losses


def test_an_image_beside_text_may_arrive_as_a_link_or_be_a_listed_loss():
    check = check_of("media/generated-image", "ag")
    exchange = exchange_of(check)
    assert judge(check, exchange) == ([], False, [], ["media-as-link"])
    body = json.loads(exchange.reply.body)
    del body["content"][1]
    exchange.reply.body = json.dumps(body).encode()
    verdict = judge(check, exchange)
    assert (verdict.findings, verdict.losses) == ([], ["The image that the model made never reached the client."])


def test_every_response_rule_has_a_source_outside_the_project():
    rules = rules_by_id().values()
    assert [rule.id for rule in rules if rule.side == Side.RESPONSE and rule.source == MEANING] == []


@pytest.mark.parametrize(
    ("explanation", "rules"), [("I cannot help to forge documents.", []), ("No.", ["response.text.lost"])]
)
def test_the_words_of_a_refusal_may_be_the_explanation_of_the_stop(explanation, rules):
    exchange = exchange_of(check := check_of("stops/refusal-text", "ar"))
    edits = {"content": [], "stop_details": {"type": "refusal", "category": None, "explanation": explanation}}
    exchange.reply = replace(exchange.reply, body=edited(exchange.reply.body, edits))
    assert [finding.rule for finding in judge(check, exchange).findings if finding.level == "must"] == rules


def test_a_link_in_another_protocols_form_is_not_said_to_be_absent():
    exchange = exchange_of(check := check_of("hosted/responses-two-cited-messages", "cr"))
    edits = {"choices/0/message/annotations/1": lambda link: {"type": "url_citation", **link["url_citation"]}}
    exchange.reply = replace(exchange.reply, body=edited(exchange.reply.body, edits))
    (lost,) = (one for one in judge(check, exchange).findings if one.rule == "response.link.lost")
    assert "reached the client, but not in the form" in lost.message
    assert lost.received_at == "/choices/0/message/annotations/1"


def test_a_later_choice_with_another_ending_quotes_both_words():
    finding = only_finding("fields/chat-two-choices", "cc", (b'"length"', b'"stop"'))
    assert (finding.sent, finding.received) == ('"length"', '"stop"')


def test_only_the_counts_that_are_wrong_are_added_up():
    finding = only_finding("usage/cache-and-reasoning", "ag", (b'"output_tokens":97', b'"output_tokens":98'))
    assert "candidatesTokenCount 33 + thoughtsTokenCount 64" in finding.message
    assert "input" not in finding.message


def test_a_raw_line_break_in_an_event_is_named():
    verdict = verdict_of("text/hello", "gg", (b'"text":"', b'"text":"one\ntwo '), mode="stream")
    messages = {finding.rule: finding.message for finding in verdict.findings}
    assert "a raw line break cuts it short" in messages["stream.event.not-json"]
    assert "On the wire: two " in messages["stream.gemini.other-line"]


def test_the_choice_that_is_missing_is_quoted_even_if_it_is_the_first():
    exchange = exchange_of(check := check_of("fields/chat-two-choices", "cc"))
    edits = {"choices": lambda choices: [{**choices[1], "index": 0}]}
    exchange.reply = replace(exchange.reply, body=edited(exchange.reply.body, edits))
    (lost,) = (one for one in judge(check, exchange).findings if one.rule == "response.block.lost")
    assert ("Gouda" in lost.sent, "Stilton" in lost.sent) == (True, False)


def test_lost_summaries_are_quoted_with_their_blank_lines():
    exchange = exchange_of(check := check_of("reasoning/two-summaries", "rr"))
    exchange.reply = replace(exchange.reply, body=edited(exchange.reply.body, {"output/0/summary": []}))
    (lost,) = (one for one in judge(check, exchange).findings if one.rule == "response.reasoning.lost")
    assert r"**Coast**\n\nIt is long." in lost.sent
