"""Gateways that differ from the reference on the wire: faulty ones that the judge must catch, and benign ones."""

from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import CallKind
from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.side_calls import answer_side_call
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants import choices, conduct, keys, models, quirks, rewriting, scripted, side_calls
from nyro_conformance.selftest.variants.variant import Variant

VARIANT_HEADER = "x-nyro-variant"


def variants() -> dict[str, Variant]:
    found: dict[str, Variant] = {}
    for variant in (
        *scripted.faults(),
        *conduct.FAULTS,
        *keys.FAULTS,
        *quirks.FAULTS,
        *choices.variants(),
        *models.variants(),
        *rewriting.variants(),
        *side_calls.VARIANTS,
    ):
        if variant.name in found:
            raise SetupError(f"two variants are named {variant.name!r}")
        found[variant.name] = variant
    return found


def variant_named(name: str) -> Variant:
    variant = variants().get(name)
    if variant is None:
        raise SetupError(f"there is no variant {name!r}; `nyro-conformance selftest --verbose` lists them")
    return variant


def gateway_of(default: str | None) -> Gateway:
    """Acts as the variant that a request's header names, or else as `default`, or else as the reference gateway."""
    known = variants()
    if default is not None:
        variant_named(default)

    async def gateway(call: Call, send: Send) -> HttpResponse:
        name = call.headers.get(VARIANT_HEADER) or default
        if name is not None and name not in known:
            return HttpResponse(404, {"content-type": "text/plain"}, b"There is no such variant.")
        if name is not None and known[name].call == call.kind:
            return await known[name].gateway(call, send)
        return await (translate if call.kind == CallKind.GENERATION else answer_side_call)(call, send)

    return gateway
