"""What is not a message: any bytes, any JSON, and real messages that have been damaged."""

import json
from typing import Any, NamedTuple

from nyro_conformance.pointers import keys_of
from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.frames import SYNTAX_PIECES
from nyro_conformance.sampling.values import Values
from nyro_generators.registry import samples_of
from nyro_generators.wire import roll_request, roll_response
from nyro_generators.wire.errors import roll_error
from nyro_ir.protocol import Protocol

_WRONG_VALUES: tuple[Any, ...] = (None, -1, 1e308, 10**30, "", "\ud800", True, [], {}, [None], [[]], [{}], {"type": []})


class Garbage(NamedTuple):
    protocol: Protocol
    data: bytes


def roll_garbage(dice: Dice, protocol: Protocol) -> Garbage:
    kind = dice.below(10)
    if kind == 0:
        return Garbage(protocol, b"".join(dice.some(lambda: _scrap(dice), 0, 12)))
    if kind == 1:
        return Garbage(protocol, json.dumps(Values(dice).json_value()).encode())
    if kind < 5:
        data = _damaged_stream(dice, protocol)
    elif kind < 7:
        data = _damaged_body(dice, roll_request(dice, protocol).body)
    elif kind < 9:
        data = _damaged_body(dice, roll_response(dice, protocol).body)
    else:
        data = _damaged_body(dice, roll_error(dice, protocol).body)
    if dice.chance(15):
        place = dice.between(0, len(data))
        data = data[:place] + _scrap(dice) + data[place + dice.below(9) :]
    return Garbage(protocol, data)


def _scrap(dice: Dice) -> bytes:
    return dice.pick(SYNTAX_PIECES) if dice.chance(70) else bytes([dice.below(256)])


def _damaged_stream(dice: Dice, protocol: Protocol) -> bytes:
    streams = samples_of(protocol).streams
    events = list(streams.events(dice, roll_response(dice, protocol, quirks=False).body))
    return b"".join(map(streams.plain_frame, _damaged(dice, events)))


def _damaged_body(dice: Dice, body: Any) -> bytes:
    return body if type(body) is bytes else json.dumps(_damaged(dice, body)).encode()


def _damaged(dice: Dice, message: Any) -> Any:
    """A few members are dropped, or replaced by another member or by a value of the wrong type."""
    message = _copy(message)
    for _ in range(dice.between(1, 3)):
        places = _places(message)
        if not places:
            break
        holder, key = dice.pick(places)
        other_holder, other_key = dice.pick(places)
        match dice.below(4):
            case 0:
                del holder[key]
            case 1:
                holder[key] = _copy(other_holder[other_key])
            case _:
                holder[key] = _copy(dice.pick(_WRONG_VALUES))
    return message


def _copy(value: Any) -> Any:
    """Unlike `deepcopy`, it makes two of an object that the value holds twice."""
    return json.loads(json.dumps(value))


def _places(value: Any) -> list[tuple[Any, Any]]:
    """Each object or list within the value, with each of its keys."""
    places = []
    for key in keys_of(value):
        places += [(value, key), *_places(value[key])]
    return places
