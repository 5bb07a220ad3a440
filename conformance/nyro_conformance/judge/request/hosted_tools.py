"""Tools that the vendor defines. On a same-protocol route they are compared as fields."""

from collections.abc import Iterator

from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.tools import INVENTED, LOST, ToolComparison
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.protocols.facts.requests import Settings
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.request import ToolChoiceMode, ToolSpec

RULES = RuleSet(Side.REQUEST, Feature.TOOL, Harm.MEANING, source=sources.TOOLS)
OFFER_DROPPED = RULES.add(
    "request.tool.hosted-dropped",
    SHOULD,
    Change.LOST,
    "A hosted tool that is only offered is mapped or declined. If it is dropped, the client's own tools still work.",
    title="A hosted tool that was offered is dropped",
)
SEARCH_WIDENED = RULES.add(
    "request.tool.search-widened",
    MUST,
    Change.CHANGED,
    "A search of the web that is mapped to another vendor's is still held to the client's domains.",
    "WebSearchTool20250305.allowed_domains in @anthropic-ai/sdk; WebSearchTool.filters in openai",
    title="A search of the web loses its list of allowed domains",
)
AS_FUNCTION = RULES.tolerance(
    "vendor-tool-as-function", "A tool that the vendor defines and the client runs may become a function."
)
_HOSTED = "hosted", "A tool that the vendor runs is dropped, and the request is not refused"


def compare_hosted(tools: ToolComparison, format_tool: ToolSpec | None) -> Iterator[Violation]:
    """`format_tool` is the added tool that stands for the output schema."""
    ours, theirs, leg = tools.sent.settings, tools.received.settings, tools.leg
    if theirs.has_hosted_tools and not ours.has_hosted_tools:
        yield INVENTED("A tool that the vendor runs was added.", received_at=_hosted_at(tools.received))
    if leg.is_native or not ours.has_hosted_tools:
        return
    at, added = _hosted_at(tools.sent), [tool for tool in tools.added if tool is not format_tool]
    if run_by_client := ours.vendor_tools_run_by_client:
        if len(added) + len(theirs.vendor_tools_run_by_client) < len(run_by_client):
            message = "A tool that the vendor defines and the client runs was dropped, and the request was not refused."
            yield LOST(message, sent=run_by_client, sent_at=at)
        else:
            leg.tolerates(AS_FUNCTION, added)
    elif theirs.has_hosted_tools:
        if ours.search_domains and set(ours.search_domains) != set(theirs.search_domains):
            widened = SEARCH_WIDENED(
                "The search is not held to the domains that the client allowed.",
                sent=ours.search_domains,
                sent_at=at,
                received_at=_hosted_at(tools.received),
            )
            yield from leg.missed("tool.search-domains", widened)
    elif added:
        message = f"A tool that the vendor runs is gone, and nobody runs the new tool {added[0].name!r}."
        yield LOST(message, sent_at=at, received_at=tools.received.places.of_tool(added[0])).about(*_HOSTED)
    elif _is_needed(ours):
        message = "A tool that the vendor runs was dropped, and the request was not refused."
        yield LOST(message, sent_at=at).about(*_HOSTED)
    else:
        yield OFFER_DROPPED("A tool that the vendor runs was offered beside the client's, and was dropped.", sent_at=at)


def _hosted_at(view: RequestView) -> str | None:
    """The first such tool, where it stands in a list with others."""
    at, hosted = view.places.of_path(*view.places.paths.hosted_tools), view.settings.verbatim.get("tools") or ()
    entries = view.places.value_at(at) if at else None
    if type(entries) is not list:
        return at or view.places.of_home("tools")
    return next((f"{at}/{index}" for index, entry in enumerate(entries) if entry in hosted), at)


def _is_needed(settings: Settings) -> bool:
    """The model is forced to use a hosted tool, or has no other."""
    choice = settings.tool_choice
    if choice.mode == ToolChoiceMode.NONE:
        return False
    names_another = choice.mode == ToolChoiceMode.FORCED and all(tool.name != choice.name for tool in settings.tools)
    return settings.forces_hosted_tool or names_another or not settings.tools
