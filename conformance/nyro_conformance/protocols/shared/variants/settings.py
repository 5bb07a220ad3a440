"""What the protocols' rewrites of settings have in common. Those of one name are run on the same cases."""

from nyro_conformance.protocols.facts.variants import Draft
from nyro_conformance.protocols.shared.variants.kinds import toward_upstream

TOKEN_LIMITS = "text/hello,settings/*,reasoning/*"
EMPTY_MEMBERS = "text/hello,fields/*,tools/no-*,history/no-*"
SAMPLING = "settings/*,fields/*"
TOOL_DEFAULTS = "choice/*,tools/strict-*"
DEFAULTS = "choice/auto,choice/parallel-allowed,tools/strict-*,history/failed-result,formats/plain-text,media/png"
PLAIN_OUTPUT = "text/hello,formats/*,media/png,media/detail"
TOP_K = "settings/top-k,fields/gemini-sampling"
THINKING = "reasoning/*effort*,reasoning/*budget,reasoning/adaptive,reasoning/gemini-dynamic,formats/with-effort"

# A gateway may have any tables of its own, so these are not the codecs'.
_BUDGETS = {"minimal": 1024, "low": 1280, "medium": 4000, "high": 10000, "xhigh": 20000, "max": 30000}
_EFFORTS_ABOVE = ((2500, "high"), (1500, "medium"), (0, "low"))


def budget_for_effort(draft: Draft) -> int | None:
    """None if the client named no effort, or if there is nothing to translate."""
    return None if draft.is_native else _BUDGETS.get(draft.client_settings.effort)


def effort_for_budget(draft: Draft) -> str | None:
    """None if the client named no budget, or if there is nothing to translate."""
    for bound, effort in _EFFORTS_ABOVE:
        if not draft.is_native and draft.client_settings.thinking_budget > bound:
            return effort
    return None


def missing_token_limit(draft: Draft) -> int | None:
    """The limit that the gateway adds where the client has none."""
    return None if draft.client_settings.token_limit else 64000


@toward_upstream("text/hello,fields/*")
def stream_false_spelt_out(draft: Draft) -> None:
    draft.body.setdefault("stream", False)
