"""What is not a message: any bytes, any JSON, and real messages that have been damaged."""

import json
from typing import Any, NamedTuple

from nyro_generators.dice import Dice
from nyro_generators.values import Palette
from nyro_generators.wire import roll_answer, roll_request
from nyro_generators.wire.errors import roll_error
from nyro_generators.wire.events import EVENTS
from nyro_ir.protocol import Protocol

_SCRAPS = (
    b"data: ",
    b"\n\n",
    b"\r",
    b"event: error\n",
    b"{",
    b"}",
    b"[",
    b"]",
    b'"',
    b"\\",
    b"\xff",
    b"[DONE]",
    b"NaN",
)
_MISFITS: tuple[Any, ...] = (None, -1, 1e308, 10**30, "", "\ud800", True, [], {}, [None], [[]], [{}], {"type": []})


class Garbage(NamedTuple):
    protocol: Protocol
    data: bytes


def roll_garbage(dice: Dice, protocol: Protocol) -> Garbage:
    kind = dice.below(10)
    if kind == 0:
        return Garbage(protocol, b"".join(dice.some(lambda: _scrap(dice), 0, 12)))
    if kind == 1:
        return Garbage(protocol, json.dumps(Palette(dice).json_value()).encode())
    if kind < 5:
        events = _damaged(dice, list(EVENTS[protocol](dice, roll_answer(dice, protocol, quirks=False).body)))
        data = b"".join(_event(event) for event in events)
    else:
        rolled = (roll_request if kind < 7 else roll_answer if kind < 9 else roll_error)(dice, protocol).body
        data = rolled if type(rolled) is bytes else json.dumps(_damaged(dice, rolled)).encode()
    if dice.chance(15):
        place = dice.between(0, len(data))
        data = data[:place] + _scrap(dice) + data[place + dice.below(9) :]
    return Garbage(protocol, data)


def _scrap(dice: Dice) -> bytes:
    return dice.pick(_SCRAPS) if dice.chance(70) else bytes([dice.below(256)])


def _event(payload: Any) -> bytes:
    name = payload.get("type") if type(payload) is dict else None
    return (
        f"event: {name!a}\n".replace("'", "") if name else ""
    ).encode() + f"data: {json.dumps(payload)}\n\n".encode()


def _damaged(dice: Dice, message: Any) -> Any:
    """A few members are dropped, given another type, or swapped with others."""
    message = json.loads(json.dumps(message))
    for _ in range(dice.between(1, 3)):
        if places := _places(message):
            (holder, key), (other, other_key), harm = dice.pick(places), dice.pick(places), dice.below(4)
            if harm == 0:
                del holder[key]
            else:
                holder[key] = json.loads(json.dumps(other[other_key] if harm == 1 else dice.pick(_MISFITS)))
    return message


def _places(value: Any) -> list[tuple[Any, Any]]:
    keys = list(value) if type(value) is dict else range(len(value)) if type(value) is list else ()
    return [place for key in keys for place in ((value, key), *_places(value[key]))]
