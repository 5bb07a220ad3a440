"""Images, audio and files in a prompt."""

from collections.abc import Iterator
from itertools import pairwise

from nyro_conformance.judge.blocks import is_own
from nyro_conformance.judge.calls import pair_up
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.conversation import TOOL, USER, Item
from nyro_conformance.judge.findings import MUST, Violation, rule
from nyro_conformance.judge.normalisations import media_identity, media_type
from nyro_conformance.judge.prompt import ORDER_CHANGED, ROLE_CHANGED
from nyro_conformance.judge.texts import ReceivedTexts
from nyro_ir.content import Document, File, Image, Media, SearchResult, Text, ToolResult, ToolUse, block_type

LOST = rule("request.media.lost", MUST, "Every image, recording and file reaches the upstream as media.")
CHANGED = rule("request.media.changed", MUST, "Media keeps its bytes, its type and its level of detail.")
INVENTED = rule("request.media.invented", MUST, "No media is added or repeated.")


def compare_media(sent: list[Item], received: list[Item], texts: ReceivedTexts, leg: Leg) -> Iterator[Violation]:
    ours, theirs = _media(sent), _media(received)
    yield from _compare_sources(sent, texts, leg)
    pairs = pair_up(
        [(media_identity(block.source), _kind(block)) for _, block in ours],
        [(media_identity(block.source), _kind(block)) for _, block in theirs],
        lambda one, other: one[0] == other[0],
        lambda one, other: one[1] is other[1],
    )
    for index, (item, block) in enumerate(ours):
        label = f"{block_type(block).capitalize()} {index + 1}" + (", from a tool," if item.within else "")
        if index in pairs:
            twin, other = theirs[pairs[index]]
            item.arrived = twin.place, 0
            yield from _compare(label, block, other, leg)
            may_follow = item.within is not None and "user-message" in leg.carry("result.media").rewrites
            if twin.role != item.role and not (may_follow and twin.role == USER):
                yield ROLE_CHANGED(f"{label} arrived with the role {twin.role!r}.", sent=_shown(block))
            elif item.within and twin.within and _owner(item, sent) != _owner(twin, received):
                yield CHANGED(f"{label} is now in the result of another call.", sent=_shown(block))
        elif not _arrived_as_text(block, texts, leg):
            how = "was pasted in as text" if _is_pasted(block, received, texts) else "never reached the upstream"
            yield LOST(f"{label} {how}.", sent=_shown(block))
    for index, after in pairwise(pairs):
        if ours[index][0].within is ours[after][0].within is not None and pairs[after] < pairs[index]:
            yield ORDER_CHANGED("The media of one tool result changed places.", sent=_shown(ours[after][1]))
    for index in sorted(set(range(len(theirs))) - set(pairs.values())):
        yield INVENTED(
            f"Media of the kind {block_type(theirs[index][1])} was added.", received=_shown(theirs[index][1])
        )


def _media(items: list[Item]) -> list[tuple[Item, Media]]:
    return [(item, item.block) for item in items if isinstance(item.block, Media) and not is_own(item.block)]


def _owner(item: Item, items: list[Item]) -> int:
    """The number of the call in whose result this media is."""
    calls = [other.block.id for other in items[: item.place] if isinstance(other.block, ToolUse)]
    return max((n for n, call_id in enumerate(calls) if item.within and call_id == item.within.tool_use_id), default=-1)


def _compare_sources(sent: list[Item], texts: ReceivedTexts, leg: Leg) -> Iterator[Violation]:
    """Search results and documents made of blocks, where they can only be texts."""
    if "text" in leg.carry("source").rewrites:
        for item in sent:
            parts = item.block.content if isinstance(item.block, SearchResult | Document) else None
            for part in parts or []:
                if isinstance(part, Text) and texts.claim(part.text, (item.role,)) is None:
                    yield LOST(f"The text of a {block_type(item.block)} never reached the upstream.", sent=part.text)


def _kind(block: Media) -> type:
    """What one protocol calls a file, another calls a document."""
    return File if isinstance(block, Document) else type(block)


def _compare(label: str, sent: Media, received: Media, leg: Leg) -> Iterator[Violation]:
    kind, other_kind = media_type(sent.source), media_type(received.source)
    if media_identity(sent.source) != media_identity(received.source):
        yield CHANGED(f"{label} has other bytes.", sent=_shown(sent), received=_shown(received))
    elif kind and other_kind != kind and (other_kind or (received.source.data and isinstance(sent, Image))):
        yield CHANGED(f"{label} has another media type.", sent=kind, received=other_kind or None)
    elif isinstance(sent, Image) and isinstance(received, Image) and (carry := leg.carry("media.detail")).sent:
        detail, other = sent.detail or "auto", received.detail or "auto"
        if detail != other and (carry.owed or received.detail):
            yield CHANGED(f"{label} has another level of detail.", sent=sent.detail, received=received.detail)


def _arrived_as_text(block: Media, texts: ReceivedTexts, leg: Leg) -> bool:
    data = media_identity(block.source)
    if not media_type(block.source).startswith("text/") or not isinstance(data, bytes):
        return False
    may_be_text = "text" in leg.carry("media.plain-text").rewrites
    return may_be_text and texts.claim(data.decode("utf-8", "replace"), (USER, TOOL), with_label=True) is not None


def _is_pasted(block: Media, received: list[Item], texts: ReceivedTexts) -> bool:
    data = _shown(block) or "\0"
    results = [inner for item in received if isinstance(item.block, ToolResult) for inner in item.block.content]
    in_result = any(isinstance(inner, Text) and data in inner.text for inner in results)
    return in_result or texts.claim(data, None, with_label=True) is not None


def _shown(block: Media) -> str | None:
    return block.source.data or block.source.url or block.source.text or block.source.file_id
