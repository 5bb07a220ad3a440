"""A finding names what is on the wire, and a check that passes names what it lost."""

import copy
import dataclasses
import json

import pytest
from msgspec.structs import replace

from nyro_conformance.exchange import Failure
from nyro_conformance.judge.verdict import judge
from nyro_conformance.reference.translation import translate
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.test_meaning import GONE, edited
from tests.conformance.judge.test_plain_findings import with_reply, with_request


def verdict_of_request(check, edits):
    exchange = exchange_of(check)
    call = exchange.calls[-1]
    request = replace(call.request, body=edited(call.request.body, edits))
    return judge(check, replace(exchange, calls=[replace(call, request=request)]))


def with_answer(check, edits):
    return with_reply(check, lambda body: edited(body, edits))


def test_an_error_in_a_200_is_not_called_untold():
    findings = with_reply(check_of("errors/prompt-blocked", "cg"), lambda _: b'{"error":{"message":"No."}}', status=200)
    assert findings["error.became-success"].endswith("only the body tells of the error.")


def test_an_error_that_drops_the_connection_is_not_called_untold():
    check = check_of("errors/server", "cg", "stream")
    headers = {"content-type": "text/event-stream"}
    findings = with_reply(check, lambda _: b"", status=200, headers=headers, failure=Failure.ABORTED)
    assert findings["error.became-success"].endswith("only a dropped connection tells of the error.")


def test_an_empty_stream_is_one_finding():
    findings = with_reply(check_of("tools/one-call", "ca", "stream"), lambda _: b"")
    assert findings == {"stream.ending.missing": "The client got the status 200 and an empty stream."}


@pytest.mark.parametrize(
    ("value", "rule"), [(GONE, "api.chat.answer.required-member"), ("", "response.tool-call.arguments-changed")]
)
def test_missing_and_empty_arguments_are_told_apart(value, rule):
    edits = {"choices/0/message/tool_calls/0/function/arguments": value}
    assert list(with_answer(check_of("tools/call-without-arguments-key", "cg"), edits)) == [rule]


def test_a_stray_piece_of_a_call_is_one_finding():
    stray = b'data: {"choices":[{"index":0,"delta":{"tool_calls":[{"index":1,"function":{"arguments":"{}"}}]}}]}'

    def with_stray(body):
        events = body.split(b"\n\n")
        end = next(number for number, event in enumerate(events) if b'"finish_reason":"' in event)
        return b"\n\n".join([*events[:end], stray, *events[end:]])

    findings = with_reply(check_of("tools/one-call", "ca", "stream"), with_stray)
    assert findings["response.tool-call.invented"] == "A call with no name was added."
    assert "response.tool-call.id-unusable" not in findings


def test_a_count_that_is_a_sum_is_spelt_out():
    findings = with_answer(check_of("usage/cache-and-reasoning", "cg"), {"usage/completion_tokens": 33})
    assert findings["response.usage.changed"].endswith("candidatesTokenCount 33 + thoughtsTokenCount 64.")


def test_a_result_under_another_name_says_so():
    edits = {"contents/2/parts/0/functionResponse": {"name": "filler", "response": {"output": "clear"}}}
    findings = with_request(check_of("history/empty-string-beside-calls", "cg"), edits)
    assert "'filler' in place of 'get_weather'" in findings["request.tool-result.mispaired"]


def test_a_second_result_is_not_said_to_answer_no_call():
    result = {"type": "tool_result", "tool_use_id": "call_north"}
    results = [result | {"content": text} for text in ("probe busy, trying again", "north soil at 18 percent")]
    findings = with_request(check_of("imperfect/repeated-result", "ca"), {"messages/2/content": results})
    assert findings["api.anthropic.result-orphaned"].startswith(
        "The result at /messages/2/content/1 answers a call that has a result already."
    )


def test_a_result_without_a_call_is_not_also_out_of_place():
    orphan = {"type": "tool_result", "tool_use_id": "call_south", "content": "dry"}
    edits = {"messages/0/content": lambda _: [{"type": "text", "text": "Hm."}, orphan]}
    findings = with_request(check_of("imperfect/result-without-call", "ca"), edits)
    assert "api.anthropic.results-first" not in findings


def test_media_in_another_protocol_s_form_is_not_said_to_be_gone():
    def as_in_chat(block):
        return {"type": "image_url", "image_url": {"url": "data:image/png;base64," + block["source"]["data"]}}

    findings = with_request(check_of("media/png", "ca"), {"messages/0/content/1": as_in_chat})
    assert findings["request.media.lost"] == "Image 1 arrived in a form that the upstream does not read."


def test_a_dropped_schema_is_not_said_to_be_elsewhere():
    findings = with_request(check_of("formats/with-references", "cr"), {"text": GONE})
    assert findings["request.format.lost"] == "The output schema is not set in the upstream's request."


def test_a_dropped_search_is_quoted_where_it_was_asked_for():
    check = check_of("tools/chat-web-search", "cg")

    def without_search(call, send):
        return translate(dataclasses.replace(call, body=edited(call.body, {"web_search_options": GONE})), send)

    findings = judge(check, exchange_of(check, without_search)).findings
    assert [one.sent_at for one in findings if one.rule == "request.tool.lost"] == ["/web_search_options"]


def test_thinking_that_may_be_left_off_is_an_allowed_loss():
    check = check_of("reasoning/effort-under-small-limit", "ca")
    verdict = verdict_of_request(check, {"thinking": None, "output_config": None})
    assert (verdict.findings, verdict.losses) == ([], ["The request to think never reached the upstream."])


def test_the_sources_of_a_search_are_an_allowed_loss():
    check = check_of("hosted/gemini-grounding", "cg")
    assert "The sources that a search found never reached the client." in judge(check, exchange_of(check)).losses


def test_the_citation_of_a_document_is_an_allowed_loss():
    check = check_of("hosted/anthropic-document-citations", "ca")
    assert "The citation of a document never reached the client." in judge(check, exchange_of(check)).losses


def test_a_shared_id_is_quoted():
    edits = {f"choices/0/message/tool_calls/{index}/id": "call_1" for index in (0, 1)}
    findings = with_answer(check_of("tools/parallel-calls", "ca"), edits)
    assert findings["response.tool-call.id-unusable"] == "2 calls share the id 'call_1'."


def test_stops_that_were_cut_too_short_say_how_many_fit():
    edits = {"generationConfig/stopSequences": lambda stops: stops[:4]}
    findings = with_request(check_of("settings/six-stops", "ag"), edits)
    assert findings["request.setting.changed"] == "stop_sequences keeps 4 entries, where 5 would fit."


@pytest.mark.parametrize(("edits", "words"), [({}, "accepted and ignored"), ({"conversation": "c"}, "sent on")])
def test_state_that_was_sent_on_is_not_called_ignored(edits, words):
    check = check_of("fields/responses-conversation", "ra")

    def without_state(call, send):
        def edited_send(out):
            return send(dataclasses.replace(out, body=edited(out.body, edits)))

        return translate(dataclasses.replace(call, body=edited(call.body, {"conversation": GONE})), edited_send)

    findings = {one.rule: one.message for one in judge(check, exchange_of(check, without_state)).findings}
    assert words in findings["request.state.ignored"]


@pytest.mark.parametrize(
    ("is_moved", "cause"), [(True, "response.text.invented:split"), (False, "response.text.invented")]
)
def test_an_answer_that_is_split_into_choices_is_one_cause(is_moved, cause):
    check = check_of("tools/text-before-call", "ca")
    exchange = exchange_of(check)
    answer = json.loads(exchange.reply.body)
    first = answer["choices"][0]
    second = copy.deepcopy(first) | {"index": 1}
    if is_moved:
        del first["message"]["tool_calls"]
        second["message"]["content"] = None
    answer["choices"].append(second)
    verdict = judge(check, replace(exchange, reply=replace(exchange.reply, body=json.dumps(answer).encode())))
    assert {finding.cause for finding in verdict.findings} == {cause}


def test_a_further_choice_s_ending_is_not_given_in_our_words():
    findings = with_answer(check_of("fields/chat-two-choices", "cc"), {"choices/1/finish_reason": "stop"})
    assert findings["response.block.lost"] == "Choice 2 did not keep the reason for which it ended."


def test_a_property_of_a_dropped_alternative_is_named():
    schema = {"type": "object", "properties": {"shop": {"type": "string"}}, "required": ["shop"]}
    findings = with_request(check_of("schemas/union-at-the-root", "ga"), {"tools/0/input_schema": schema})
    assert "of an alternative was dropped" in findings["request.tool.schema-changed"]


def test_a_lost_breakpoint_is_quoted_and_not_its_block():
    check = check_of("newer-sdks/responses-cache-breakpoints", "rc")
    findings = verdict_of_request(check, {"messages/1/content/0/prompt_cache_breakpoint": GONE}).findings
    assert [one.sent_at for one in findings] == ["/input/1/content/0/prompt_cache_breakpoint"]


def test_counts_of_zero_are_not_called_absent():
    findings = with_answer(check_of("text/hello", "ag"), {"usage": {"input_tokens": 0, "output_tokens": 0}})
    assert findings["response.usage.lost"] == "All of the answer's token counts are 0."


def test_a_call_that_the_vendor_ran_is_named_as_one():
    call = {"id": "call_1", "type": "function", "function": {"name": "code_execution", "arguments": "{}"}}
    edits = {"choices/0/message/tool_calls": lambda calls: [call, *calls]}
    findings = with_answer(check_of("hosted/anthropic-code-then-call", "ca"), edits)
    assert findings["response.tool-call.invented"].startswith("The vendor has already run 'code_execution'")


def test_a_swap_points_at_the_wire_and_counts_no_turns():
    edits = {"messages/1/content": lambda blocks: sorted(blocks, key=lambda block: block["type"])}
    findings = with_request(check_of("history/text-between-calls", "ga"), edits)
    assert findings["request.order.turn-sorted"].startswith(
        "The text now comes before the tool use, which was sent at /contents/1/parts/1"
    )
