"""A finding names the fault that the wire shows, and a pass names what it let go."""

import json

import pytest
from msgspec.structs import replace

from nyro_conformance.judge.verdict import judge
from nyro_conformance.reference.messages import Call
from nyro_conformance.reference.translation import translate
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.test_meaning import edited
from tests.conformance.judge.test_plain_findings import found, with_reply, with_request


def without(kind):
    return lambda blocks: [block for block in blocks if block["type"] != kind]


def test_a_lost_title_does_not_hide_a_lost_alternative():
    def flattened(properties):
        del properties["days"]["title"]
        return properties | {"amount": {"type": ["number", "null"]}}

    findings = with_request(check_of("schemas/optional-values", "ca"), {"tools/0/input_schema/properties": flattened})
    assert "/properties/amount" in findings["request.tool.schema-changed"]


@pytest.mark.parametrize(
    ("case", "kind", "message"),
    [
        (
            "newer-sdks/anthropic-mcp-listing",
            "mcp_tool_listing",
            "A block of the type mcp_tool_listing did not arrive.",
        ),
        ("hosted/anthropic-history", "server_tool_use", "A call of the vendor's tool 'web_search' did not arrive."),
        ("reasoning/anthropic-history", "redacted_thinking", "A block of redacted reasoning was dropped."),
    ],
)
def test_a_lost_block_is_named_as_its_protocol_knows_it(case, kind, message):
    assert message in with_request(check_of(case, "aa"), {"messages/1/content": without(kind)}).values()


def test_a_result_under_another_name_gives_both_names():
    edits = {"contents/2/parts/0/functionResponse/name": "get_time"}
    findings = with_request(check_of("history/one-result", "cg"), edits)
    assert "names 'get_time' in place of 'get_weather'" in findings["request.tool-result.mispaired"]


def test_a_vendor_s_tool_that_became_a_function_is_named():
    edits = {"tools": [{"name": "code_execution", "input_schema": {"type": "object"}}]}
    findings = with_request(check_of("media/container-upload", "aa"), edits)
    assert "a function tool 'code_execution'" in findings["request.tool.invented"]


def test_a_call_that_lost_its_namespace_says_so():
    findings = with_reply(check_of("tools/namespace", "rg"), lambda body: edited(body, {"output/0/namespace": None}))
    assert findings["response.tool-call.renamed"].endswith("but arrived with no namespace.")


@pytest.mark.parametrize(
    ("case", "route", "loss"),
    [
        ("fields/responses-context", "ra", "The field truncation never reached the upstream."),
        ("hosted/responses-file-search", "cr", "A call of the vendor's tool 'file_search' did not arrive."),
    ],
)
def test_what_has_no_place_at_the_other_end_is_an_allowed_loss(case, route, loss):
    check = check_of(case, route)
    verdict = judge(check, exchange_of(check))
    assert not verdict.findings
    assert loss in verdict.losses


def test_an_added_block_is_quoted_from_the_body():
    search = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": ""}}
    check = check_of("text/hello", "ac")
    exchange = exchange_of(check)
    body = edited(exchange.reply.body, {"content": lambda blocks: [search, *blocks]})
    findings = judge(check, replace(exchange, reply=replace(exchange.reply, body=body))).findings
    assert [json.loads(one.received) for one in findings if one.rule == "response.block.invented"] == [search]


def test_a_blocked_prompt_has_the_status_that_it_came_with():
    body = b'{"type":"error","error":{"type":"api_error","message":"Failed."}}'
    findings = with_reply(check_of("errors/prompt-blocked", "ag"), lambda _: body, status=500)
    assert findings["error.kind.changed"].endswith("The status 200 became 500.")


def test_a_vendor_s_tool_is_not_called_dropped_if_a_function_took_its_place():
    def as_function(call, send):
        body = edited(call.body, {"tools/0": {"name": "web_search", "input_schema": {"type": "object"}}})
        return translate(Call(call.protocol, call.path, call.headers, body), send)

    check = check_of("tools/anthropic-web-search", "ac")
    assert "nobody runs the new tool 'web_search'" in found(check, exchange_of(check, as_function))["request.tool.lost"]


def test_thinking_that_was_turned_off_is_not_called_unasked():
    findings = with_request(check_of("reasoning/off", "ac"), {"reasoning_effort": "high"})
    assert findings["request.reasoning.invented"] == "The client turned thinking off, and it is on."


def test_reasoning_from_nowhere_is_not_called_changed():
    thought = {"type": "thinking", "thinking": "(no content)", "signature": "c2ln"}
    edits = {"content": lambda blocks: [thought, *blocks]}
    findings = with_reply(check_of("text/hello", "ag"), lambda body: edited(body, edits))
    assert findings["response.reasoning.changed"] == "The client got reasoning, though the model wrote none."


def test_a_result_that_is_misnamed_and_encoded_again_has_still_arrived():
    result = {"name": "call_cork", "response": {"result": '"12 degrees, drizzle"'}}
    findings = with_request(check_of("history/one-result", "ag"), {"contents/2/parts/0/functionResponse": result})
    assert findings.keys() == {"request.tool-result.changed", "request.tool-result.mispaired"}


@pytest.mark.parametrize(("level", "rules"), [("minimal", []), ("high", ["request.reasoning.invented"])])
def test_the_minimal_level_stands_for_no_thinking(level, rules):
    edits = {"generationConfig/thinkingConfig": {"thinkingLevel": level}}
    assert list(with_request(check_of("reasoning/off", "gg"), edits)) == rules


def test_a_namespace_that_became_a_tool_is_none_of_its_tools():
    namespace = {"name": "crm", "description": "Customer records.", "input_schema": {"type": "object"}}
    findings = with_request(check_of("tools/namespace", "ra"), {"tools": lambda tools: [namespace, tools[-1]]})
    assert "request.tool.changed" not in findings
    assert "'crm'" in findings["request.tool.invented"]


def verdict_with_request(check, edits):
    exchange = exchange_of(check)
    call = exchange.calls[0]
    request = replace(call.request, body=edited(call.request.body, edits))
    return judge(check, replace(exchange, calls=[replace(call, request=request)]))


def test_a_lost_setting_does_not_hide_the_allowed_loss_of_another():
    verdict = verdict_with_request(check_of("settings/stop-sequences", "ar"), {"max_output_tokens": None})
    assert [finding.rule for finding in verdict.findings] == ["request.setting.lost"]
    assert verdict.losses == ["stop_sequences never reached the upstream."]


def test_a_field_that_both_ends_have_is_an_allowed_loss():
    verdict = verdict_with_request(check_of("fields/responses-bookkeeping", "rc"), {"prompt_cache_key": None})
    assert (verdict.findings, verdict.losses) == ([], ["The field prompt_cache_key never reached the upstream."])


def test_a_loss_that_a_finding_states_is_not_also_allowed():
    check = check_of("stops/limit-in-reasoning", "gc")
    exchange = exchange_of(check)
    body = edited(exchange.reply.body, {"candidates/0/content/parts": []})
    verdict = judge(check, replace(exchange, reply=replace(exchange.reply, body=body)))
    (finding,) = verdict.findings
    assert (finding.rule, finding.message in verdict.losses) == ("response.reasoning.dialect-lost", False)


def test_a_leaked_setting_is_not_also_called_lost():
    verdict = verdict_with_request(check_of("fields/gemini-sampling", "gc"), {"top_k": 29})
    assert [finding.rule for finding in verdict.findings] == ["request.field.leaked"]
    assert "topK never reached the upstream." not in verdict.losses


@pytest.mark.parametrize(
    ("kind", "rules"), [("ON_DEMAND", []), ("PROVISIONED_THROUGHPUT", ["response.field.invented"])]
)
def test_a_kind_of_billing_that_nobody_sent_is_an_invention(kind, rules):
    edits = {"usageMetadata/trafficType": kind}
    assert list(with_reply(check_of("text/hello", "ga"), lambda body: edited(body, edits))) == rules


def test_an_answer_that_is_no_json_is_quoted():
    findings = with_reply(check_of("text/hello", "ga"), lambda _: b'{"candidates":[{"args":{"city":"Llanf}]}')
    assert findings["response.unreadable"].endswith('On the wire: {"candidates":[{"args":{"city":"Llanf}]}')


def test_a_fault_that_only_the_control_shows_says_so():
    check = check_of("framing/cr", "ca", "stream")
    exchange = exchange_of(check)
    control = replace(exchange, reply=replace(exchange.reply, body=exchange.reply.body.replace(b"Fog", b"Sun")))
    failed = replace(exchange.reply, status=500, headers={}, body=b'{"error":{"message":"No.","type":"server_error"}}')
    findings = found(check, replace(exchange, reply=failed, control=control))
    assert findings["response.text.changed"].startswith("On another try, without the upstream's quirk: ")
