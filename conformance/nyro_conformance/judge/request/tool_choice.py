"""Whether the model must call a tool, which it may call, and how many at a time."""

from collections.abc import Iterator

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.compaction import BY_SUMMARY
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.tools import ToolComparison
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.request import ToolChoice, ToolChoiceMode, ToolSpec

RULES = RuleSet(Side.REQUEST, Feature.TOOL_CHOICE, Harm.MEANING, source=sources.TOOL_CHOICE)
CHANGED = RULES.add(
    "request.tool-choice.changed",
    MUST,
    Change.CHANGED,
    "The model stays free, bound or forbidden to call tools.",
    title="The tool choice is changed",
)
PARALLEL_CHANGED = RULES.add(
    "request.tool-choice.parallel-changed",
    MUST,
    Change.CHANGED,
    "A limit of one call at a time is kept.",
    title="The limit of one tool call at a time is changed",
)
ONLY_TOOL = RULES.tolerance("only-tool", "To require a call where one tool is offered is to force that tool.")
ONE_FORCED_CALL = RULES.tolerance(
    "one-forced-call", "A forced tool is called once, so a limit of one call adds nothing."
)

_MODES_IN_WORDS = {
    ToolChoiceMode.AUTO: "is free to call tools",
    ToolChoiceMode.REQUIRED: "must call some tool",
    ToolChoiceMode.NONE: "must call no tool",
}


def compare_choice(tools: ToolComparison, format_tool: ToolSpec | None) -> Iterator[Violation]:
    """`format_tool` is the added tool that stands for the output schema."""
    if not (tools.sent.settings.tools and tools.received.settings.tools):
        return
    is_forbidden = tools.received.settings.tool_choice.mode == ToolChoiceMode.NONE
    if tools.leg.tolerates(BY_SUMMARY, is_forbidden and tools.is_summary()):
        return
    if format_tool is None:
        yield from _compare_mode(tools)
        yield from _compare_parallel(tools.sent, tools.received, tools.leg)
    elif tools.received.settings.tool_choice.mode == ToolChoiceMode.FORCED:
        message = "A tool that stands for the output schema is forced, so no other can be called."
        yield CHANGED(message, received_at=_at(tools.received))


def _compare_mode(tools: ToolComparison) -> Iterator[Violation]:
    choice, other = tools.sent.settings.tool_choice, tools.received.settings.tool_choice
    offered = tools.received.settings.tools
    wanted = _meaning(ToolChoice(choice.mode, tools.names.get(choice.name or "", choice.name)), offered)
    found = _meaning(other, offered)
    if wanted != found:
        said = _words(choice if choice.mode == ToolChoiceMode.FORCED else wanted)
        message = f"The client said that the model {said}, but now it {_words(found)}."
        changed = CHANGED(message, sent_at=_at(tools.sent), received_at=_at(tools.received))
        if _cannot_forbid(tools) and choice.mode == ToolChoiceMode.NONE and other.mode == ToolChoiceMode.AUTO:
            tools.leg.ledger.losses.append(changed)
        elif changed.received_at is None:
            yield changed.about("dropped", "The tool choice is dropped")
        elif tools.received.settings.verbatim.get("tool_choice") is not None:
            message = f"The client said that the model {said}, and the upstream has another form for that."
            yield changed._replace(message=message).about("form", "The tool choice is sent in the wrong form")
        else:
            title = f"The tool choice `{choice.mode}` arrives as `{other.mode}`"
            yield changed.about(f"{choice.mode}-as-{other.mode}", title) if choice.mode != other.mode else changed
        return
    tools.leg.tolerates(ONLY_TOOL, choice.mode != other.mode)
    if choice.mode in (ToolChoiceMode.AUTO, ToolChoiceMode.REQUIRED):
        yield from _compare_allowed(tools)


def _cannot_forbid(tools: ToolComparison) -> bool:
    """The upstream has no choice of none, and the tools cannot be left out in its place."""
    return not tools.leg.receiver.requests.can_forbid_calls and tools.history_needs_tools()


def _compare_allowed(tools: ToolComparison) -> Iterator[Violation]:
    """Leaving the other tools out is as good as a list of the allowed ones."""
    sent, received, leg = tools.sent.settings, tools.received.settings, tools.leg
    offered = set(tools.names.values())
    ours = {tools.names.get(name, name) for name in sent.allowed_tools} or offered
    theirs = set(received.allowed_tools) or offered
    if ours == theirs:
        return
    violation = CHANGED(
        f"The tools that may be called were {', '.join(sorted(ours))}, and are now {', '.join(sorted(theirs))}.",
        sent_at=_at(tools.sent),
        received_at=_at(tools.received),
    ).about("allowed-tools", "The list of tools that may be called is dropped or changed")
    if received.allowed_tools or leg.is_native:
        yield violation
    elif sent.tool_choice.mode == ToolChoiceMode.AUTO and not leg.receiver.requests.limits_tools_without_requiring_one:
        leg.ledger.losses.append(violation)
    else:
        yield from leg.missed("tool.allowed", violation)


def _compare_parallel(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    mode = sent.settings.tool_choice.mode
    is_single = sent.request.tool_config.parallel is False
    if is_single == (received.request.tool_config.parallel is False) or mode == ToolChoiceMode.NONE:
        return
    if is_single:
        message = "The limit of one call at a time never reached the upstream."
        lost = PARALLEL_CHANGED(message, sent_at=sent.places.of_home("tool_config.parallel"))
        yield from leg.missed("tool.parallel", lost)
    elif not leg.tolerates(ONE_FORCED_CALL, mode == ToolChoiceMode.FORCED):
        at = received.places.of_home("tool_config.parallel")
        yield PARALLEL_CHANGED("The model may now make only one call at a time.", received_at=at)


def _meaning(choice: ToolChoice, offered: list[ToolSpec]) -> ToolChoice:
    if choice.mode == ToolChoiceMode.REQUIRED and len(offered) == 1:
        return ToolChoice(ToolChoiceMode.FORCED, offered[0].name)
    return ToolChoice(choice.mode, choice.name if choice.mode == ToolChoiceMode.FORCED else None)


def _words(choice: ToolChoice) -> str:
    return f"must call {choice.name!r}" if choice.mode == ToolChoiceMode.FORCED else _MODES_IN_WORDS[choice.mode]


def _at(view: RequestView) -> str | None:
    return view.places.of_path(*view.places.paths.tool_choice)
