"""The request leg: what the upstream was asked, held against what the case asks."""

from collections.abc import Iterator

from msgspec.structs import replace

from nyro_conformance.exchange import Request
from nyro_conformance.judge.blocks import is_own
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request import marks, prompt, settings
from nyro_conformance.judge.request.conversation import SYSTEM, USER, Item, flatten, twin
from nyro_conformance.judge.request.fields import compare_own_fields, uses_own_fields
from nyro_conformance.judge.request.history import compare_history
from nyro_conformance.judge.request.media import compare_media
from nyro_conformance.judge.request.tools import ToolComparison, has_hosted_tools
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import (
    AiRequest,
    DecodeError,
    NyroError,
    Protocol,
    decode_request,
    effective_response_format,
    encode_request,
)
from nyro_ir.bridges import effective_reasoning
from nyro_ir.content import Media
from nyro_ir.ext import GoogleExt
from nyro_ir.state import vendor_state

RULES = RuleSet(Side.REQUEST, Feature.MESSAGE, Harm.BREAKAGE)
UNREADABLE = RULES.add(
    "request.unreadable",
    MUST,
    Change.INVALID,
    "What the upstream gets is a request of its protocol.",
    "the request types of the SDKs",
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
    yield from prompt.invented_texts(ours, texts, _free_places(sent, ours, theirs, leg), leg)
    yield from prompt.compare_order(ours, theirs, leg)
    yield from marks.compare_cache_marks(sent, ours, received, theirs, leg)
    yield from marks.compare_speakers(ours, theirs, leg)
    yield from tools.violations()
    asked = _as_written(sent, leg.source)
    # An Anthropic client always sets a limit, even where the case does not.
    limit = sent.generation.max_tokens or asked.generation.max_tokens
    yield from settings.compare_settings(
        replace(sent, generation=replace(sent.generation, max_tokens=limit)), received, leg
    )
    yield from settings.compare_reasoning_settings(asked, received, leg)
    yield from compare_own_fields(asked, received, leg)


def _as_written(request: AiRequest, protocol: Protocol) -> AiRequest:
    """A case for several clients is put in each one's terms: an effort may be a budget, and a file have no name."""
    if request.vendor.protocol == protocol:
        return request
    try:
        wire = encode_request(protocol, replace(request, model=request.model or "model"))
        asked = decode_request(protocol, wire.body, path=wire.path, headers=wire.headers)
    except NyroError:
        return request
    if isinstance(asked.ext, GoogleExt) and asked.ext.thinking_config and not effective_reasoning(request).summary:
        # Our encoder asks for thoughts of its own accord, which an authored wire file need not do.
        asked.ext.thinking_config.pop("includeThoughts", None)
    return asked


def may_decline(request: AiRequest, leg: Leg) -> bool:
    """Whether a clean refusal is a right answer to this request. With nothing to translate, it never is."""
    if leg.is_native:
        return False
    form = effective_response_format(request)
    present = {
        "media": any(isinstance(item.block, Media) for item in flatten(request)),
        "format.schema": form is not None and form.type != "text",
        "tool.hosted": has_hosted_tools(request) or any(is_own(item.block) for item in flatten(request)),
        "vendor-state": bool(vendor_state(request)),
    }
    declinable = any(leg.carry(feature).declinable for feature, is_there in present.items() if is_there)
    return declinable or settings.is_beyond(request, leg) or uses_own_fields(request, leg)


def _free_places(request: AiRequest, sent: list[Item], received: list[Item], leg: Leg) -> set[int]:
    """Where an allowed rewrite adds words: a label for moved media, a foreign block retold, or a plea for JSON."""
    moved = [other for item in sent if item.within and (other := twin(item, received)) and other.role == USER]
    turns = {other.turn for other in moved} if leg.carry("result.media").rewrites else set()
    roles = set()
    if not leg.is_native:
        roles |= {item.role for item in sent if is_own(item.block) or getattr(item.block, "title", None)}
    form = effective_response_format(request)
    if form is not None and form.type == "json_object" and not leg.carry("format.json").owed:
        roles |= {SYSTEM, USER}
    return {item.place for item in received if item.role in roles or (item.role == USER and item.turn in turns)}
