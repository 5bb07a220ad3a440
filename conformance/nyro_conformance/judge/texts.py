"""Finding the texts that were sent among those that arrived, however a gateway has joined or split them."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import chain

Position = tuple[int, int]
"""The place of a block among all that arrived, and an offset in its text."""

_SAMPLE = 300
_ALIKE = 0.5


@dataclass
class Stretch:
    """Received text that nothing has accounted for yet."""

    role: str
    place: int
    offset: int
    text: str
    is_label: bool = False
    """It stood beside a text that may have a label, so it needs no accounting for. It can still be claimed."""


class ReceivedTexts:
    """Each character can be claimed once, so a text that was sent twice must arrive twice."""

    def __init__(self) -> None:
        self._runs: list[list[Stretch]] = []
        self._lengths: list[int] = []
        self._last_place = -2
        self._cursor = 0

    def add(self, role: str, place: int, text: str) -> None:
        """Neighbours of one role are read as one text."""
        if place == self._last_place + 1 and self._runs[-1][0].role == role:
            self._runs[-1][0].text += text
            self._lengths[-1] += len(text)
        else:
            self._runs.append([Stretch(role, place, 0, text)])
            self._lengths.append(len(text))
        self._last_place = place

    def claim(self, text: str, roles: Container[str] | None, *, with_label: bool = False) -> Stretch | None:
        """Take the first free copy after the last claim, or else before it. `with_label` excuses what is round it."""
        for number in chain(range(self._cursor, len(self._runs)), range(self._cursor)):
            run = self._runs[number]
            for index, free in enumerate(run):
                start = free.text.find(text) if roles is None or free.role in roles else -1
                if start >= 0:
                    end = start + len(text)
                    is_label = with_label or free.is_label
                    before = Stretch(free.role, free.place, free.offset, free.text[:start], is_label)
                    after = Stretch(free.role, free.place, free.offset + end, free.text[end:], is_label)
                    run[index : index + 1] = [part for part in (before, after) if part.text]
                    self._cursor = number
                    return Stretch(free.role, free.place, free.offset + start, text)
        return None

    def claim_likeness(self, text: str, role: str) -> Stretch | None:
        """Take the free text that could be a damaged copy of this one."""

        def likeness(free: Stretch) -> float:
            if free.text.strip() in text:
                return 1
            return SequenceMatcher(None, text[:_SAMPLE].lower(), free.text[:_SAMPLE].lower(), autojunk=False).ratio()

        best = max((free for free in self.unclaimed() if free.role == role), key=likeness, default=None)
        return None if best is None or likeness(best) < _ALIKE else self.claim(best.text, (role,))

    def unclaimed(self) -> list[Stretch]:
        """Whitespace between texts is how gateways join them, and is not listed."""
        return [free for run in self._runs for free in run if free.text.strip() and not free.is_label]

    def padding(self) -> Iterator[Stretch]:
        """Free whitespace that stands before or after all the texts of a turn, and so joins nothing."""
        for run, length in zip(self._runs, self._lengths, strict=True):
            for free in run:
                if (
                    free.text.isspace()
                    and not free.is_label
                    and (free.offset == 0) != (free.offset + len(free.text) == length)
                ):
                    yield free


def joins(whole: str, pieces: list[str]) -> bool:
    """Whether a text is exactly these pieces, with nothing but whitespace between one and the next."""
    position = 0
    for number, piece in enumerate(filter(None, pieces)):
        start = whole.find(piece, position)
        if start < 0 or whole[position:start].strip() or (number == 0 and start > 0):
            return False
        position = start + len(piece)
    return position == len(whole)
