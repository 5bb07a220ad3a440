"""A notation for the shapes of a protocol's messages.

A tuple is one of its members, the plainest first. A dict is an object, in which a key that ends in `?` is optional,
one that ends in `??` is rare, and one that starts with `*` stands for the members of its value. A function is called
with the writer. Anything else is itself.
"""

import json
import re
from base64 import b64encode
from collections.abc import Callable
from typing import Any

from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.png import png
from nyro_conformance.sampling.values import CATEGORIES, LONG, Values
from nyro_ir.jsonio import JsonObject

Template = Any
TAG = re.compile(r"(?:zq\d{4}qz)")
"""What makes each generated value unlike any other, so that a law can follow it."""
UNKNOWN = "x_unknown"
"""How each unknown key and type starts."""

_CAPITAL = re.compile(r"[A-Z]")
_SHORT_CATEGORIES = tuple(category for category in CATEGORIES if category != LONG)


class TemplateWriter:
    def __init__(self, dice: Dice, *, quirks: bool, has_two_casings: bool = False) -> None:
        self.dice = dice
        self.values = Values(dice, _SHORT_CATEGORIES)
        self.quirks = dice.pick((0, 6, 25)) if quirks else 0
        """The chance of each, in percent."""
        self._snake = dice.pick((0, 0, 30, 100)) if quirks and has_two_casings else 0
        self._density = dice.pick((8, 25, 60))

    def write(self, template: Template) -> Any:
        if type(template) is tuple:
            return self.write(self.dice.pick(template))
        if type(template) is dict:
            return self._object(template)
        if type(template) is list:
            return [self.write(item) for item in template]
        return template(self) if callable(template) else template

    def word(self) -> str:
        return f"zq{self.dice.serial():04}qz"

    def text(self) -> str:
        kind = self.dice.below(12)
        if kind < 5:
            return self.word()
        if kind == 11 and self.quirks:
            return self.dice.pick(("", " ", "\n", f"\ud83d{self.word()}"))
        if kind == 10:
            return self.values.text()
        return self.values.fragment() + self.word() + self.values.fragment()

    def _object(self, template: JsonObject) -> JsonObject:
        dice = self.dice
        written: JsonObject = {}
        for key, inner in template.items():
            name = key.rstrip("?")
            is_optional = name != key
            if is_optional and not dice.chance(self._density // 6 if key.endswith("??") else self._density):
                continue
            if name.startswith("*"):
                written |= self.write(inner)
                continue
            if dice.chance(self._snake):
                name = _CAPITAL.sub(lambda found: f"_{found[0].lower()}", name)
            is_null = is_optional and dice.chance(self.quirks)
            written[name] = None if is_null else self.write(inner)
        if dice.chance(self.quirks // 2):
            written[f"{UNKNOWN}{dice.serial()}"] = self.write((word, None, 0, False, {"inner": word}, [word]))
        return written


word = TemplateWriter.word
text = TemplateWriter.text
BOOLEAN = (True, False)
COUNT = (3, 0, 1, 17, 1000, 2**31 + 5)
SHARE = (0.5, 0, 1, 1.0, 0.123456789)
PENALTY = (0.5, 0, -2, 1.5)
LIMIT = (2048, 1, 15, 16, 1025, 64_000)
EFFORT = ("low", "none", "minimal", "medium", "high", "xhigh")
TOOL_NAME = ("look_up", "get-Weather", "type")
"""Few, so that a choice or a call mostly names a tool that is declared."""


def many(item: Template, least: int = 1, most: int = 2) -> Callable[[TemplateWriter], list[Any]]:
    return lambda writer: writer.dice.some(lambda: writer.write(item), least, most)


def joined(*lists: Template) -> Callable[[TemplateWriter], list[Any]]:
    return lambda writer: [item for template in lists for item in writer.write(template)]


def runs(run: Template, least: int, most: int) -> Callable[[TemplateWriter], list[Any]]:
    """Several lists, one after another."""
    return lambda writer: [item for items in many(run, least, most)(writer) for item in items]


def quirky(odd: Template, usual: Template) -> Callable[[TemplateWriter], Any]:
    return lambda writer: writer.write(odd if writer.dice.chance(writer.quirks) else usual)


def prefixed(prefix: str, rest: Template = word) -> Callable[[TemplateWriter], str]:
    return lambda writer: prefix + str(writer.write(rest))


def declared(declare: Callable[[str], Template]) -> Callable[[TemplateWriter], list[Any]]:
    """Up to three tools, each with another name."""
    return lambda writer: [writer.write(declare(name)) for name in TOOL_NAME[: writer.dice.between(1, 3)]]


def called(turns: Callable[[list[tuple[str, str]]], Template]) -> Callable[[TemplateWriter], Any]:
    """`turns` is given the id and the tool of each of some calls."""

    def write(writer: TemplateWriter) -> Any:
        dice = writer.dice
        return writer.write(turns(dice.some(lambda: (f"call_{writer.word()}", dice.pick(TOOL_NAME)), 1, 3)))

    return write


def no_headers(writer: TemplateWriter) -> dict[str, str]:
    """An empty dict would be a template for an object, and get unknown keys."""
    return {}


def value(writer: TemplateWriter) -> JsonObject:
    """An object whose keys are data, such as a call's arguments."""
    members = writer.dice.pick(({}, {"tag": writer.word()}))
    if writer.dice.chance(70):
        members |= writer.values.json_object(1)
    return members


def arguments(writer: TemplateWriter) -> str:
    spaced, escaped = writer.dice.chance(30), writer.dice.chance(30)
    return json.dumps(value(writer), ensure_ascii=escaped, separators=None if spaced else (",", ":"))


def schema(writer: TemplateWriter) -> JsonObject:
    """Its keys are data, so they have no quirks."""
    dice = writer.dice
    names = dice.some(lambda: writer.values.key() or "blank", 0, 2)
    kinds: tuple[JsonObject, ...] = (
        {"type": "string"},
        {"type": "integer", "minimum": 0},
        {"type": ["string", "null"]},
    )
    properties = {name: dice.pick(kinds) | {"description": writer.word()} for name in names}
    closed = {"required": list(properties), "additionalProperties": False} if dice.chance(50) else {}
    return {"type": "object", "properties": properties, **closed}


def signature(writer: TemplateWriter) -> str:
    """Valid base64 that still shows its tag."""
    return f"{writer.word()}+/A="


def image(writer: TemplateWriter) -> str:
    return png(writer.dice.serial())


def media(writer: TemplateWriter) -> str:
    return b64encode(b"%PDF-\xfb\xff" + writer.word().encode()).decode()


URL = prefixed("https://example.invalid/")
UNKNOWN_BLOCK = {"type": UNKNOWN, "payload": word}
