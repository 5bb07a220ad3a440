"""An exchange in the terms of its case, so that no finding shows a value that differs from run to run."""

from collections.abc import Mapping

from msgspec.structs import replace

from nyro_conformance.exchange import CallKind, Exchange, Reply, Request, UpstreamCall
from nyro_conformance.framing.event_stream import edit_body
from nyro_conformance.hosts.replies import unframed
from nyro_conformance.hosts.requests import unwrapped
from nyro_conformance.hosts.table import host_for


def as_at_vendor(exchange: Exchange) -> Exchange:
    """With the upstream's messages out of their host's envelope and frames."""

    def plain(call: UpstreamCall) -> UpstreamCall:
        host = host_for(call.protocol, exchange.host, call.request.path)
        if host is None or call.kind != CallKind.GENERATION:
            return call
        return replace(
            call, request=unwrapped(host, call.request), reply=unframed(host, call.reply), at_host=call.request
        )

    return replace(
        exchange,
        calls=list(map(plain, exchange.calls)),
        earlier_call=exchange.earlier_call and plain(exchange.earlier_call),
        sequel=exchange.sequel and as_at_vendor(exchange.sequel),
        copies=list(map(as_at_vendor, exchange.copies)),
        control=exchange.control and as_at_vendor(exchange.control),
    )


def restored(exchange: Exchange) -> Exchange:
    """With the case's identifiers in all its messages. The nonce stays, since it shows whose words are whose."""
    stand_ins = {used: authored for used, authored in exchange.stand_ins.items() if used != exchange.nonce}

    def request(message: Request) -> Request:
        return replace(message, body=_replaced(message.body, stand_ins))

    def reply(message: Reply) -> Reply:
        return replace(message, body=_replaced(message.body, stand_ins))

    def whole(call: UpstreamCall) -> UpstreamCall:
        at_host = call.at_host and request(call.at_host)
        return replace(call, request=request(call.request), reply=reply(call.reply), at_host=at_host)

    return replace(
        exchange,
        request=request(exchange.request),
        reply=reply(exchange.reply),
        calls=list(map(whole, exchange.calls)),
        sequel=exchange.sequel and restored(exchange.sequel),
        copies=[restored(copy) for copy in exchange.copies],
        control=exchange.control and restored(exchange.control),
    )


def without_nonce(body: bytes, exchange: Exchange) -> bytes:
    # A gateway that changes the letter case has a finding for that.
    nonce = exchange.nonce.encode()
    return edit_body(body, lambda text: text.replace(nonce, b"").replace(nonce.upper(), b""))


def _replaced(body: bytes, stand_ins: Mapping[str, str]) -> bytes:
    def edit(text: bytes) -> bytes:
        for used, authored in stand_ins.items():
            text = text.replace(used.encode(), authored.encode())
            if "/" in used:
                # Some JSON writers escape every slash.
                text = text.replace(used.replace("/", "\\/").encode(), authored.encode())
        return text

    return edit_body(body, edit) if stand_ins else body
