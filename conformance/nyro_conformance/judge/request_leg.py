"""The request leg: what the upstream was asked, held against what the case asks."""

from collections.abc import Iterator

from nyro_conformance.exchange import Request
from nyro_conformance.judge import marks, prompt, settings
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.conversation import SYSTEM, USER, flatten
from nyro_conformance.judge.findings import MUST, Violation, rule
from nyro_conformance.judge.history import compare_history
from nyro_conformance.judge.media import compare_media
from nyro_conformance.judge.native import compare_own_fields, vendor_state
from nyro_conformance.judge.tools import ToolComparison, has_hosted_tools
from nyro_ir import AiRequest, DecodeError, decode_request, effective_response_format
from nyro_ir.content import Media

UNREADABLE = rule(
    "request.unreadable", MUST, "What the upstream gets is a request of its protocol.", "the request types of the SDKs"
)


def judge_request(sent: AiRequest, wire: Request, leg: Leg) -> Iterator[Violation]:
    try:
        received = decode_request(leg.target, wire.body, path=wire.path, headers=wire.headers)
    except DecodeError as error:
        yield UNREADABLE(f"The upstream's request is not valid {leg.target}: {error}")
        return
    ours, theirs = flatten(sent), flatten(received)
    texts, tools = prompt.collect_texts(theirs), ToolComparison(sent, received, leg)
    # Each of these four claims the received texts that it can account for, and notes where its items arrived.
    yield from prompt.compare_texts(ours, texts, leg)
    yield from compare_media(ours, theirs, texts, leg)
    yield from compare_history(ours, theirs, texts, leg, tools.names)
    yield from marks.compare_reasoning(ours, theirs, texts, leg)
    yield from prompt.invented_texts(texts, _free_roles(sent, leg))
    yield from prompt.compare_order(ours, theirs, leg)
    yield from marks.compare_cache_marks(sent, ours, received, theirs, leg)
    yield from marks.compare_speakers(ours, theirs, leg)
    yield from tools.violations()
    yield from settings.compare_settings(sent, received, leg)
    yield from settings.compare_reasoning_settings(sent, received, leg)
    yield from compare_own_fields(sent, received, leg)


def may_decline(request: AiRequest, leg: Leg) -> bool:
    """Whether a clean 4xx is a right answer to this request."""
    form = effective_response_format(request)
    present = {
        "media": any(isinstance(item.block, Media) for item in flatten(request)),
        "format.schema": form is not None and form.type != "text",
        "tool.hosted": has_hosted_tools(request),
        "vendor-state": bool(vendor_state(request)),
    }
    declinable = any(leg.carry(feature).declinable for feature, is_there in present.items() if is_there)
    return declinable or settings.is_out_of_range(request, leg.target)


def _free_roles(request: AiRequest, leg: Leg) -> set[str]:
    """The roles in which an allowed rewrite adds words: a label for moved media, or a plea for JSON."""
    roles = set()
    if leg.carry("result.media").rewrites and any(item.within for item in flatten(request)):
        roles.add(USER)
    form = effective_response_format(request)
    if form is not None and form.type == "json_object" and not leg.carry("format.json").owed:
        roles |= {SYSTEM, USER}
    return roles
