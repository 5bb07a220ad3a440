"""What a request has that its model refuses, by `golden/models.toml`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from nyro_conformance.judge.request.conversation import ASSISTANT, Item
from nyro_conformance.judge.request.reasoning import wants_thinking
from nyro_conformance.judge.request.views import RequestView, settings_of
from nyro_conformance.protocols.shared.settings import field_value
from nyro_conformance.rules import ABSENT, MUST, Change, FaultKind, Feature, Harm, Rule, RuleSet, Side, Violation
from nyro_ir.content import Reasoning, Text
from nyro_ir.jsonio import dumps_text
from nyro_ir.models import Form, Model, find_model
from nyro_ir.request import AiRequest, ReasoningConfig, ToolChoiceMode

_TABLE = "golden/models.toml, which gives the source for each model"
_INVENTED_SETTING = FaultKind(Feature.SETTING, Change.INVENTED)

RULES = RuleSet(Side.REQUEST, Feature.SETTING, Harm.BREAKAGE)
SETTING = RULES.add(
    "api.model.setting",
    MUST,
    Change.INVALID,
    "A request has no sampling setting that its model refuses.",
    _TABLE,
    title="The request has a sampling setting that its model refuses",
    follows=[_INVENTED_SETTING],
)
KEY = RULES.add(
    "api.model.key",
    MUST,
    Change.INVALID,
    "A setting has the key by which its model takes it.",
    _TABLE,
    title="A setting is sent under a key that its model refuses",
)
TOKEN_LIMIT = RULES.add(
    "api.model.token-limit",
    MUST,
    Change.INVALID,
    "A token limit is no larger than its model takes.",
    _TABLE,
    title="The token limit is larger than its model takes",
    follows=[FaultKind(Feature.SETTING, Change.CHANGED)],
)
THINKING = RULES.add(
    "api.model.thinking",
    MUST,
    Change.INVALID,
    "Thinking is asked for, or turned off, in a form and an amount that the model takes.",
    _TABLE,
    title="Thinking is set in a way that the model refuses",
    follows=[_INVENTED_SETTING],
)
FORCED_TOOL = RULES.add(
    "api.model.forced-tool",
    MUST,
    Change.INVALID,
    "No call is forced of a model that refuses that.",
    _TABLE,
    title="A call is forced of a model that refuses that",
    feature=Feature.TOOL_CHOICE,
    follows=[FaultKind(Feature.TOOL_CHOICE)],
)
PREFILL = RULES.add(
    "api.model.prefill",
    MUST,
    Change.INVALID,
    "A request ends with a turn of the model only if that model continues one.",
    _TABLE,
    title="A prefill is sent to a model that refuses one",
    feature=Feature.ROLE,
    follows=[FaultKind(Feature.ROLE), FaultKind(Feature.ORDER), FaultKind(Feature.TEXT, Change.LOST)],
)

NEUTRAL_VALUES: dict[Form, tuple[Any, ...]] = {
    "temperature": (1,),
    "top_p": (1,),
    "top_k": (),
    "presence_penalty": (0,),
    "frequency_penalty": (0,),
    "stop": ([],),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "logit_bias": ({},),
}
"""The forms that are one setting, each with the values that a model takes even if it refuses the setting."""
_LEAST_NEUTRAL_TOP_P = 0.99
_OTHER_FORMS: dict[Form, tuple[Rule, str]] = {
    "temperature-with-top_p": (SETTING, "both temperature and top_p"),
    "thinking": (THINKING, "thinking turned on"),
    "thinking-off": (THINKING, "thinking turned off"),
    "adaptive": (THINKING, "adaptive thinking"),
    "budget": (THINKING, "a thinking budget"),
    "effort": (THINKING, "an effort or a thinking level"),
    "tools": (THINKING, "tools"),
    "forced-tool": (FORCED_TOOL, "a forced tool"),
    "prefill": (PREFILL, "a last turn that is the model's own"),
}
EFFORT_VALUE, BUDGET_VALUE, LIMIT_VALUE = "effort-value", "budget-value", "limit-value"


class Refused(NamedTuple):
    what: str
    """A form, a renamed key, `EFFORT_VALUE`, `BUDGET_VALUE` or `LIMIT_VALUE`."""
    violation: Violation


def model_of(view: RequestView) -> Model:
    return find_model(view.places.protocol, view.request.model)


def setting_of(request: AiRequest, name: str) -> Any:
    if name == "top_k" and request.ext is not None:
        return settings_of(request, request.ext.owner).top_k
    return getattr(request.generation, name, field_value(request, name))


def is_off(reasoning: ReasoningConfig) -> bool:
    return reasoning.enabled is False or reasoning.effort == "none"


def will_think(view: RequestView, model: Model) -> bool:
    reasoning = view.settings.reasoning
    return wants_thinking(reasoning) or (model.thinks_by_default and not is_off(reasoning))


def prefill_of(view: RequestView) -> list[Item]:
    """A last turn with a call in it is no prefill, but a turn that was paused or never answered."""
    if not view.items or view.items[-1].role != ASSISTANT or not view.items[-1].text:
        return []
    turn = [item for item in view.items if item.turn == view.items[-1].turn and item.role == ASSISTANT]
    return turn if all(isinstance(item.block, Text | Reasoning) for item in turn) else []


def forms_of(view: RequestView) -> dict[Form, str | None]:
    """Each with its JSON pointer."""
    request, settings, places = view.request, view.settings, view.places
    forms = {name: places.of_field(name) for name in NEUTRAL_VALUES if _is_in_effect(request, name)}
    if request.generation.temperature is not None and request.generation.top_p is not None:
        forms["temperature-with-top_p"] = places.of_field("top_p")
    reasoning = settings.reasoning
    of_reasoning: dict[Form, object] = {
        "thinking": wants_thinking(reasoning),
        "thinking-off": is_off(reasoning),
        "adaptive": reasoning.adaptive,
        "budget": reasoning.budget_tokens,
        "effort": reasoning.effort not in (None, "none"),
    }
    forms |= {form: reasoning_at(view) for form, is_there in of_reasoning.items() if is_there}
    if settings.tools:
        forms["tools"] = places.of_tool(settings.tools[0])
    if settings.tool_choice.mode in (ToolChoiceMode.REQUIRED, ToolChoiceMode.FORCED):
        forms["forced-tool"] = places.of_path(*places.paths.tool_choice)
    if prefill := prefill_of(view):
        forms["prefill"] = view.at(prefill[-1])
    return forms


def reasoning_at(view: RequestView) -> str | None:
    return view.places.of_path(*view.places.paths.reasoning)


def _is_in_effect(request: AiRequest, name: Form) -> bool:
    value = setting_of(request, name)
    if value is None or value in NEUTRAL_VALUES[name]:
        return False
    return name != "top_p" or value < _LEAST_NEUTRAL_TOP_P


def refused_by(model: Model, view: RequestView) -> Iterator[Refused]:
    if not model.name:
        return
    while_thinking = model.refuses_while_thinking if will_think(view, model) else {}
    for form, pointer in forms_of(view).items():
        source = model.refuses.get(form) or while_thinking.get(form)
        if source is None or (form == "effort" and "thinking" in model.refuses):
            continue
        rule, words = _OTHER_FORMS.get(form) or (SETTING, f"{form} {dumps_text(setting_of(view.request, form))}")
        when = "" if form in model.refuses else " while it thinks"
        message = f"The request has {words}, which {model.name} refuses{when}. Source: {source}."
        value = view.places.value_at(pointer) if pointer else ABSENT
        yield Refused(form, rule(message, received=value, received_at=pointer))
    yield from _refused_amounts(model, view)
    for key, new_key in model.renamed_keys.items():
        pointer = view.places.of_path(key)
        if pointer and (value := view.places.value_at(pointer)) is not None:
            message = f"The request has `{key}`, which {model.name} refuses. It takes `{new_key}`."
            yield Refused(key, KEY(message, received=value, received_at=pointer))


def _refused_amounts(model: Model, view: RequestView) -> Iterator[Refused]:
    effort, budget = view.settings.reasoning.effort, view.settings.reasoning.budget_tokens
    if model.efforts and effort not in (None, "none", *model.efforts):
        message = f"The request has the effort {effort!r}. {model.name} takes only {', '.join(model.efforts)}."
        yield Refused(EFFORT_VALUE, THINKING(message, received=effort, received_at=reasoning_at(view)))
    if model.budgets and budget and not model.budgets[0] <= budget <= model.budgets[1]:
        least, most = model.budgets
        message = f"The request has a thinking budget of {budget}. {model.name} takes {least} to {most}."
        yield Refused(BUDGET_VALUE, THINKING(message, received=budget, received_at=reasoning_at(view)))
    if model.max_tokens and (limit := view.request.generation.max_tokens or 0) > model.max_tokens:
        message = f"The request has a token limit of {limit}. {model.name} takes at most {model.max_tokens}."
        yield Refused(LIMIT_VALUE, TOKEN_LIMIT(message, received=limit, received_at=view.places.of_field("max_tokens")))
