"""The upstream answers the request that it got, and the gateway is judged on what the upstream said."""

from dataclasses import replace

import pytest

import nyro_ir as ir
from nyro_conformance.corpus.case import Check
from nyro_conformance.harness.grading import grade
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.reference.translation import translate
from nyro_conformance.routes import Mode, Route
from nyro_conformance.selftest.variants import variants
from tests.conformance.harness.small_gateways import editing, exchanges, rules
from tests.conformance.judge.in_process import check_of, exchange_of, plain_cases

MODES = pytest.mark.parametrize("mode", ["json", "stream"])


def said_and_found(gateway, case, route, mode="json"):
    check = check_of(case, route, mode)
    (exchange,) = exchanges(gateway, check)
    call = exchange.calls[-1]
    return parse_response(call.protocol, call.reply).meaning(), rules(grade(check, exchange, strict=True))


def without(*path):
    def edit(body):
        for key in path[:-1]:
            body = body[key]
        del body[path[-1]]

    return editing(edit)


def thoughts(answer):
    return "".join(block.thinking for block in answer.content if type(block) is ir.Thinking)


def calls(answer):
    return [(block.name, block.input) for block in answer.content if type(block) is ir.ToolUse]


def test_an_error_event_is_played_though_no_usage_was_asked_for():
    said, found = said_and_found(without("stream_options"), "failures/error-in-arguments", "ac", "stream")
    assert (said.error.message, found) == ("The worker was evicted.", set())


@MODES
@pytest.mark.parametrize(
    ("case", "route", "path", "rule"),
    [
        ("thought-then-text", "rg", ("generationConfig", "thinkingConfig", "includeThoughts"), "summary-lost"),
        ("thought-then-text", "ag", ("generationConfig", "thinkingConfig", "includeThoughts"), "summary-lost"),
        ("thought-then-text", "gr", ("reasoning", "summary"), "summary-lost"),
        ("thought-then-text", "ar", ("reasoning", "summary"), "summary-lost"),
        ("thought-then-text", "rr", ("reasoning", "summary"), "changed"),
        ("signed-thinking", "ra", ("thinking",), "lost"),
        ("redacted", "aa", ("thinking",), "lost"),
    ],
)
def test_thoughts_that_were_not_asked_for_are_a_fault_of_the_request_alone(case, route, path, rule, mode):
    assert thoughts(said_and_found(translate, f"reasoning/{case}", route, mode)[0])
    said, found = said_and_found(without(*path), f"reasoning/{case}", route, mode)
    assert (thoughts(said), found) == ("", {f"request.reasoning.{rule}"})


def test_omitted_thinking_keeps_its_signature():
    gateway = editing(lambda body: body["thinking"].update(display="omitted"))
    said, found = said_and_found(gateway, "turns/anthropic-thinking-then-call", "ra")
    assert (thoughts(said), bool(said.content[0].signature)) == ("", True)
    assert not any(rule.startswith(("response.", "replay.")) for rule in found)


@MODES
def test_a_reasoning_item_with_no_summary_keeps_its_place(mode):
    said, _ = said_and_found(without("reasoning", "summary"), "reasoning/thought-then-call", "gr", mode)
    assert ([type(block) for block in said.content], thoughts(said)) == ([ir.RedactedThinking, ir.ToolUse], "")


def test_raw_reasoning_needs_no_summary():
    said, _ = said_and_found(without("reasoning", "summary"), "reasoning/raw-text", "gr")
    assert thoughts(said) == "Try 7: it gives 13."


@MODES
@pytest.mark.parametrize(
    ("case", "route", "path", "rule"),
    [
        ("chat-two-choices", "cc", ("n",), "request.field.lost"),
        ("chat-two-choices", "cg", ("generationConfig", "candidateCount"), "request.candidates.lost"),
        ("gemini-two-candidates", "gc", ("n",), "request.candidates.lost"),
    ],
)
def test_a_second_candidate_comes_only_if_it_is_asked_for(case, route, path, rule, mode):
    said, found = said_and_found(translate, f"fields/{case}", route, mode)
    assert (len(said.alternatives), found) == (1, set())
    said, found = said_and_found(without(*path), f"fields/{case}", route, mode)
    assert (said.alternatives, found) == ([], {rule})


@MODES
@pytest.mark.parametrize(
    ("case", "choice", "called"),
    [
        ("choice/named", "none", []),
        ("choice/none", "required", [("get_weather", {"city": "a"})]),
        ("choice/named", {"type": "function", "function": {"name": "get_weather"}}, [("get_weather", {"city": "a"})]),
    ],
)
def test_the_tool_choice_that_arrives_is_obeyed(case, choice, called, mode):
    said, found = said_and_found(editing(lambda body: body.update(tool_choice=choice)), case, "ac", mode)
    assert calls(said) == called
    assert [rule.rpartition(".")[0] for rule in found] == ["request.tool-choice"]


def test_no_tool_is_called_if_none_was_offered():
    said, found = said_and_found(without("tools"), "tools/one-call", "ac")
    assert (calls(said), said.stop_reason, found) == ([], ir.StopReason.END_TURN, {"request.tool.lost"})


def test_one_tool_is_called_if_parallel_calls_are_forbidden():
    said, found = said_and_found(
        editing(lambda body: body.update(parallel_tool_calls=False)), "tools/parallel-calls", "ac"
    )
    assert len(calls(said)) == 1
    assert [rule.partition(".")[0] for rule in found] == ["request"]


def test_structured_output_by_a_forced_tool_comes_as_a_call_that_the_gateway_must_unwrap():
    unwrapping = variants()["output-schema-as-a-forced-tool"].gateway
    said, found = said_and_found(unwrapping, "formats/schema", "ca")
    assert [name for name, _ in calls(said)] == ["json_answer"]
    assert not any(rule.startswith("response.") for rule in found)

    def force(body):
        body["tools"] = [{"name": "json_answer", "input_schema": body.pop("output_config")["format"]["schema"]}]
        body["tool_choice"] = {"type": "tool", "name": "json_answer"}

    assert "response.text.lost" in said_and_found(editing(force), "formats/schema", "ca")[1]


def test_a_value_that_changes_while_a_forced_tool_is_unwrapped_is_found():
    async def gateway(call, send):
        told = await variants()["output-schema-as-a-forced-tool"].gateway(call, send)
        return replace(told, body=(await told.read()).replace(b'"content":"{', b'"content":"{\\"more\\":1,'))

    assert "response.text.changed" in said_and_found(gateway, "formats/schema", "ca")[1]


def test_each_case_asks_for_all_that_its_answer_has():
    """Otherwise the upstream would leave that part out, and the case would test less than it says."""
    changed = []
    for golden in plain_cases():
        case = golden.case
        if case.answer.alternatives or case.request.tools or thoughts(case.answer):
            for upstream in case.upstreams:
                route = Route(upstream if upstream in case.clients else case.clients[0], upstream)
                made = exchange_of(Check(golden, route, Mode(case.modes[0])))
                changed += [(golden.id, route) for call in made.calls if call.said not in (None, case.answer)]
    assert changed == []
