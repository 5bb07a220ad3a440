"""Each step that can fail is shown by a fault of a gateway, and what is not the gateway's doing is not blamed on it."""

import asyncio
import base64
import dataclasses
import json
import re

import pytest

from nyro_conformance.agents import sandbox
from nyro_conformance.agents.programs import AGENTS
from nyro_conformance.agents.proxy import MAX_REQUESTS
from nyro_conformance.agents.runner import AgentRunner
from nyro_conformance.agents.scenarios import SCENARIOS, Shape
from nyro_conformance.agents.session import Task
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Reply, Request
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.harness.gateway.target import Target, Upstream
from nyro_conformance.harness.probe import Diagnosis, State
from nyro_conformance.harness.upstream.server import ScriptedUpstream, play_pending
from nyro_conformance.judge import agent_steps, verdict
from nyro_conformance.protocols.registry import specs
from nyro_conformance.reference.messages import Call, HttpResponse
from nyro_conformance.reference.translation import translate
from nyro_conformance.reports.agent_grid import cells
from nyro_conformance.reports.causes import causes_of
from nyro_conformance.results import FORMAT, Report
from nyro_conformance.routes import Route
from nyro_ir import Protocol

CLAUDE = AGENTS["claude-code"]
STOP = b'event: message_stop\ndata: {"type":"message_stop"}\n\n'


def unchanged(data):
    return data


@dataclasses.dataclass
class Gateway(Driver):
    """The reference gateway with no socket, and with edits of what it sends each way."""

    edit_request: object = unchanged
    edit_response: object = unchanged
    refuse: object = lambda _request: None

    async def send(self, check, pending, request):
        async def call_upstream(call):
            sent = Request(call.path, call.headers, self.edit_request(call.body))
            playback = play_pending(pending, call.protocol, sent)
            return HttpResponse(playback.status, playback.headers, b"".join(playback.chunks))

        if status := self.refuse(request):
            return Reply(status, {}, b'{"type":"error","error":{"type":"api_error","message":"No."}}')
        response = await translate(Call(check.route.client, request.path, request.headers, request.body), call_upstream)
        return Reply(response.status, response.headers, self.edit_response(await response.read()))


@pytest.fixture
def run(fake_agent, monkeypatch):
    monkeypatch.setattr(sandbox, "namespace_command", tuple)

    def run(scenario, habit="plain", upstream=CLAUDE.protocol, agent=CLAUDE, seconds=60, host="", **faults):
        route = Route(agent.protocol, upstream, host)
        target = Target("t", "", {route.table: Upstream(route.table, host=host)})
        gateway = Gateway(target, ScriptedUpstream(), Secrets(target), **faults)
        runner = AgentRunner(gateway, {agent.name: fake_agent(habit)}, seconds)
        (chosen,) = (one for one in SCENARIOS if one.name == scenario)
        task, results = Task(agent, chosen, Shape.DEFAULT, route), []
        asyncio.run(runner.run([task], {task.route: Diagnosis(State.WORKS)}, results.append))
        return results[0]

    return run


def cell(result):
    (one,) = cells(Report(FORMAT, "t", [result]))["claude-code"].values()
    return one.text


def replacing(pattern, new, count=0):
    return lambda data: re.sub(pattern, new, data, count=count)


def without_tools(body):
    return json.dumps({key: value for key, value in json.loads(body).items() if key != "tools"}).encode()


def cut_once():
    seen = []

    def edit(stream):
        seen.append(stream)
        return stream.replace(b"message_stop", b"ping") if len(seen) == 1 else stream

    return edit


def ending_cleanly(stream):
    ending = b'event: content_block_stop\ndata: {"type":"content_block_stop","index":0}\n\nevent: message_delta\ndata: '
    ending += b'{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":1}}\n\n'
    return re.sub(rb"event: error\n.*\n\n", ending + STOP, stream)


FAULTS = {
    "agent.refused": ("tools", {"refuse": lambda _: 400}, "gateway.refused", "refused"),
    "agent.tool.lost": ("tools", {"edit_request": without_tools}, "request.tool.lost", "no tools offered"),
    "agent.result.lost": (
        "mcp",
        {"edit_request": replacing(b"cardamom", b"nothing")},
        "request.tool-result.",
        "a result missing (mcp)",
    ),
    "agent.image.lost": (
        "tools",
        {"edit_request": replacing(rb'"type":"image","source":\{.*?\}', b'"type":"text","text":"a picture"')},
        "request.media.lost",
        "the image missing",
    ),
    "agent.signature.lost": (
        "tools",
        {"edit_request": replacing(rb'\{"type":"thinking".*?\},', b"")},
        "request.thinking.lost",
        "a signature missing",
    ),
    "agent.request.repeated": ("tools", {"edit_response": cut_once()}, "stream.", "a request repeated"),
    "agent.retry.missing": ("failures", {"edit_response": ending_cleanly}, "error.stream.", "no retry (failures)"),
    "agent.compaction.missing": (
        "compaction",
        {"edit_response": replacing(rb'"cache_read_input_tokens":\d+', b'"cache_read_input_tokens":0')},
        "response.usage.",
        "no compaction (compaction)",
    ),
    "agent.answer.lost": (
        "tools",
        {"edit_response": replacing(b"The task is done", b"")},
        "response.text.",
        "the answer not printed",
    ),
}


def test_every_step_has_a_fault():
    assert FAULTS.keys() == {rule.id for rule in agent_steps.RULES.rules}


@pytest.mark.parametrize("rule", FAULTS)
def test_a_fault_fails_its_step_and_the_judge_names_the_cause(run, rule):
    scenario, faults, cause, shown = FAULTS[rule]
    result = run(scenario, **faults)
    step, *others = result.findings
    assert (result.outcome, step.rule, cell(result)) == ("fail", rule, shown)
    assert (step.cause.startswith(cause), step.cause in {one.cause for one in others}) == (True, True)
    first, *_ = causes_of(Report(FORMAT, "t", [result]))
    assert (first.id, first.stops) == (step.cause, [f"claude-code ({shown.partition(' (')[0]})"])
    assert [one.rule for one in others if one.rule.startswith("agent.")] == []
    assert result.messages


@pytest.mark.parametrize("upstream", [spec.protocol for spec in specs()])
def test_calls_an_image_and_signatures_pass_to_every_upstream(run, upstream):
    result = run("tools", upstream=upstream)
    assert (result.outcome, result.findings, cell(result).startswith("works")) == ("pass", [], True)


@pytest.mark.parametrize(("upstream", "host"), [(Protocol.ANTHROPIC, "bedrock"), (Protocol.OPENAI_CHAT, "mistral")])
def test_they_pass_to_a_host_with_its_own_frames_or_ids(run, upstream, host):
    result = run("tools", upstream=upstream, host=host)
    assert (result.outcome, result.findings, result.host) == ("pass", [], host)


def test_a_lost_signature_is_seen_inside_the_frames_of_a_host(run):
    result = run("tools", host="bedrock", **FAULTS["agent.signature.lost"][1])
    assert (result.outcome, cell(result)) == ("fail", "a signature missing")


def test_a_fault_that_the_task_survives_is_named_in_the_cell(run):
    result = run("tools", edit_request=replacing(b"Reads a file.", b"Reads."))
    assert (result.outcome, cell(result)) == ("fail", "works, but damages a tool")


def test_a_request_that_a_vendor_would_refuse_does_not_work(run):
    result = run("tools", edit_request=replacing(b'"max_tokens":4096,', b""))
    assert cell(result) == "a request that the vendor would refuse"


@pytest.mark.parametrize(
    ("edit", "rules"),
    [
        (replacing(b'"id":"rs_', b'"id":"rs_new'), ["replay.signature.id-changed"]),
        (replacing(rb'\{"type":"reasoning".*?"\},', b""), ["agent.signature.lost", "replay.signature.lost"]),
    ],
    ids=["changed", "lost"],
)
def test_a_signature_is_held_to_the_turn_that_issued_it(run, edit, rules):
    findings = run("tools", upstream=Protocol.OPENAI_RESPONSES, edit_request=edit).findings
    assert ([one.rule for one in findings], {one.cause for one in findings}) == (rules, {rules[-1]})


def test_a_signature_that_the_agent_cannot_return_is_an_allowed_loss(run):
    result = run("tools", "drops-thinking", agent=dataclasses.replace(CLAUDE, returns_signatures=False))
    assert (result.outcome, cell(result)) == ("pass", "works, but loses signatures")


@pytest.mark.parametrize(("thought", "is_invented"), [("In turn {} I need a tool.", False), ("Turn {} is odd.", True)])
def test_a_gateway_may_give_the_upstream_its_own_reasoning_back_from_memory(run, thought, is_invented):
    def remember(data):
        body = json.loads(data)
        for number, message in enumerate(body["messages"][1::2]):
            signature = base64.b64encode(f"signature of turn {number:03}".encode()).decode()
            message["content"][:0] = [{"type": "thinking", "thinking": thought.format(number), "signature": signature}]
        return json.dumps(body).encode()

    result = run("tools", "drops-thinking", edit_request=remember)
    assert [one.rule for one in result.findings] == ["request.text.invented", "replay.signature.moved"] * is_invented


def test_a_refusal_that_the_protocols_allow_has_a_cause_if_it_stops_the_agent(run, monkeypatch):
    monkeypatch.setattr(verdict, "may_decline", lambda *_: True)
    step, refusal = run("tools", refuse=lambda _: 400).findings
    assert (step.rule, refusal.rule, step.cause) == ("agent.refused", "gateway.refused", refusal.cause)


def test_a_step_that_several_bugs_can_explain_names_them_and_is_its_own_cause(run):
    def spoil(stream):
        stream = cut(stream)
        return stream.replace(b'"index":1', b'"index":7') if b"message_stop" not in stream else stream

    cut = cut_once()
    step, *others = run("tools", edit_response=spoil).findings
    assert step.cause == "agent.request.repeated"
    assert step.message.endswith(f"The cause is among {', '.join(one.cause for one in others)}.")


def test_of_two_failed_steps_only_the_gateways_is_blamed(run):
    result = run("tools", "blind", **FAULTS["agent.signature.lost"][1])
    assert [one.rule for one in result.findings if one.rule.startswith("agent.")] == ["agent.signature.lost"]


def test_a_failure_that_was_passed_on_rightly_is_not_blamed(run):
    result = run("failures", "never-retries")
    assert (result.outcome, result.findings, result.losses) == ("pass", [], [agent_steps.GIVEN_UP])


def test_an_agent_that_gives_up_without_a_gateway_too_is_not_laid_to_another_fault(run):
    result = run("failures", "never-retries", edit_response=replacing(rb"^{.*", b"Slow down."))
    assert result.outcome == "fail"
    assert [one.rule for one in result.findings if one.rule.startswith("agent.")] == []
    assert result.losses == [agent_steps.GIVEN_UP]


def test_a_cooldown_after_a_rate_limit_is_not_blamed(run):
    statuses = iter([None, 429])
    result = run("failures", refuse=lambda _: next(statuses, None))
    assert (result.outcome, result.findings, result.losses) == ("pass", [], [])


@pytest.mark.parametrize(
    ("scenario", "habit", "seconds", "reason"),
    [
        ("tools", "blind", 60, "fails here without a gateway too. The image is missing: the agent did not send it."),
        (
            "tools",
            "loops",
            60,
            f"without a gateway too. After parallel calls: the agent had to ask {MAX_REQUESTS} times",
        ),
        ("mcp", "ignores-mcp", 60, "it offers no tool named"),
        ("tools", "hangs", 2, "did not finish, and the judge found no fault. It was stopped after 2 s."),
    ],
)
def test_what_is_wrong_with_the_agent_is_no_verdict(run, scenario, habit, seconds, reason):
    result = run(scenario, habit, seconds=seconds)
    assert (result.outcome, result.findings, cell(result)) == ("error", [], "no verdict")
    assert reason in result.reason


def test_a_failure_of_the_harness_in_a_later_turn_is_no_verdict(run):
    def fail_at_the_results(request):
        if b"fenugreek" in request.body:
            raise SetupError("the converter fails too often to go on")

    result = run("tools", refuse=fail_at_the_results)
    assert (result.outcome, result.findings, "fails too often" in result.reason) == ("error", [], True)
