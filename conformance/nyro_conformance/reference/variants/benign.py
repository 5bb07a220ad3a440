"""Harmless rewrites that real gateways make. None may fail a check."""

from collections.abc import Iterator

from nyro_conformance.reference.messages import Answer, Call, Send
from nyro_conformance.reference.variants.variant import Variant
from nyro_ir.protocol import Protocol


def variants() -> Iterator[Variant]:
    yield Variant("relay", _relay, on=" ".join(("*", ",".join(f"{name}:{name}" for name in Protocol), "*")))


async def _relay(call: Call, send: Send) -> Answer:
    return await send(call)
