"""Finding the texts that were sent among those that arrived, however a gateway has joined or split them."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from nyro_conformance.judge.search import SearchableText

Position = tuple[int, int]
"""The place of a block among all that arrived, and an offset in its text."""

_SAMPLE = 300
_ALIKE = 0.5
_NEARBY = 16
"""How many free texts are looked at for a damaged copy."""

_SHORT = 8
"""A text of up to so many characters may be part of another word or number by chance."""

_FREE, _LABEL, _TAKEN = b"f", b"l", b"t"
"""The states of a character. A label stood beside a text that may have one: it can be claimed, but need not be."""
_FREE_STRETCH = re.compile(_FREE + b"+")
_LABEL_STRETCH = re.compile(_LABEL + b"+")


@dataclass
class Stretch:
    """A part of the received text, with the block in which it begins."""

    role: str
    place: int
    offset: int
    text: str

    @property
    def position(self) -> Position:
        return self.place, self.offset

    @cached_property
    def stripped(self) -> str:
        return self.text.strip()

    @cached_property
    def trigrams(self) -> set[str]:
        return _trigrams(self.text)


class _Block(NamedTuple):
    role: str
    place: int
    start: int
    run_start: int
    """Where its run starts: neighbours of one role are read as one text."""


class _Search(NamedTuple):
    text: str
    roles: tuple[str, ...] | None
    followed_by: str | None
    """What may continue the text's last word. None lets it stand anywhere, also inside a word."""


class ReceivedTexts:
    """Each character can be claimed once, so a text that was sent twice must arrive twice.

    All the runs stand in one text. Before and after each is a character that is taken already, so no claim spans two.
    """

    def __init__(self, blocks: Iterable[tuple[str, int, str]]) -> None:
        """Each block is a role, a place, and a text that is not empty."""
        self._blocks: list[_Block] = []
        self._states = bytearray()
        self._borders: set[int] = set()
        pieces = []
        run_start = 0
        for role, place, text in blocks:
            if not self._blocks or (self._blocks[-1].role, self._blocks[-1].place) != (role, place - 1):
                pieces.append(self._border())
                run_start = len(self._states)
            self._blocks.append(_Block(role, place, len(self._states), run_start))
            pieces.append(text)
            self._states += _FREE * len(text)
        self._whole = SearchableText("".join([*pieces, self._border()]))
        self._starts = {block.place: block.start for block in self._blocks}
        self._cursor = 0
        self._skips: dict[_Search, dict[int, int]] = defaultdict(dict)
        self._leftovers: dict[str, list[Stretch]] | None = None
        self._claimed_places: set[int] = set()
        self.are_regrouped = False
        """Whether two claimed texts shared a block, or one ran over several."""

    def claim(
        self, text: str, roles: tuple[str, ...] | None, *, with_label: bool = False, followed_by: str | None = ""
    ) -> Stretch | None:
        """Take the first free copy after the last claim, or else before it. `with_label` excuses what is round it.

        A short text is not taken out of a longer word, unless that goes on with the text that it is `followed_by`.
        """
        if not text:
            return None
        search = _Search(text, roles, followed_by if len(text) <= _SHORT else None)
        start = self._find_free(search, self._cursor)
        if start < 0:
            start = self._find_free(search, 0)
        if start < 0:
            return None
        if not with_label:
            self._leftovers = None
        elif self._is_free(start):
            first, end = self._states.rfind(_TAKEN, 0, start) + 1, self._states.find(_TAKEN, start)
            self._states[first:end] = _LABEL * (end - first)
        first_block, last_block = self._block_at(start), self._block_at(start + len(text) - 1)
        self.are_regrouped |= first_block is not last_block or first_block.place in self._claimed_places
        self._claimed_places.add(last_block.place)
        return self._take(start, text)

    def claim_likeness(self, text: str, role: str, after: Position) -> Stretch | None:
        """Take the free text that could be a damaged copy of this one, from among the next few after a position."""
        trigrams = _trigrams(text)

        def overlap(free: Stretch) -> float:
            if free.stripped in text:
                return 1
            return 2 * len(trigrams & free.trigrams) / (len(trigrams) + len(free.trigrams))

        best = max(self._nearby(role, after), key=overlap, default=None)
        if best is None or (best.stripped not in text and _likeness(text, best.text) < _ALIKE):
            return None
        return self._take(self._start(best), best.text)

    def free_stretches(self) -> list[Stretch]:
        spans = (match.span() for match in _FREE_STRETCH.finditer(self._states))
        return [self._stretch(start, self._whole.text[start:end]) for start, end in spans]

    def unclaimed(self) -> list[Stretch]:
        """Whitespace between texts is how gateways join them, and is not listed."""
        return [free for free in self.free_stretches() if free.stripped]

    def has_labels(self) -> bool:
        """Whether words are left that only a claim `with_label` excused."""
        spans = (match.span() for match in _LABEL_STRETCH.finditer(self._states))
        return any(self._whole.text[start:end].strip() for start, end in spans)

    def padding(self) -> Iterator[Stretch]:
        """Free whitespace that stands before or after all the texts of a turn, and so joins nothing."""
        for free in self.free_stretches():
            start = self._start(free)
            opens, closes = start - 1 in self._borders, start + len(free.text) in self._borders
            if free.text.isspace() and opens != closes:
                yield free

    def _border(self) -> str:
        self._borders.add(len(self._states))
        self._states += _TAKEN
        return "\0"

    def _find_free(self, search: _Search, start: int) -> int:
        """A copy that cannot be claimed never can be again, so the next search for this text skips it."""
        text, roles, _ = search
        skips, passed = self._skips[search], []
        found = self._whole.find(text, start)
        while found >= 0:
            taken = self._states.rfind(_TAKEN, found, found + len(text))
            has_role = roles is None or self._block_at(found).role in roles
            if taken < 0 and has_role and not self._cuts_a_word(search, found):
                break
            passed.append(found)
            found = skips[found] if found in skips else self._whole.find(text, max(found, taken) + 1)
        skips.update(dict.fromkeys(passed, found))
        return found

    def _cuts_a_word(self, search: _Search, start: int) -> bool:
        if search.followed_by is None:
            return False
        end = start + len(search.text)
        is_followed = bool(search.followed_by) and self._whole.text.startswith(search.followed_by, end)
        return self._is_inside_word(start) or (self._is_inside_word(end) and not is_followed)

    def _is_inside_word(self, position: int) -> bool:
        """A word ends with its block, and where a text that was claimed begins or ends."""
        if _TAKEN in self._states[position - 1 : position + 1] or self._block_at(position).start == position:
            return False
        return _is_inside_word(self._whole.text, position)

    def _nearby(self, role: str, after: Position) -> list[Stretch]:
        """The next free texts of a role, going round from the last to the first."""
        if self._leftovers is None:
            self._leftovers = defaultdict(list)
            for free in self.unclaimed():
                self._leftovers[free.role].append(free)
        leftovers = self._leftovers[role]
        index = bisect_left(leftovers, after, key=lambda free: free.position)
        found: list[Stretch] = []
        while len(found) < min(_NEARBY, len(leftovers)):
            index %= len(leftovers)
            if self._is_free(self._start(leftovers[index])):
                found.append(leftovers[index])
                index += 1
            else:
                del leftovers[index]
        return sorted(found, key=lambda free: free.position)

    def _take(self, start: int, text: str) -> Stretch:
        self._states[start : start + len(text)] = _TAKEN * len(text)
        self._cursor = self._block_at(start).run_start
        return self._stretch(start, text)

    def _is_free(self, start: int) -> bool:
        return self._states.startswith(_FREE, start)

    def _block_at(self, start: int) -> _Block:
        return self._blocks[bisect_right(self._blocks, start, key=lambda block: block.start) - 1]

    def _stretch(self, start: int, text: str) -> Stretch:
        block = self._block_at(start)
        return Stretch(block.role, block.place, start - block.start, text)

    def _start(self, stretch: Stretch) -> int:
        return self._starts[stretch.place] + stretch.offset


def _trigrams(text: str) -> set[str]:
    sample = f" {text[:_SAMPLE].lower()} "
    return {sample[start : start + 3] for start in range(len(sample) - 2)}


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:_SAMPLE].lower(), other[:_SAMPLE].lower(), autojunk=False).ratio()


def _is_inside_word(text: str, position: int) -> bool:
    """Only scripts with spaces between their words can tell."""
    pair = text[max(0, position - 1) : position + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


def has_whole(text: str, part: str) -> bool:
    """As `in`, except that a short part does not count inside a longer word or number."""
    start = text.find(part)
    while start >= 0 and len(part) <= _SHORT:
        # After a backslash, the letter before the part is that of an escape.
        opens_inside = _is_inside_word(text, start) and not text.endswith("\\", 0, start - 1)
        if not (opens_inside or _is_inside_word(text, start + len(part))):
            break
        start = text.find(part, start + 1)
    return start >= 0


def without(whole: str, pieces: Iterable[str]) -> str:
    """What is left of a text when the first free copy of each piece is taken out."""
    texts = ReceivedTexts([("", 0, whole)] if whole else [])
    for piece in pieces:
        texts.claim(piece, None, followed_by=None)
    return "".join(free.text for free in texts.free_stretches())


def joins(whole: str, pieces: list[str]) -> bool:
    """Whether a text is exactly these pieces, with nothing but whitespace between one and the next."""
    position = 0
    for number, piece in enumerate(filter(None, pieces)):
        start = whole.find(piece, position)
        if start < 0 or whole[position:start].strip() or (number == 0 and start > 0):
            return False
        position = start + len(piece)
    return position == len(whole)
