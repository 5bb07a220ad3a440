"""Messages as the wire has them, written from the protocols. Nothing here uses a codec or a homing table."""

from typing import NamedTuple

from nyro_generators.dice import Dice
from nyro_generators.wire import anthropic, chat, gemini, responses
from nyro_generators.wire.templates import Scribe
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_REQUESTS = {CHAT: chat.REQUEST, RESPONSES: responses.REQUEST, ANTHROPIC: anthropic.REQUEST, GEMINI: gemini.REQUEST}
_ANSWERS = {CHAT: chat.ANSWER, RESPONSES: responses.ANSWER, ANTHROPIC: anthropic.ANSWER, GEMINI: gemini.ANSWER}
_PATHS = {CHAT: "/v1/chat/completions", RESPONSES: "/v1/responses", ANTHROPIC: "/v1/messages", GEMINI: gemini.PATH}


class Request(NamedTuple):
    protocol: Protocol
    body: JsonObject
    path: str
    headers: dict[str, str]


class Answer(NamedTuple):
    protocol: Protocol
    body: JsonObject


def roll_request(dice: Dice, protocol: Protocol, *, quirks: bool = True) -> Request:
    """`quirks` are nulls, unknown keys and blocks, and Gemini's other casing."""
    scribe = Scribe(dice, quirks=quirks, has_two_casings=protocol == GEMINI)
    headers = {"anthropic-beta": scribe.word()} if protocol == ANTHROPIC and dice.chance(20) else {}
    return Request(protocol, scribe.write(_REQUESTS[protocol]), scribe.write(_PATHS[protocol]), headers)


def roll_answer(dice: Dice, protocol: Protocol, *, quirks: bool = True) -> Answer:
    return Answer(protocol, Scribe(dice, quirks=quirks).write(_ANSWERS[protocol]))
