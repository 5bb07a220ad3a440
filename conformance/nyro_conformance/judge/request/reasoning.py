"""Whether the model is asked to think, and how much."""

from collections.abc import Iterator

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import AS_BUDGET, AS_EFFORT, DEFAULTS
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.protocols.facts.requests import Settings
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.request import AiRequest, ReasoningConfig

RULES = RuleSet(Side.REQUEST, Feature.SETTING, Harm.MEANING, source=sources.REASONING)
LOST = RULES.add(
    "request.reasoning.lost",
    MUST,
    Change.LOST,
    "A request to think reaches the upstream.",
    title="A request to think is dropped",
)
CHANGED = RULES.add(
    "request.reasoning.changed",
    MUST,
    Change.CHANGED,
    "An effort or a budget keeps its value.",
    title="The reasoning effort or budget is changed",
)
SUMMARY_LOST = RULES.add(
    "request.reasoning.summary-lost",
    SHOULD,
    Change.LOST,
    "Most models show their reasoning only if they are asked to.",
    title="A request to show reasoning is dropped",
)
INVENTED = RULES.add(
    "request.reasoning.invented",
    MUST,
    Change.INVENTED,
    "Thinking is not turned on unasked.",
    title="Thinking is turned on unasked",
)
LEAST_EFFORT = RULES.tolerance(
    "least-effort", "The least effort and no thinking may stand in for each other: some models lack one of them."
)
NEAREST_EFFORT = RULES.tolerance(
    "nearest-effort", "An effort that some of the target's models lack may become the next."
)
CANNOT_THINK = RULES.tolerance(
    "cannot-think", "Thinking may be left off where the target would refuse it beside the rest of the request."
)
THINKING_MODE = RULES.tolerance(
    "thinking-mode",
    "Adaptive thinking and a set amount may stand in for each other where models differ in which they take.",
)
FITTED_BUDGET = RULES.tolerance(
    "fitted-budget", "A thinking budget may move to within the target's range, or to below a small token limit."
)

_LOW_EFFORTS = ("minimal", "low")
_SMALL_BUDGET = 1024
_LARGE_BUDGET = 16384
_SMALL_LIMIT = 4096
"""Under a token limit of this or less, even a high effort gets a small budget."""


def wants_thinking(reasoning: ReasoningConfig) -> bool:
    is_asked = reasoning.enabled or reasoning.adaptive or reasoning.effort or reasoning.budget_tokens
    return bool(is_asked) and not _is_off(reasoning)


def is_thinking_beyond(request: AiRequest, settings: Settings, leg: Leg) -> bool:
    """Whether the request asks for thinking that the target may be unable to give."""
    if leg.is_native or not wants_thinking(settings.reasoning):
        return False
    effort, facts = settings.reasoning.effort, leg.receiver.requests
    # "medium" is the usual default, so it is no reason to refuse a request.
    is_rare_effort = effort in facts.effort_stand_ins and effort != "medium"
    return is_rare_effort or facts.cannot_think(request, settings)


def compare_reasoning(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    """`sent` is in its client's terms, in which the effort of a case may be a budget."""
    asked, other = sent.settings.reasoning, received.settings.reasoning
    if not wants_thinking(asked):
        yield from _compare_unasked(sent, received, leg)
    elif not wants_thinking(other):
        lost = LOST(
            "The request to think never reached the upstream.",
            sent=_amount(asked),
            sent_at=_at(sent),
            received_at=_at(received),
        )
        if _may_leave_off(sent, leg):
            leg.ledger.losses.append(lost)
        else:
            yield lost
    elif not _same_amount(asked, other, sent.request.generation.max_tokens, leg):
        yield CHANGED(
            _change_of_amount(asked, other),
            sent=_amount(asked),
            received=_amount(other),
            sent_at=_at(sent),
            received_at=_at(received),
        )
    elif leg.is_native:
        yield from _compare_display(sent, received, leg)
    elif sent.settings.shows_reasoning and not other.summary:
        yield from _check_shown(sent, received, leg)


def _change_of_amount(asked: ReasoningConfig, other: ReasoningConfig) -> str:
    name = "thinking budget" if asked.budget_tokens else "effort"
    if other.budget_tokens is None and other.effort is None:
        return f"The {name} was dropped, so how much to think is left to the model."
    return f"The {name} was changed."


def _check_shown(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    asked = sent.settings.reasoning
    lost = SUMMARY_LOST(
        "The request to show reasoning never reached the upstream.",
        sent=asked.summary or asked.display or _amount(asked),
        sent_at=_display_at(sent) or _at(sent),
    )
    if not received.settings.shows_reasoning:
        yield from leg.missed_lesser("reasoning.summary", lost)
    elif received.settings.reasoning.display is None:
        # The models that take a budget show their reasoning unasked.
        message = "Whether reasoning is shown was left to the model's default."
        yield from leg.missed("reasoning.summary", lost._replace(message=message))


def _compare_unasked(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    is_off, other = _is_off(sent.settings.reasoning), received.settings.reasoning
    if wants_thinking(other) and not leg.tolerates(LEAST_EFFORT, is_off and other.effort in _LOW_EFFORTS):
        message = "The client turned thinking off, and it is on." if is_off else "The client did not ask for thinking."
        yield INVENTED(message, received=_amount(other), received_at=_at(received))
    elif is_off and not _is_off(other) and other.effort != "minimal":
        # Google's guide to thinking gives `minimal` as what its levels have for no thinking.
        lost = LOST(
            "The request not to think never reached the upstream.", sent_at=_at(sent), received_at=_at(received)
        )
        yield from leg.missed("reasoning.off", lost.about("off", "A request not to think is dropped"))


def _may_leave_off(sent: RequestView, leg: Leg) -> bool:
    facts = leg.receiver.requests
    if leg.tolerates(CANNOT_THINK, not leg.is_native and facts.cannot_think(sent.request, sent.settings)):
        return True
    effort = sent.settings.reasoning.effort
    return leg.tolerates(LEAST_EFFORT, effort == "minimal" and effort in facts.effort_stand_ins)


def _compare_display(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    asked, other = sent.settings.reasoning, received.settings.reasoning
    # The models that take only a budget always show a summary.
    became_budget = asked.adaptive and other.budget_tokens is not None
    for name in ("summary", "display"):
        value, found = getattr(asked, name), getattr(other, name)
        if not value or value == found or leg.tolerates(THINKING_MODE, name == "display" and became_budget):
            continue
        is_default = found is None and sent.settings.shows_reasoning and received.settings.shows_reasoning
        if not leg.tolerates(DEFAULTS, is_default):
            yield CHANGED(
                "The request to show reasoning was changed.",
                sent=value,
                received=found,
                sent_at=_display_at(sent),
                received_at=_display_at(received),
            ).about("display", "The request to show reasoning is changed")


def _same_amount(asked: ReasoningConfig, other: ReasoningConfig, limit: int | None, leg: Leg) -> bool:
    """An effort may become a budget, and a budget an effort, anywhere short of the other end of the scale."""
    if asked.budget_tokens:
        return _keeps_budget(asked.budget_tokens, other, limit, leg)
    if asked.effort is not None:
        return _keeps_effort(asked.effort, other, limit, leg)
    if other.adaptive or other.effort is not None:
        return True
    return leg.tolerates(THINKING_MODE, not leg.is_native or leg.receiver.requests.thinking_mode_varies_by_model)


def _keeps_budget(budget: int, other: ReasoningConfig, limit: int | None, leg: Leg) -> bool:
    facts = leg.receiver.requests
    if other.budget_tokens == budget:
        return True
    if other.budget_tokens is not None:
        if leg.is_native or facts.min_thinking_budget is None:
            return False
        is_too_large = limit is not None and budget >= limit
        return leg.tolerates(FITTED_BUDGET, budget < facts.min_thinking_budget or is_too_large)
    if other.effort is None:
        return leg.tolerates(THINKING_MODE, facts.thinking_mode_varies_by_model and not leg.is_native)
    is_allowed = AS_EFFORT.name in leg.carry("reasoning.budget").rewrites
    return leg.tolerates(AS_EFFORT, is_allowed and not _are_opposed(other.effort, budget))


def _keeps_effort(effort: str, other: ReasoningConfig, limit: int | None, leg: Leg) -> bool:
    if other.effort == effort:
        return True
    if other.effort is not None:
        stand_ins = leg.receiver.requests.effort_stand_ins.get(effort, ())
        return leg.tolerates(NEAREST_EFFORT, other.effort in stand_ins and not leg.is_native)
    if other.budget_tokens is None:
        return leg.tolerates(THINKING_MODE, leg.carry("reasoning.effort").rewrites and not leg.is_native)
    if not _are_opposed(effort, other.budget_tokens):
        return leg.tolerates(AS_BUDGET)
    return leg.tolerates(FITTED_BUDGET, limit is not None and limit <= _SMALL_LIMIT)


def _are_opposed(effort: str, budget: int) -> bool:
    if effort in _LOW_EFFORTS:
        return budget > _LARGE_BUDGET
    return effort != "medium" and budget <= _SMALL_BUDGET


def _is_off(reasoning: ReasoningConfig) -> bool:
    return reasoning.enabled is False or reasoning.effort == "none"


def _amount(reasoning: ReasoningConfig) -> int | str:
    return reasoning.budget_tokens or reasoning.effort or "adaptive"


def _at(view: RequestView) -> str | None:
    return view.places.of_path(*view.places.paths.reasoning)


def _display_at(view: RequestView) -> str | None:
    return view.places.of_path(*view.places.paths.shown_reasoning)
