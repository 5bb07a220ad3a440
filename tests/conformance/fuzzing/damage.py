"""Relays that damage only some values, on one leg. Each is a library, so it needs no server."""

import json
import re

from nyro_conformance.harness.library import Library
from nyro_ir import Protocol

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def edited(value, edit):
    """`edit` sees each value within a message, and within the JSON text of a call's arguments."""
    if type(value) is dict:
        value = {key: _member(key, item, edit) for key, item in value.items()}
    elif type(value) is list:
        value = [edited(item, edit) for item in value]
    return edit(value)


def _member(key, item, edit):
    if key == "arguments" and type(item) is str and item.endswith("}"):
        try:
            return json.dumps(edited(json.loads(item), edit))
        except ValueError:
            return item
    return edited(item, edit)


def relay(request=lambda value: value, answer=lambda value: value):
    def stream(_source, _target, chunks):
        def event(found):
            try:
                return b"data: " + json.dumps(edited(json.loads(found[1]), answer)).encode()
            except ValueError:
                return found[0]

        yield re.sub(rb"data: ?(\{[^\r\n]+)", event, b"".join(chunks))

    return Library(
        "relay",
        lambda _source, _target, body: edited(body, request),
        lambda _source, _target, body: edited(body, answer),
        stream,
        lambda _source, _target, status, body: (status, body),
        routes=[f"{protocol}:{protocol}" for protocol in Protocol],
    )


def on_text(change):
    return lambda value: change(value) if type(value) is str else value


def without_members(is_dropped):
    return lambda value: {k: v for k, v in value.items() if not is_dropped(k, v)} if type(value) is dict else value


def as_a_double(value):
    return float(value) if type(value) is int and abs(value) > 2**53 else value


def always_miscounting(value):
    value = on_text(lambda text: _ASTRAL.sub("?", text).replace("\0", ""))(value)
    return value | {"output_tokens": 77} if type(value) is dict and "output_tokens" in value else value


PLAIN = relay()
ASTRAL_ASKED = relay(request=on_text(lambda text: _ASTRAL.sub("?", text)))
SEPARATOR_ANSWERED = relay(answer=on_text(lambda text: text.replace("\u2028", "\n")))
PROTO_ASKED = relay(request=without_members(lambda key, _: key == "__proto__"))
DOUBLES_ANSWERED = relay(answer=as_a_double)
THREE_FAULTS = relay(answer=always_miscounting)
