"""Every small change that can be made to one message of a recorded exchange."""

import re
from copy import deepcopy
from typing import Any, NamedTuple

from msgspec.structs import replace

from nyro_conformance.framing import EVENT_STREAM, SSE, events_of, parsed
from nyro_conformance.pointers import nodes
from nyro_ir.jsonio import dumps


class Mutant(NamedTuple):
    leg: str
    change: str
    place: str
    """A JSON pointer with `*` for each index. In a stream it starts with the event's type, if it has one."""
    value: Any
    make: Any
    """Gives the changed exchange."""

    def __str__(self):
        return f"{self.change} {self.place}"


def mutants(exchange):
    call = exchange.calls[-1]

    def with_request(body):
        return replace(exchange, calls=[replace(call, request=replace(call.request, body=dumps(body)))])

    def with_reply(data):
        return replace(exchange, reply=replace(exchange.reply, body=data))

    yield from _of("request", parsed(call.request.body), with_request)
    if (body := parsed(exchange.reply.body)) is not None:
        yield from _of("answer", body, lambda changed: with_reply(dumps(changed)))
    elif EVENT_STREAM.looks_like(exchange.reply.body):
        events = [event.payload for event in EVENT_STREAM.read(exchange.reply.body)]
        yield from _of("stream", events, lambda changed: with_reply(b"".join(EVENT_STREAM.write(events_of(changed)))))
    else:
        events = [event.payload or event.data.decode() for event in SSE.read(exchange.reply.body)]
        yield from _of("stream", events, lambda changed: with_reply(b"".join(map(_event, changed))))


def _event(payload):
    if type(payload) is str:
        return f"data: {payload}\n\n".encode()
    name = f"event: {payload['type']}\n" if "type" in payload else ""
    return name.encode() + b"data: " + dumps(payload) + b"\n\n"


def _of(leg, body, rebuild):
    for pointer, value in nodes(body):
        steps = [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]
        if not steps:
            continue
        place = re.sub(r"/\d+(?=/|$)", "/*", pointer)
        if leg == "stream":
            event = body[int(steps[0])]
            place = (event.get("type", "") if type(event) is dict else event) + place[2:]
        holder, key = _find(body, steps)
        for change in _changes(holder, key, value):
            yield Mutant(leg, change, place, value, lambda s=steps, c=change: rebuild(_changed(body, s, c)))


def _find(body, steps):
    for step in steps[:-1]:
        body = body[int(step) if type(body) is list else step]
    return body, int(steps[-1]) if type(body) is list else steps[-1]


def _changes(holder, key, value):
    yield "delete"
    if type(value) in (str, int, float, bool):
        yield "alter"
    if type(holder) is list and type(value) is dict:
        yield "repeat"
    if type(holder) is list and key and holder[key - 1] != value:
        yield "swap"


def _changed(body, steps, change):
    body = deepcopy(body)
    holder, key = _find(body, steps)
    value = holder[key]
    if change == "delete":
        del holder[key]
    elif change == "repeat":
        holder.insert(key, value)
    elif change == "swap":
        holder[key - 1], holder[key] = value, holder[key - 1]
    elif type(value) is str:
        middle = len(value) // 2
        holder[key] = value[:middle] + "QQ" + value[middle + 2 :] if len(value) > 40 else value + "Q"
    else:
        holder[key] = not value if type(value) is bool else value + 1 if type(value) is int else value / 2
    return body
