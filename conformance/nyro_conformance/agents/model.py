"""The scripted model. Each request of an agent becomes a case: the request as it came, and the next step's answer."""

from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.agents.programs import Action, Agent, ToolForm
from nyro_conformance.agents.scenarios import ANSWER, SUMMARY_WORD, Kind, Scenario, Step, Use
from nyro_conformance.corpus.case import Case, Check, Golden, Script
from nyro_conformance.corpus.generation import generate_responses
from nyro_conformance.exchange import Exchange, Request, UpstreamCall
from nyro_conformance.harness.upstream.tool_calls import example_of
from nyro_conformance.judge.case_terms import as_at_vendor
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.routes import Mode, Route
from nyro_ir.jsonio import dumps_text

_SUMMARY = f"<summary>Both files were read. The word to remember is {SUMMARY_WORD}.</summary>"
_HALF_AN_ANSWER = "This answer will break off before"
_INPUT_TOKENS = 9_000
_UNCACHED_TOKENS = 700


class Turn(NamedTuple):
    check: Check
    exchange: Exchange
    place: int | None
    """Of its step in the scenario. None for a side request, such as one for a title."""

    @property
    def is_answered(self) -> bool:
        return bool(self.exchange.calls) and self.exchange.reply.is_success

    @property
    def call(self) -> UpstreamCall:
        """The last one, out of its host's envelope and frames."""
        return as_at_vendor(self.exchange).calls[-1]


class NoSuchTool(Exception):
    """The agent itself does not offer what a step needs."""


@dataclass
class Model:
    agent: Agent
    scenario: Scenario
    route: Route
    work: Path
    turns: list[Turn] = field(default_factory=list)

    def next_check(self, request: Request) -> tuple[Check, int | None]:
        """The check, and the place of its step. Raises `DecodeError` and `NoSuchTool`."""
        asked = ir.decode_request(self.route.client, request.body, path=request.path, headers=request.headers)
        place = self._place(asked, request.body)
        step = None if place is None else self.scenario.steps[place]
        case = Case(
            "An agent's request.",
            asked,
            _side_answer(asked) if step is None else self._answer(step, asked),
            clients=[self.route.client],
            upstreams=[self.route.upstream],
            script=Script(abort=step is not None and step.kind == Kind.CUT),
        )
        name = f"{self.scenario.name}/{len(self.turns)}"
        golden = Golden(name, case, generate_responses(name, case, self.route.upstream))
        return Check(golden, self.route, Mode.STREAM if asked.stream else Mode.JSON), place

    def reasoning_so_far(self) -> tuple[str, ...]:
        """Its texts and its signatures."""
        blocks = [block for turn in self.turns for block in turn.check.golden.case.answer.content]
        texts = [block.thinking for block in blocks if type(block) is ir.Thinking]
        return (*texts, *(block.signature for block in blocks if block.signature))

    def _place(self, asked: ir.AiRequest, body: bytes) -> int | None:
        """The scenario goes on when a request shows that the agent got the last step. Otherwise that is repeated."""
        is_side = not ir.effective_tools(asked)
        last = next((turn for turn in reversed(self.turns) if turn.place is not None), None)
        if last is None or last.place is None:
            return None if is_side else self._first_place(ir.effective_tools(asked))
        step = self.scenario.steps[last.place]
        if step.kind == Kind.SUMMARY:
            # Agents ask for a summary in their own ways, with tools or without, and some ask twice.
            return last.place + (not is_side and SUMMARY_WORD.encode() in body)
        if step.fills_context and last.is_answered:
            return last.place + 1
        if is_side:
            return None
        if step.is_failure:
            return last.place + bool(last.exchange.calls)
        has_results = _count_results(asked) > _count_results(last.check.golden.case.request)
        return last.place + (step.kind == Kind.CALLS and has_results)

    def _first_place(self, tools: list[ir.ToolSpec]) -> int:
        first, second, *_ = self.scenario.steps
        if not first.is_optional:
            return 0
        can_do_first = all(use.action in self.agent.tools for use in first.uses)
        can_do_second = all(_tool_for(self.agent.tools[use.action], tools) for use in second.uses)
        return 0 if can_do_first and not can_do_second else 1

    def _answer(self, step: Step, asked: ir.AiRequest) -> ir.AiResponse:
        match step.kind:
            case Kind.RATE_LIMIT:
                error = ir.AiError(ir.AiErrorKind.RATE_LIMIT_ERROR, "Too many requests this minute.", retry_after=1)
                return ir.AiResponse(error=error)
            case Kind.CUT:
                error = ir.AiError(ir.AiErrorKind.UNEXPECTED_EOF, "The answer broke off.")
                return ir.AiResponse(content=[ir.Text(_HALF_AN_ANSWER)], usage=_usage(_INPUT_TOKENS), error=error)
            case Kind.SUMMARY:
                return _saying(_SUMMARY)
            case Kind.ANSWER:
                return _saying(ANSWER)
        usage = _usage(self.agent.full_context if step.fills_context else _INPUT_TOKENS)
        if step.fills_context and not self.agent.compacts_between_calls:
            return replace(_saying("I have read the first file."), usage=usage)
        calls = [self._call(use, number, ir.effective_tools(asked)) for number, use in enumerate(step.uses)]
        return ir.AiResponse(content=self._with_thinking(calls), stop_reason=ir.StopReason.TOOL_USE, usage=usage)

    def _call(self, use: Use, number: int, tools: list[ir.ToolSpec]) -> ir.ToolUse:
        forms = self.agent.tools[use.action]
        found = _tool_for(forms, tools)
        if found is None:
            wanted, offered = " or ".join(form.ending for form in forms), ", ".join(tool.name for tool in tools)
            raise NoSuchTool(f"it offers no tool named {wanted}, only {offered}")
        tool, form = found
        subject = self.work / use.subject if use.action in (Action.READ, Action.VIEW) else use.subject
        call_id = f"call_{len(self.turns)}{number}"
        return ir.ToolUse(call_id, tool.name, form.input(subject), kind=tool.kind, namespace=tool.namespace)

    def _with_thinking(self, calls: list[ir.ToolUse]) -> list[ir.ContentBlock]:
        """Signed where the upstream's vendor signs: on the first call, on the thinking, or not at all."""
        upstream, number = self.route.upstream, len(self.turns)
        facts = spec_of(upstream).requests
        thinking = ir.Thinking(f"In turn {number} I need a tool.", issuer=upstream)
        # With no padding and no sign, it is spelt alike in both alphabets of base64.
        signature = b64encode(f"signature of turn {number:03}".encode()).decode()
        if facts.signs_any_block:
            calls[0].signature, calls[0].issuer = signature, upstream
        elif not facts.holds_foreign_signatures:
            thinking.signature = signature
            thinking.id = f"rs_{number}" if facts.stored_turns else None
        return [thinking, *calls]


def _tool_for(forms: tuple[ToolForm, ...], tools: list[ir.ToolSpec]) -> tuple[ir.ToolSpec, ToolForm] | None:
    for form in forms:
        if fitting := [tool for tool in tools if tool.name.endswith(form.ending)]:
            return min(fitting, key=lambda tool: len(tool.name)), form
    return None


def _count_results(request: ir.AiRequest) -> int:
    return sum(type(block) is ir.ToolResult for message in request.messages for block in message.content)


def _side_answer(asked: ir.AiRequest) -> ir.AiResponse:
    form = ir.effective_response_format(asked)
    if form is None or form.type == "text":
        return _saying("A small task")
    return _saying(dumps_text(example_of(form.schema)))


def _saying(text: str) -> ir.AiResponse:
    return ir.AiResponse(content=[ir.Text(text)], stop_reason=ir.StopReason.END_TURN, usage=_usage(_INPUT_TOKENS))


def _usage(input_tokens: int) -> ir.Usage:
    """Most of an agent's prompt comes from the cache, so a count that leaves that part out never fills a context."""
    return ir.Usage(input_tokens=input_tokens, output_tokens=40, cache_read_tokens=input_tokens - _UNCACHED_TOKENS)
