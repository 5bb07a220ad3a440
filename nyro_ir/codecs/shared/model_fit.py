"""A request's settings, fitted to what its model takes."""

from nyro_ir.bridges import EFFORT_BUDGETS
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.models import Form, Model
from nyro_ir.request import GenerationConfig, ReasoningConfig

_SAMPLING: tuple[Form, ...] = ("temperature", "top_p")
_OTHERS: tuple[Form, ...] = ("presence_penalty", "frequency_penalty", "stop")


def without_refused(generation: GenerationConfig, reasoning: ReasoningConfig, writer: Writer) -> GenerationConfig:
    model = writer.model
    if not model.name:
        return generation
    refused = set(model.refuses)
    if _will_think(reasoning, model):
        refused |= model.refuses_while_thinking.keys()
    if "temperature-with-top_p" in refused and generation.temperature is not None:
        refused.add("top_p")
    fields = _SAMPLING + _OTHERS if writer.options.drop_sampling is None else _OTHERS
    dropped = [field for field in fields if field in refused and getattr(generation, field) is not None]
    for field in dropped:
        writer.lose(generation, field, f"{model.name} refuses it here")
    return writer.amend(generation, **dict.fromkeys(dropped)) if dropped else generation


def within_limit(generation: GenerationConfig, writer: Writer) -> GenerationConfig:
    most = writer.model.max_tokens
    if most is None or (generation.max_tokens or 0) <= most:
        return generation
    writer.lose(generation, "max_tokens", f"lowered to {most}, the largest limit that {writer.model.name} takes")
    return writer.amend(generation, max_tokens=most)


def _will_think(reasoning: ReasoningConfig, model: Model) -> bool:
    if reasoning.enabled is False or reasoning.effort == "none":
        return False
    return bool(reasoning.enabled or reasoning.effort or reasoning.budget_tokens or model.thinks_by_default)


def nearest_effort(effort: str, model: Model) -> str:
    """The model's highest effort that is no higher, or else its least."""
    if not model.efforts:
        return effort
    within = [one for one in model.efforts if EFFORT_BUDGETS[one] <= EFFORT_BUDGETS[effort]]
    return within[-1] if within else model.efforts[0]


def least_effort(model: Model) -> str:
    return model.efforts[0] if model.efforts else "low"
