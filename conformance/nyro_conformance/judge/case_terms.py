"""An exchange in the terms of its case, so that no finding shows a value that differs from run to run."""

import re
from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from nyro_conformance.exchange import Exchange, Reply, Request
from nyro_conformance.framing.event_stream import edit_body


def restored(exchange: Exchange) -> Exchange:
    """With the case's identifiers in all its messages. The nonce stays, since it shows whose words are whose."""
    stand_ins = {used: authored for used, authored in exchange.stand_ins.items() if used != exchange.nonce}

    def request(message: Request) -> Request:
        return replace(message, body=_replaced(message.body, stand_ins))

    def reply(message: Reply) -> Reply:
        return replace(message, body=_replaced(message.body, stand_ins))

    return replace(
        exchange,
        request=request(exchange.request),
        reply=reply(exchange.reply),
        calls=[replace(call, request=request(call.request), reply=reply(call.reply)) for call in exchange.calls],
        sequel=exchange.sequel and restored(exchange.sequel),
        copies=[restored(copy) for copy in exchange.copies],
        control=exchange.control and restored(exchange.control),
    )


def without_nonce(body: bytes, exchange: Exchange) -> bytes:
    # A gateway that changes the letter case has a finding for that.
    nonce = exchange.nonce.encode()
    return edit_body(body, lambda text: text.replace(nonce, b"").replace(nonce.upper(), b""))


def _replaced(body: bytes, stand_ins: Mapping[str, str]) -> bytes:
    if not stand_ins:
        return body
    # Some JSON writers escape every slash.
    spellings = {
        spelling.encode(): authored.encode()
        for used, authored in stand_ins.items()
        for spelling in (used, used.replace("/", "\\/"))
    }
    pattern = re.compile(b"|".join(map(re.escape, spellings)))
    return edit_body(body, partial(pattern.sub, lambda found: spellings[found[0]]))
