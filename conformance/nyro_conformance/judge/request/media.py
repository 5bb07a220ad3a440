"""Images, audio and files in a prompt."""

from collections.abc import Iterator
from itertools import count, pairwise

from nyro_conformance.judge.blocks import is_own
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import media_identity, media_type
from nyro_conformance.judge.pairing import Match, pair_up, unpaired
from nyro_conformance.judge.request.conversation import TOOL, USER, Item
from nyro_conformance.judge.request.prompt import ORDER_CHANGED, ROLE_CHANGED
from nyro_conformance.judge.search import SearchableText
from nyro_conformance.judge.texts import ReceivedTexts
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.content import Document, File, Image, Media, SearchResult, Text, ToolResult, ToolUse, block_type

RULES = RuleSet(Side.REQUEST, Feature.MEDIA, Harm.MEANING)
LOST = RULES.add(
    "request.media.lost", MUST, Change.LOST, "Every image, recording and file reaches the upstream as media."
)
CHANGED = RULES.add(
    "request.media.changed", MUST, Change.CHANGED, "Media keeps its bytes, its type and its level of detail."
)
INVENTED = RULES.add("request.media.invented", MUST, Change.INVENTED, "No media is added or repeated.")


def compare_media(sent: list[Item], received: list[Item], texts: ReceivedTexts, leg: Leg) -> Iterator[Violation]:
    ours, theirs = _media(sent), _media(received)
    yield from _compare_sources(sent, texts, leg)
    pairs = pair_up(
        [block for _, block in ours],
        [block for _, block in theirs],
        Match(lambda block: media_identity(block.source) or ""),
        Match(_kind),
    )
    our_calls, their_calls = _calls_of_media(sent), _calls_of_media(received)
    result_texts = _result_texts(received)
    for index, (item, block) in enumerate(ours):
        label = f"{block_type(block).capitalize()} {index + 1}" + (", from a tool," if item.within else "")
        if index in pairs:
            twin, other = theirs[pairs[index]]
            item.arrived = twin.place, 0
            yield from _compare(label, block, other, leg)
            may_follow = item.within is not None and "user-message" in leg.carry("result.media").rewrites
            if twin.role != item.role and not (may_follow and twin.role == USER):
                yield ROLE_CHANGED(f"{label} arrived with the role {twin.role!r}.", sent=_shown(block))
            elif item.within and twin.within and our_calls[item.place] != their_calls[twin.place]:
                yield CHANGED(f"{label} is now in the result of another call.", sent=_shown(block))
        elif not _arrived_as_text(block, texts, leg):
            how = "was pasted in as text" if _is_pasted(block, result_texts, texts) else "never reached the upstream"
            yield LOST(f"{label} {how}.", sent=_shown(block))
    for index, after in pairwise(pairs):
        if ours[index][0].within is ours[after][0].within is not None and pairs[after] < pairs[index]:
            yield ORDER_CHANGED("The media of one tool result changed places.", sent=_shown(ours[after][1]))
    for index in unpaired(theirs, pairs):
        yield INVENTED(
            f"Media of the kind {block_type(theirs[index][1])} was added.", received=_shown(theirs[index][1])
        )


def _media(items: list[Item]) -> list[tuple[Item, Media]]:
    return [(item, item.block) for item in items if isinstance(item.block, Media) and not is_own(item.block)]


def _calls_of_media(items: list[Item]) -> dict[int, int | None]:
    """For the place of each piece of media in a result, the number of the call that the result answers."""
    calls: dict[int, int | None] = {}
    latest: dict[str, int] = {}
    numbers = count()
    for item in items:
        if isinstance(item.block, ToolUse):
            latest[item.block.id] = next(numbers)
        elif item.within:
            calls[item.place] = latest.get(item.within.tool_use_id)
    return calls


def _result_texts(items: list[Item]) -> SearchableText:
    parts = (part for item in items if isinstance(item.block, ToolResult) for part in item.block.content)
    return SearchableText("\n".join(part.text for part in parts if isinstance(part, Text)))


def _compare_sources(sent: list[Item], texts: ReceivedTexts, leg: Leg) -> Iterator[Violation]:
    """Search results and documents made of blocks, where they can only be texts."""
    if "text" in leg.carry("source").rewrites:
        for item in sent:
            parts = item.block.content if isinstance(item.block, SearchResult | Document) else None
            for part in parts or []:
                if isinstance(part, Text) and part.text and texts.claim(part.text, (item.role,)) is None:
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
    text = data.decode("utf-8", "replace")
    return may_be_text and (not text or texts.claim(text, (USER, TOOL), with_label=True) is not None)


def _is_pasted(block: Media, result_texts: SearchableText, texts: ReceivedTexts) -> bool:
    data = _shown(block) or "\0"
    return data in result_texts or texts.claim(data, None, with_label=True) is not None


def _shown(block: Media) -> str | None:
    return block.source.data or block.source.url or block.source.text or block.source.file_id
