"""A gateway and its upstream's model: what it may drop or change for that model, and what it may not choose."""

from collections.abc import Iterable, Iterator
from typing import get_args

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request import prompt, reasoning, tool_choice
from nyro_conformance.judge.request.conversation import ASSISTANT, USER
from nyro_conformance.judge.request.model_forms import (
    BUDGET_VALUE,
    EFFORT_VALUE,
    LIMIT_VALUE,
    NEUTRAL_VALUES,
    forms_of,
    is_off,
    model_of,
    prefill_of,
    refused_by,
    setting_of,
    will_think,
)
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.rules import Change, Feature, Harm, RuleSet, Side, Violation, without_consequences
from nyro_ir.models import Effort, Form, Model
from nyro_ir.request import ReasoningConfig, ToolChoiceMode

RULES = RuleSet(Side.REQUEST, Feature.SETTING, Harm.MEANING)
MODEL_REFUSES = RULES.tolerance(
    "model-refuses", "What the upstream's model refuses may be dropped, or become the nearest thing that it takes."
)
MODEL_DEFAULT = RULES.tolerance("model-default", "A default of the upstream's model may be spelt out, or left out.")

_WAYS_TO_ASK = frozenset({"adaptive", "budget", "effort"})
"""Each vendor has its own ways to ask for thinking, so from another vendor's client the gateway chooses one."""
_EFFORTS = get_args(Effort)
_OF_REASONING = (reasoning.LOST, reasoning.CHANGED, reasoning.INVENTED, reasoning.SUMMARY_LOST)
_LONGEST_NUDGE = 200
"""Of a user turn such as "Continue.", in characters."""


def with_model(found: Iterable[Violation], sent: RequestView, received: RequestView, leg: Leg) -> list[Violation]:
    """Without the differences that the model explains, and with the refused forms that the gateway chose.

    `sent` is in its client's terms.
    """
    model = model_of(received)
    if not model.name:
        return list(found)
    fit = _Fit(model, sent, received, leg)
    kept = [violation for violation in found if not fit.excuses(violation)]
    return kept + without_consequences(_chosen(model, sent, received, leg), kept)


def is_beyond_model(model: Model, sent: RequestView, leg: Leg) -> bool:
    """Whether the client asks for something that the model refuses however it is written."""
    refused = {one.what for one in refused_by(model, sent)} - model.renamed_keys.keys()
    if not _is_one_vendor(leg):
        refused -= _WAYS_TO_ASK
    return bool(refused)


def _is_one_vendor(leg: Leg) -> bool:
    family = leg.sender.requests.family
    return leg.is_native or (family is not None and family == leg.receiver.requests.family)


def _chosen(model: Model, sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    # Each protocol asks for logprobs by other fields. If the client asked for none, they are an invented setting.
    written: set[str] = {*forms_of(sent), "logprobs", "top_logprobs"}
    if sent.items and sent.items[-1].role == ASSISTANT:
        written.add("prefill")
    if not _is_one_vendor(leg):
        written -= _WAYS_TO_ASK | {"thinking-off"}
    if leg.is_native:
        written |= {key for key in model.renamed_keys if sent.places.of_path(key)}
    asked, other = sent.settings.reasoning, received.settings.reasoning
    if asked.effort == other.effort:
        written.add(EFFORT_VALUE)
    if asked.budget_tokens == other.budget_tokens:
        written.add(BUDGET_VALUE)
    if sent.request.generation.max_tokens == received.request.generation.max_tokens:
        written.add(LIMIT_VALUE)
    return (one.violation for one in refused_by(model, received) if one.what not in written)


class _Fit:
    def __init__(self, model: Model, sent: RequestView, received: RequestView, leg: Leg) -> None:
        self._model, self._sent, self._received, self._leg = model, sent, received, leg
        self._asked, self._other = sent.settings.reasoning, received.settings.reasoning

    def excuses(self, violation: Violation) -> bool:
        tolerates = self._leg.tolerates
        if violation.rule in _OF_REASONING:
            is_default = violation.rule != reasoning.SUMMARY_LOST and self._is_default_thinking()
            return tolerates(MODEL_DEFAULT, is_default) or tolerates(MODEL_REFUSES, self._fits_thinking(violation))
        if violation.rule == tool_choice.CHANGED:
            return tolerates(MODEL_REFUSES, self._frees_choice())
        if violation.rule.feature == Feature.TEXT:
            return tolerates(MODEL_REFUSES, self._avoids_prefill(violation))
        if violation.rule.feature in (Feature.SETTING, Feature.FIELD):
            is_default = self._is_default_top_p(violation)
            is_fitted = self._drops_setting(violation) or self._lowers_limit(violation)
            return tolerates(MODEL_DEFAULT, is_default) or tolerates(MODEL_REFUSES, is_fitted)
        return False

    def _lowers_limit(self, violation: Violation) -> bool:
        asked, limit = (view.request.generation.max_tokens or 0 for view in (self._sent, self._received))
        is_of_limit = violation.sent_at == self._sent.places.of_field("max_tokens")
        return is_of_limit and asked > limit == self._model.max_tokens

    def _drops_setting(self, violation: Violation) -> bool:
        arrived = forms_of(self._received)
        for name in self._refused_settings():
            if name not in arrived and violation.sent_at and violation.sent_at == self._sent.places.of_field(name):
                return True
        return False

    def _refused_settings(self) -> set[Form]:
        model = self._model
        refused = {*model.refuses, *model.may_refuse}
        if will_think(self._received, model):
            refused |= model.refuses_while_thinking.keys()
        if "temperature-with-top_p" in refused:
            # Either may go, if the other stays.
            pairs: tuple[tuple[Form, Form], ...] = (("temperature", "top_p"), ("top_p", "temperature"))
            for one, other in pairs:
                if all(setting_of(view.request, other) is not None for view in (self._sent, self._received)):
                    refused.add(one)
        return refused & NEUTRAL_VALUES.keys()

    def _is_default_top_p(self, violation: Violation) -> bool:
        views = self._sent, self._received
        if {view.request.generation.top_p for view in views} != {None, self._model.default_top_p}:
            return False
        pointers = {view.places.of_field("top_p") for view in views} - {None}
        return not pointers.isdisjoint((violation.sent_at, violation.received_at))

    def _is_default_thinking(self) -> bool:
        """Both requests come to what the model does unasked, and one of them by saying nothing."""
        if reasoning.wants_thinking(self._asked) and not self._leg.is_native and not self._model.thinks_by_default:
            # From another protocol even the default effort is a request to think.
            return False
        both = self._asked, self._other
        return all(map(self._is_default, both)) and not all(map(reasoning.wants_thinking, both))

    def _is_default(self, config: ReasoningConfig) -> bool:
        if is_off(config):
            return not self._model.thinks_by_default
        if config.budget_tokens or config.effort not in (None, self._model.default_effort):
            return False
        return self._model.thinks_by_default or not (config.enabled or config.adaptive)

    def _fits_thinking(self, violation: Violation) -> bool:
        model, asked, other = self._model, self._asked, self._other
        if "thinking" in model.refuses or self._has_tools_in_place_of_thinking():
            return violation.rule in (reasoning.LOST, reasoning.SUMMARY_LOST)
        if violation.rule == reasoning.SUMMARY_LOST:
            return False
        if is_off(asked):
            return "thinking-off" in model.refuses and self._is_least(other)
        if not reasoning.wants_thinking(other):
            return self._may_stop_asking()
        if asked.budget_tokens and "budget" in model.refuses:
            # The comparison of amounts has already taken any effort that suits the budget.
            return other.adaptive and other.effort is None
        if asked.budget_tokens and model.budgets:
            least, most = model.budgets
            is_clamped = other.budget_tokens == min(max(asked.budget_tokens, least), most)
            return is_clamped and other.budget_tokens != asked.budget_tokens
        nearest = self._nearest_efforts(asked.effort)
        # A gateway need not know which of the rare efforts this model has.
        stand_ins = self._leg.receiver.requests.effort_stand_ins.get(asked.effort or "", ()) if nearest else ()
        return other.effort in nearest or (other.effort in stand_ins and other.effort in model.efforts)

    def _has_tools_in_place_of_thinking(self) -> bool:
        return "tools" in self._model.refuses_while_thinking and bool(self._received.settings.tools)

    def _is_least(self, config: ReasoningConfig) -> bool:
        """Whether it asks for no more thinking than the model must do."""
        model = self._model
        if config.budget_tokens:
            return model.budgets is not None and config.budget_tokens == model.budgets[0]
        return config.effort in (None, "minimal", "low", *model.efforts[:1])

    def _may_stop_asking(self) -> bool:
        """The client's amount is refused, and without it the model does about what was asked."""
        model, asked = self._model, self._asked
        if asked.effort == "minimal" and self._nearest_efforts(asked.effort):
            return True
        if is_off(self._other):
            return False
        if model.thinks_by_default:
            return _refuses_amount(model, self._sent, self._leg)
        # On its own route an effort may stand alone, and then asks for no thinking.
        return self._leg.is_native and not asked.enabled and "effort" in model.refuses

    def _nearest_efforts(self, effort: str | None) -> list[str]:
        """The model's next effort below and above one that it lacks."""
        taken = self._model.efforts
        if effort in taken or effort not in _EFFORTS:
            return []
        rank = _EFFORTS.index(effort)
        below = [one for one in taken if _EFFORTS.index(one) < rank]
        above = [one for one in taken if _EFFORTS.index(one) > rank]
        return [*below[-1:], *above[:1]]

    def _frees_choice(self) -> bool:
        is_free = self._received.settings.tool_choice.mode == ToolChoiceMode.AUTO
        return is_free and "forced-tool" in self._model.refuses and "forced-tool" in forms_of(self._sent)

    def _avoids_prefill(self, violation: Violation) -> bool:
        """The prefill is left out, or a short user turn follows it."""
        prefill, items = prefill_of(self._sent), self._received.items
        if "prefill" not in self._model.refuses or not prefill or not items or items[-1].role != USER:
            return False
        if violation.rule.change == Change.LOST:
            return violation.sent_at is not None and violation.sent_at in map(self._sent.at, prefill)
        is_nudge = items[-1].turn > prefill[-1].turn and len(items[-1].text) <= _LONGEST_NUDGE
        is_last = violation.received_at == self._received.at(items[-1])
        return violation.rule == prompt.TEXT_INVENTED and is_nudge and is_last


def _refuses_amount(model: Model, sent: RequestView, leg: Leg) -> bool:
    """Whether the model refuses the amount of thinking as the client wrote it."""
    refused = {one.what for one in refused_by(model, sent)}
    of_amounts = {EFFORT_VALUE, BUDGET_VALUE} | (_WAYS_TO_ASK if _is_one_vendor(leg) else set())
    return not refused.isdisjoint(of_amounts)
