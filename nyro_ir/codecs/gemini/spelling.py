"""Gemini takes each key in camel or snake case, and one object in place of a list."""

from typing import Any

from nyro_ir.codecs.gemini.facts import FACTS
from nyro_ir.codecs.shared.reading import hints, take, take_list
from nyro_ir.jsonio import JsonObject, snake_case
from nyro_ir.node import Node
from nyro_ir.protocol import GEMINI as ME

_READ_BY_CODE = [
    "generationConfig",
    "functionDeclarations",
    "parametersJsonSchema",
    "inlineData",
    "fileData",
    "mimeType",
    "fileUri",
    "functionCall",
    "functionResponse",
    "executableCode",
    "codeExecutionResult",
    "toolCall",
    "toolResponse",
    "toolType",
    "thoughtSignature",
    "finishReason",
    "citationMetadata",
    "citationSources",
    "startIndex",
    "endIndex",
    "partialArgs",
    "willContinue",
]
_ROWS = [path.rpartition("/")[2] for path in (*FACTS.homing.request, *FACTS.homing.response, *FACTS.homing.usage)]
_CAMEL = {snake_case(key): key for key in (*_READ_BY_CODE, *_ROWS) if not key.islower()}
_SNAKE = frozenset(_CAMEL)


def camel(wire: JsonObject, aliases: dict[str, str], at: str = "") -> JsonObject:
    """Rename the known snake-case keys in place, noting each in `aliases`."""
    if not _SNAKE.isdisjoint(wire):
        for key in [key for key in wire if key in _CAMEL and _CAMEL[key] not in wire]:
            wire[_CAMEL[key]] = wire.pop(key)
            aliases[f"{at}/{_CAMEL[key]}" if at else _CAMEL[key]] = key
    return wire


def remember(node: Node, aliases: dict[str, str]) -> None:
    if aliases:
        hints(node, ME).aliases |= aliases


def camel_on(node: Node, wire: JsonObject, at: str = "") -> JsonObject:
    if not _SNAKE.isdisjoint(wire):
        aliases: dict[str, str] = {}
        camel(wire, aliases, at)
        remember(node, aliases)
    return wire


def take_word(wire: JsonObject, key: str, node: Node | None = None) -> str | None:
    """Google's older SDKs use an enum's number. It is read as its digits, and `node` remembers that."""
    if type(wire.get(key)) is not int:
        return take(wire, key, str)
    if node is not None:
        hints(node, ME).numbered.append(key)
    return str(wire.pop(key))


def take_many(node: Node, wire: JsonObject, key: str, at: str = "") -> list[Any]:
    if type(wire.get(key)) is dict:
        hints(node, ME).single.append(f"{at}/{key}" if at else key)
        return [wire.pop(key)]
    return take_list(node, wire, key, ME, at)
