"""Looking for many texts in one long text, without reading all of it for each."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

_SCANS = 32
"""How many times over the text may be read before an index is the cheaper way."""
_WINDOW = 48
"""How many characters from each position the index is sorted by."""


class SearchableText:
    """`find`, `count` and `in` act as on a `str`. The first searches scan, and later ones use a suffix array."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._scanned = 0
        self._suffixes: dict[str, Sequence[int]] = {}
        self._candidates: dict[str, list[int]] = {}

    def __contains__(self, part: str) -> bool:
        return self.find(part) >= 0

    def find(self, part: str, start: int = 0) -> int:
        if not part or self.text.startswith(part, start):
            return self.text.find(part, start)
        if self._scanned <= _SCANS * len(self.text):
            found = self.text.find(part, start)
            self._scanned += (found if found >= 0 else len(self.text)) - start
            return found
        if part not in self._candidates:
            self._candidates[part] = self._possible_starts(part)
        candidates = self._candidates[part]
        for index in range(bisect_left(candidates, start), len(candidates)):
            if self.text.startswith(part, candidates[index]):
                return candidates[index]
        return -1

    def count(self, part: str) -> int:
        if not part:
            return len(self.text) + 1
        copies, position = 0, self.find(part)
        while position >= 0:
            copies, position = copies + 1, self.find(part, position + len(part))
        return copies

    def _possible_starts(self, part: str) -> list[int]:
        """Where the part would start, going by the rarest of its windows."""
        last = max(0, len(part) - _WINDOW)
        ranges = {offset: self._range(part[offset : offset + _WINDOW]) for offset in (*range(0, last, _WINDOW), last)}
        rarest = min(ranges, key=lambda offset: len(ranges[offset]))
        suffixes = self._suffixes[part[rarest]]
        return sorted(suffixes[index] - rarest for index in ranges[rarest])

    def _range(self, window: str) -> range:
        """The suffixes that begin with a window. They are sorted one initial at a time, which keeps memory small."""
        text, initial = self.text, window[0]
        if initial not in self._suffixes:
            starts = (match.start() for match in re.finditer(re.escape(initial), text))
            self._suffixes[initial] = array("q", sorted(starts, key=lambda start: text[start : start + _WINDOW]))

        def beginning(start: int) -> str:
            return text[start : start + len(window)]

        suffixes = self._suffixes[initial]
        return range(bisect_left(suffixes, window, key=beginning), bisect_right(suffixes, window, key=beginning))
