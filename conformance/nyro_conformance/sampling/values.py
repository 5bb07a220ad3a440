"""Texts, numbers and JSON values of the kinds that gateways damage."""

from itertools import chain, cycle
from typing import Any

from nyro_conformance.sampling.dice import Dice

AWKWARD_CHARACTERS: dict[str, tuple[str, ...]] = {
    "astral": ("\U0001f600", "\U00020bb7", "\U0001f469\u200d\U0001f4bb", "\U0001f1ef\U0001f1f5", "\U0010fffd"),
    "combining": ("e\u0301", "a\u0323\u0308", "\u0915\u094d\u0937", "\u1100\u1161", "\u2764\ufe0f"),
    "accented": ("\xe9", "\xdf", "\xff", "\u0130", "\u03c2", "\u0416", "\u20ac"),
    "cjk": ("\u65e5\u672c", "\ud55c", "\u3002", "\u0e01"),
    "right-to-left": ("\u05e9\u05dc", "\u0633\u0644", "\u200f", "\u202e"),
    "compatibility": ("\ufb01", "\u212b", "\uff21", "\xb2", "\u2026"),
    "typographic": ("\u201c", "\u201d", "\u2019", "\u2014", "\u2013"),
    "invisible": ("\u200b", "\ufeff", "\xad", "\u200d", "\u2060", "\U000e0041"),
    "unassigned": ("\ufffd", "\uffff", "\ufffe", "\ue000"),
    "line-separators": ("\u2028", "\u2029", "\x85"),
    "nul": ("\x00",),
    "controls": ("\x01", "\x08", "\x0b", "\x0c", "\x1b[0m", "\x1e", "\x7f", "\x9f"),
    "carriage-returns": ("\r", "\r\n", "\r\n\r\n"),
    "newlines": ("\n", "\n\n", "\n\n\n\n", " \n"),
    "spaces": (" ", "  ", "\t", "    "),
    "wide-spaces": ("\xa0", "\u3000", "\u2003", "\u202f"),
    "quotes": ('"', "'", '""', "`", '\\"'),
    "backslashes": ("\\", "\\\\", "\\n", "\\u0041", "C:\\temp\\new", "\\/"),
    "markup": ("<", ">", "&", "&amp;", "<b>x</b>", "</script>", "<!-- x -->"),
    "brackets": ("{", "}", "[", "]", "}{", ",}", "()"),
    "templates": ("${x}", "{{x}}", "{0}", "%s", "%", "%%", "$1", "$&"),
    "addresses": ("https://example.invalid/a?b=c&d=%20+#e", "a@example.invalid", "../", "/", "~", "|", ";", "*_^!"),
}
"""What is awkward wherever it stands in a text, by category."""

LOOKALIKES: dict[str, tuple[str, ...]] = {
    "json-objects": ('{"a": 1}', '{"b":[1.0,null],"a":"\\u00e9"}', "{}", '{"type": "text", "text": "x"}'),
    "json-arrays": ("[1, 2]", "[]", '["a"]', '[{"a": null}]'),
    "json-scalars": ("null", "true", "false", "0", "007", "1.50", "1e3", "-1", '"quoted"'),
    "broken-json": ('{"a": ', "{'a': 1}", "[1,", '{"error": {"message": "x"}'),
    "done": ("[DONE]", "data: [DONE]", "data: [DONE]\n\n"),
    "events": ("data: x", 'data: {"a":1}\n\n', "event: error\ndata: {}\n\n", "\n\ndata: ", ": ping", "id: 1"),
    "empty-words": ("None", "undefined", "NaN", "[object Object]", "2024-01-02T03:04:05Z"),
    "model-markers": ("<think>x</think>", "<|im_end|>", "\n\nHuman: x", "</s>", "<tool_call>{}</tool_call>"),
    "protocol-words": ("assistant", "error", "message_stop", '"finish_reason":"stop"', "system: x", "model"),
    "fences": ("```json\n{}\n```", "```", "# x\n- y", "data:text/plain;base64,eA=="),
}
"""What can be mistaken for something else, above all when it is the whole text."""

LONG = "long"
CATEGORIES = (*AWKWARD_CHARACTERS, *LOOKALIKES, LONG)
_FRAGMENTS = AWKWARD_CHARACTERS | LOOKALIKES
_ALL_CHARACTERS = tuple(chain.from_iterable(AWKWARD_CHARACTERS.values()))
_PADDINGS = ("", "", "", " ", "\n", "\t", "  ", "\r\n", "\n\n", "\xa0", "\ufeff")
_WORDS = ("apple", "Bridge", "cloud nine", "DUNE", "ember", "Fjord 42", "grove.", "harbour")

_PLAIN_KEYS = ("city", "count", "note", "when")
_HAZARDOUS_KEYS = ("type", "__proto__", "constructor", "properties", "id", "name", "content", "$ref", "")
_KEYS = (
    *("required", "items", "default", "title", "description", "enum", "format", "additionalProperties", "$schema"),
    *("role", "text", "model", "stream", "error", "arguments", "input", "output", "cache_control", "toString"),
    *("snake_case", "camelCase", "UPPER", "_private", "a.b", "a/b", "a b", "a-b", "0", "10", "2", "null", "length"),
)
NUMBERS: dict[str, tuple[int | float, ...]] = {
    "zero": (0,),
    "small": (1, 7, 42, 1000),
    "negative": (-1, -273, -0.5),
    "fraction": (0.1, 2.5, 0.30000000000000004, 3.141592653589793, 123456.789012345),
    "whole-float": (1.0, 0.0, -0.0, 100.0),
    "exponent": (1e-7, 1e21, 1.5e300, 5e-324),
    "wide": (2**31, 2**32 + 1, -(2**31) - 1, 2**53 - 1),
    "big": (2**53 + 1, 2**63 - 1, -(2**63) - 1, 2**64 + 1, 10**30 + 7),
}
_DEPTHS = (4, 7, 12, 22, 34, 66)


class Values:
    """Draws on a few categories only, so that a gateway that fails on one is still tried on the others."""

    def __init__(self, dice: Dice, categories: tuple[str, ...] = CATEGORIES, *, mixing: int = 0) -> None:
        """`mixing` is the chance, in percent, that a text is a mix of awkward characters from every category."""
        self._dice = dice
        self._mixing = mixing
        self._categories = categories

    def text(self) -> str:
        """Never blank."""
        text = self.fragment()
        return text if text.strip() else text + self._dice.pick(_WORDS) + text

    def fragment(self) -> str:
        """As `text`, but it may be only whitespace."""
        dice = self._dice
        if not self._categories or not dice.chance(90):
            return dice.pick(_WORDS)
        category = dice.pick(self._categories)
        if category == LONG:
            return _long(dice, dice.pick((300, 1100, 4200)))
        if dice.chance(self._mixing):
            mixed = dice.some(lambda: dice.pick(_ALL_CHARACTERS) + dice.pick(("", "x", "Y z")), 8, 24)
            return dice.pick(_PADDINGS) + "".join(mixed) + self._piece(category) + dice.pick(_PADDINGS)
        if dice.chance(60 if category in LOOKALIKES else 10):
            return dice.pick(_FRAGMENTS[category])
        pieces = [self._piece(category) if dice.chance(60) else ""]
        for _ in range(dice.between(1, 3)):
            pieces += [dice.pick(_WORDS), self._piece(dice.pick(self._categories)) + self._piece(category)]
        return "".join(pieces) + ("" if dice.chance(60) else dice.pick(_WORDS))

    def key(self) -> str:
        dice = self._dice
        kind = dice.below(8)
        if kind == 7:
            return self.text()[:40]
        if kind > 4:
            return dice.pick(_KEYS)
        return dice.pick(_HAZARDOUS_KEYS if kind > 1 else _PLAIN_KEYS)

    def keys(self, most: int) -> list[str]:
        return self._dice.some(self.key, 1, most)

    def number(self) -> int | float:
        return self._dice.pick(NUMBERS[self._dice.pick(tuple(NUMBERS))])

    def json_object(self, depth: int = 2) -> dict[str, Any]:
        return {key: self.json_value(depth - 1) for key in self.keys(1 + 2 * depth)}

    def json_value(self, depth: int = 2) -> Any:
        dice = self._dice
        kind = dice.below(19 if depth > 0 else 14)
        if kind < 4:
            return self.number()
        if kind < 8:
            return self.fragment()
        if kind < 14:
            return _empties()[kind - 8]
        if kind < 16:
            return dice.some(lambda: self.json_value(depth - 1), 1, 4)
        if kind == 16:
            return self.json_object(depth)
        if kind == 17:
            return self._nested()
        # Unsorted and with repeats, so that a gateway that sorts a list or makes a set of it shows.
        return [number * 7 % 5 for number in range(dice.pick((3, 12, 130)), 0, -1)]

    def _piece(self, category: str) -> str:
        return self._dice.pick(_FRAGMENTS.get(category, ("-",)))

    def _nested(self) -> Any:
        value = self.json_value(0)
        containers = cycle(self._dice.pick(((dict,), (list,), (dict, list))))
        for _ in range(self._dice.pick(_DEPTHS)):
            value = [value] if next(containers) is list else {"in": value}
        return value


TextPattern = tuple[str, ...] | str | int
"""Pieces that each text holds all of, the whole of each text, or the length of each text."""
TEXT_PATTERNS: tuple[TextPattern, ...] = (
    *AWKWARD_CHARACTERS.values(),
    *LOOKALIKES.values(),
    *(1100, 4200, 17_000, 70_000),
    *(text for texts in LOOKALIKES.values() for text in texts),
)


class PatternValues(Values):
    """Every text has the same pattern."""

    def __init__(self, dice: Dice, pattern: TextPattern) -> None:
        super().__init__(dice, ())
        self._pattern = pattern

    def fragment(self) -> str:
        dice, pattern = self._dice, self._pattern
        if isinstance(pattern, str):
            return pattern
        if isinstance(pattern, int):
            return _long(dice, pattern)
        first, *others = dice.sample(pattern, len(pattern))
        return first + "".join(dice.pick(_WORDS) + piece for piece in (*others, first))


class ExhaustiveValues(Values):
    """Every object has every awkward key, and every awkward value both as a member and in a list."""

    def keys(self, most: int) -> list[str]:
        return [*_HAZARDOUS_KEYS, *_KEYS, "cl\xe9"] if most > 2 else super().keys(most)

    def json_object(self, depth: int = 2) -> dict[str, Any]:
        values = [*_empties(), *(number for numbers in NUMBERS.values() for number in numbers), "1", "true", "null"]
        members = dict(zip(self.keys(len(values)), self._dice.sample(values, len(values)), strict=False))
        return members | {"all": values, "deep": self._nested(), "mimics": _lookalike_objects()}

    def json_value(self, depth: int = 2) -> Any:
        return _lookalike_objects()[0] if depth > 0 and self._dice.chance(20) else super().json_value(depth)


def _empties() -> tuple[Any, ...]:
    return None, False, True, "", [], {}


def _lookalike_objects() -> list[dict[str, Any]]:
    """Data that looks like a schema or a block, and that a rewrite of those must leave alone."""
    return [
        {"type": "STRING", "nullable": True, "minItems": "1", "additionalProperties": False},
        {"type": "object", "properties": {"a": {"type": "string"}}},
        {"type": "text", "text": "x", "cache_control": {"type": "ephemeral"}},
    ]


def _long(dice: Dice, length: int) -> str:
    """Numbered words, so that a piece that is lost or repeated shows."""
    separator = dice.pick((" ", "-", "\n", "\xe9"))
    first = dice.serial() * 100_000
    return separator.join(f"w{first + number}" for number in range(length // 8 + 1))
