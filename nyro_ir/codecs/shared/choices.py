"""Choices, or candidates: the first is the response's own content, and the rest its alternatives."""

from collections.abc import Callable

from nyro_ir.codecs.shared.reading import constant, each, keep, take_list
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import Protocol
from nyro_ir.response import AiResponse


def read_choices(
    body: JsonObject,
    key: str,
    response: AiResponse,
    read: Callable[[JsonObject, AiResponse, Node], None],
    origin: Protocol,
) -> None:
    def read_one(wire: JsonObject) -> None:
        answer = response
        if response.choice is not None:
            answer = AiResponse()
            response.alternatives.append(answer)
        holder = answer.choice = Node()
        constant(holder, wire, "index", len(response.alternatives), origin)
        read(wire, answer, holder)
        keep(holder, wire, origin)

    each(take_list(response, body, key, origin), read_one, key)


def write_choices(
    response: AiResponse, writer: Writer, write: Callable[[AiResponse, Writer], JsonObject]
) -> list[JsonObject]:
    if writer.exact and response.choice is None and _says_nothing(response):
        return []
    choices = [writer.finish({"index": 0, **write(response, writer)}, response.choice)]
    for answer in response.alternatives:
        choices.append(writer.finish({"index": len(choices), **write(answer, writer)}, answer.choice))
    return choices


def _says_nothing(response: AiResponse) -> bool:
    """A blocked prompt has a stop reason without a choice, and then it has an error too."""
    return not response.content and (response.error is not None or not response.stop_reason)
