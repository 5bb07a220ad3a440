"""Images, audio and files in a prompt."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple

from nyro_conformance.judge.blocks import is_own
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import AS_TEXT, MEDIA_IDENTITY, USER_MESSAGE, media_identity, media_type
from nyro_conformance.judge.pairing import Match, pair_up, unpaired
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.conversation import ASSISTANT, TOOL, USER, Item, result_texts
from nyro_conformance.judge.request.prompt import ORDER_CHANGED, ROLE_CHANGED
from nyro_conformance.judge.request.resolution import asked_levels, compare_resolution
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.judge.request.wire_places import holder_of
from nyro_conformance.judge.texts import ReceivedTexts
from nyro_conformance.pointers import nodes
from nyro_conformance.protocols.shared.images import type_of_image
from nyro_conformance.rules import MUST, Change, Feature, Harm, Rule, RuleSet, Side, Subject, Violation
from nyro_ir.content import Document, File, Image, Media, SearchResult, Text, ToolResult, ToolUse, block_type
from nyro_ir.jsonio import dumps_text

RULES = RuleSet(Side.REQUEST, Feature.MEDIA, Harm.MEANING, source=sources.MEDIA)
LOST = RULES.add(
    "request.media.lost",
    MUST,
    Change.LOST,
    "Every image, recording and file reaches the upstream as media.",
    title="Media never reaches the upstream",
)
CHANGED = RULES.add(
    "request.media.changed",
    MUST,
    Change.CHANGED,
    "Media keeps its bytes, its type and its level of detail.",
    title="Media is changed on its way to the upstream",
)
INVENTED = RULES.add(
    "request.media.invented",
    MUST,
    Change.INVENTED,
    "No media is added or repeated.",
    title="Media is added or repeated",
)
SHOWN_BY_USER = RULES.tolerance(
    "model-media-as-user", "Where a model's turn holds no media, what the model made may follow in a user's turn."
)
TRUE_TYPE = RULES.tolerance("true-image-type", "An image with a wrong media type may get the one that its bytes have.")
ORIGINAL_DETAIL = RULES.tolerance(
    "original-detail", "Chat gained the detail `original` after Responses did, so it may become `high` or `auto`."
)
_ENDING = 32


def may_leave_model_turn(item: Item, leg: Leg) -> bool:
    is_from_model = item.role == ASSISTANT and isinstance(item.block, Media)
    return is_from_model and not leg.is_native and not leg.receiver.requests.model_turns_hold_media


def is_plain_image(item: Item) -> bool:
    """Whether every model that takes images takes this one: a user's inline PNG or JPEG, under its true type."""
    if item.role != USER or item.within or not isinstance(item.block, Image):
        return False
    kind = type_of_image(item.block.source.data or "")
    return kind in ("image/png", "image/jpeg") and kind == media_type(item.block.source)


class _Media(NamedTuple):
    item: Item
    block: Media


class MediaComparison:
    def __init__(self, sent: RequestView, received: RequestView, texts: ReceivedTexts, leg: Leg) -> None:
        self._sent, self._received, self._texts, self._leg = sent, received, texts, leg
        self._sent_calls, self._received_calls = _calls_of_media(sent.items), _calls_of_media(received.items)

    def violations(self) -> Iterator[Violation]:
        ours, theirs = _media(self._sent.items), _media(self._received.items)
        yield from self._compare_sources()
        pairs = pair_up(ours, theirs, Match(lambda media: media_identity(media.block.source) or ""), Match(_kind))
        for index, media in enumerate(ours):
            label = f"{block_type(media.block).capitalize()} {index + 1}"
            label += ", from a tool," if media.item.within else ""
            if index in pairs:
                other = theirs[pairs[index]]
                media.item.arrived = other.item.place, 0
                yield from self._compare_content(label, media, other)
                yield from self._compare_place(label, media, other)
            elif not self._leg.tolerates(AS_TEXT, self._arrived_as_text(media)):
                yield self._lost(label, media)
        for earlier, later in pairwise(pairs):
            result = ours[earlier].item.within
            if result is not None and result is ours[later].item.within and pairs[later] < pairs[earlier]:
                message = "The media of one tool result changed places."
                yield self._violation(ORDER_CHANGED, message, ours[later], theirs[pairs[later]])
        for index in unpaired(theirs, pairs):
            item, block = theirs[index]
            message = f"Media of the kind {block_type(block)} was added."
            yield INVENTED(message, received=_shown(block), received_at=self._received.at(item))

    def _compare_sources(self) -> Iterator[Violation]:
        """Search results and documents made of blocks, where they can only be texts."""
        if AS_TEXT.name not in self._leg.carry("source").rewrites:
            return
        for item in self._sent.items:
            for source, text in _texts_of_sources(item):
                in_result = item.role == TOOL
                has_arrived = self._claim_anywhere(text, item) if in_result else self._texts.claim(text, (item.role,))
                if not self._leg.tolerates(AS_TEXT, has_arrived):
                    message = f"The text of a {block_type(source)} never reached the upstream."
                    lost = LOST(message, sent=text, sent_at=self._sent.at(item))
                    yield lost.about("source", "The text of a search result or a document never reaches the upstream")

    def _compare_content(self, label: str, media: _Media, other: _Media) -> Iterator[Violation]:
        def changed(what: str, sent: str | None, received: str | None) -> Violation:
            """A type or a level of detail stands beside the data."""
            return CHANGED(
                f"{label} has {what}.",
                sent=sent,
                received=received,
                sent_at=holder_of(self._sent.at(media.item)),
                received_at=holder_of(self._received.at(other.item)),
            )

        ours, theirs = media.block, other.block
        if media_identity(ours.source) != media_identity(theirs.source):
            if (theirs.source.data or theirs.source.url or "").startswith("data:"):
                what = f"has a whole data URL where {'only its base64' if theirs.source.data else 'a link'} belongs"
                subject = Subject("data-url", "A data URL is passed on whole, where the upstream does not read one")
            else:
                what, subject = "has other bytes", Subject("bytes", "Media arrives with other bytes")
            yield self._violation(CHANGED, f"{label} {what}.", media, other)._replace(subject=subject)
            return
        self._leg.tolerates(MEDIA_IDENTITY, _shown(ours) != _shown(theirs))
        has_true_type = type_of_image(theirs.source.data or "") == media_type(theirs.source)
        if self._leg.tolerates(AS_TEXT, _became_plain_text(ours, theirs) and not self._leg.is_native):
            return
        if _has_other_type(ours, theirs) and not self._leg.tolerates(TRUE_TYPE, has_true_type):
            retyped = changed("another media type", media_type(ours.source), media_type(theirs.source) or None)
            yield retyped.about("type", "Media arrives with another media type")
        elif isinstance(ours, Image) and isinstance(theirs, Image):
            for found in self._compare_detail(label, ours, theirs):
                sent_at, received_at = holder_of(self._sent.at(media.item)), holder_of(self._received.at(other.item))
                yield found._replace(sent_at=sent_at, received_at=received_at)

    def _compare_detail(self, label: str, ours: Image, theirs: Image) -> Iterator[Violation]:
        # A client's resolution is no field of the image. On its own route the rules on fields judge it.
        if self._leg.sender.requests.read_resolution is not None or not self._leg.carry("media.detail").sent:
            return
        if read_resolution := self._leg.receiver.requests.read_resolution:
            resolution = read_resolution(self._received.request, theirs)
            yield from compare_resolution(ours, resolution, self._levels, self._leg)
        elif _detail(ours) != _detail(theirs):
            is_nearest = ours.detail == "original" and _detail(theirs) in ("high", "auto")
            if self._leg.tolerates(ORIGINAL_DETAIL, is_nearest and not self._leg.is_native):
                return
            message = f"{label} has {'another' if theirs.detail else 'no'} level of detail."
            violation = CHANGED(message, sent=ours.detail, received=theirs.detail).about(
                "detail", "An image's level of detail is dropped or changed"
            )
            if theirs.detail is None:
                yield from self._leg.missed("media.detail", violation)
            else:
                yield violation

    def _compare_place(self, label: str, media: _Media, other: _Media) -> Iterator[Violation]:
        item, other_item = media.item, other.item
        may_follow = item.within is not None and USER_MESSAGE.name in self._leg.carry("result.media").rewrites
        if self._leg.tolerates(SHOWN_BY_USER, other_item.role == USER and may_leave_model_turn(item, self._leg)):
            return
        if other_item.role != item.role:
            if not self._leg.tolerates(USER_MESSAGE, may_follow and other_item.role == USER):
                message = f"{label} arrived with the role {other_item.role!r}."
                yield self._violation(ROLE_CHANGED, message, media, other)
        elif self._sent_calls.get(item.place) != self._received_calls.get(other_item.place):
            yield self._violation(CHANGED, f"{label} is now in the result of another call.", media, other)

    def _arrived_as_text(self, media: _Media) -> bool:
        item, block = media
        data = media_identity(block.source)
        if not media_type(block.source).startswith("text/") or not isinstance(data, bytes):
            return False
        if AS_TEXT.name not in self._leg.carry("media.plain-text").rewrites:
            return False
        text = data.decode("utf-8", "replace")
        return not text or self._claim_anywhere(text, item)

    def _claim_anywhere(self, text: str, item: Item) -> bool:
        """Among the user's words, or in the result of the item's own call, which may have been written as JSON."""
        if self._texts.claim(text, (USER, TOOL), with_label=True):
            return True
        call = self._sent_calls.get(item.place)
        # A result that names no call has a finding of its own.
        calls = None if call is None else (str(call), str(None))
        return any(self._result_texts.claim(form, calls, with_label=True) for form in (text, dumps_text(text)[1:-1]))

    def _lost(self, label: str, media: _Media) -> Violation:
        place = self._pasted_at(media.block)
        if place is None:
            received_at = self._unread_at(media.block)
            how = "arrived in a form that the upstream does not read" if received_at else "never reached the upstream"
            lost = LOST(f"{label} {how}.", sent_at=self._sent.at(media.item), received_at=received_at)
            return lost._replace(subject=_subject_of_loss(media))
        received_at = self._received.at_place(place)
        pasted = LOST(f"{label} was pasted in as text.", sent_at=self._sent.at(media.item), received_at=received_at)
        if media.item.within:
            return pasted.about("in-result.as-text", "Media in a tool result is pasted in as text")
        return pasted.about("as-text", "The user's media is pasted in as text")

    def _unread_at(self, block: Media) -> str | None:
        """The object that has the media's data, unless that is another copy of it."""
        data = _shown(block)
        if not data or data in self._received_data:
            return None
        alike = self._strings_by_ending.get(data[-_ENDING:], [])
        return holder_of(next((at for at, text in alike if text.endswith(data)), None))

    def _pasted_at(self, block: Media) -> int | None:
        """The place of the received result or text that has the media's data in it."""
        data = _shown(block)
        if not data:
            return None
        found = self._result_texts.claim(data, None) or self._texts.claim(data, None, with_label=True)
        return None if found is None else found.place

    @cached_property
    def _received_data(self) -> set[str | None]:
        return {_shown(media.block) for media in _media(self._received.items)}

    @cached_property
    def _strings_by_ending(self) -> dict[str, list[tuple[str, str]]]:
        """Each received string with its pointer, by its last characters."""
        found = defaultdict(list)
        for at, node in nodes(self._received.places.document):
            if type(node) is str:
                found[node[-_ENDING:]].append((at, node))
        return found

    @cached_property
    def _levels(self) -> set[str | None]:
        return asked_levels(media.block for media in _media(self._sent.items))

    @cached_property
    def _result_texts(self) -> ReceivedTexts:
        """Each has the number of its call for a role."""
        items = self._received.items
        texts = {
            item.place: "\n".join(result_texts(item.block)) for item in items if isinstance(item.block, ToolResult)
        }
        return ReceivedTexts((str(self._received_calls[place]), place, text) for place, text in texts.items() if text)

    def _violation(self, rule: Rule, message: str, media: _Media, other: _Media) -> Violation:
        return rule(
            message,
            sent=_shown(media.block),
            sent_at=self._sent.at(media.item),
            received_at=self._received.at(other.item),
        )


def _media(items: list[Item]) -> list[_Media]:
    return [_Media(item, item.block) for item in items if isinstance(item.block, Media) and not is_own(item.block)]


def _texts_of_sources(item: Item) -> Iterator[tuple[SearchResult | Document, str]]:
    """A document in a result is an item of its own, and a search result is not."""
    sources: list[SearchResult | Document] = []
    if isinstance(item.block, SearchResult | Document):
        sources = [item.block]
    elif isinstance(item.block, ToolResult):
        sources = [block for block in item.block.content if isinstance(block, SearchResult)]
    for source in sources:
        yield from ((source, part.text) for part in source.content or [] if isinstance(part, Text) and part.text)


def _subject_of_loss(media: _Media) -> Subject:
    """Each of these has its own code in a gateway."""
    if media.item.within:
        return Subject("in-result", "Media in a tool result never reaches the upstream")
    if media.block.source.file_id:
        return Subject("file-id", "A file that is named by its id is dropped, and the request is not refused")
    kind = "file" if _kind(media) is File else block_type(media.block)
    return Subject(kind, f"The user's {kind} never reaches the upstream")


def _calls_of_media(items: list[Item]) -> dict[int, int | None]:
    """For the place of each result, and of each piece of media in one, the number of the call that it answers."""
    calls: dict[int, int | None] = {}
    latest: dict[str, int] = {}
    numbers = count()
    for item in items:
        if isinstance(item.block, ToolUse):
            latest[item.block.id] = next(numbers)
        elif isinstance(result := item.within or item.block, ToolResult):
            calls[item.place] = latest.get(result.tool_use_id)
    return calls


def _kind(media: _Media) -> type:
    """What one protocol calls a file, another calls a document."""
    return File if isinstance(media.block, Document) else type(media.block)


def _has_other_type(sent: Media, received: Media) -> bool:
    kind, other_kind = media_type(sent.source), media_type(received.source)
    if not kind or kind == other_kind:
        return False
    # A link needs no type, and some protocols give a file none. The bytes of an image always have one.
    return bool(other_kind) or (isinstance(sent, Image) and bool(received.source.data))


def _became_plain_text(sent: Media, received: Media) -> bool:
    is_text = media_type(sent.source).startswith("text/")
    return is_text and media_type(received.source) == "text/plain" and _has_other_type(sent, received)


def _detail(image: Image) -> str:
    return image.detail or "auto"


def _shown(block: Media) -> str | None:
    return block.source.data or block.source.url or block.source.text or block.source.file_id
