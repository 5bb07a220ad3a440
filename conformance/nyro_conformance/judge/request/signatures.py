"""When two signatures are the same to the API that checks them."""

from collections.abc import Iterable

from nyro_conformance.judge.carry import Leg
from nyro_conformance.rules import Feature, Harm, RuleSet, Side
from nyro_ir.carriers import opaque_value
from nyro_ir.content import ContentBlock, Reasoning

RULES = RuleSet(Side.REQUEST, Feature.SIGNATURE, Harm.MEANING)
RESPELT = RULES.tolerance(
    "signature-bytes", "Where a signature is bytes, it may be in either base64 alphabet, and with or without padding."
)


def signature_key(signature: str, leg: Leg) -> str:
    """Equal for the spellings of one signature."""
    if not leg.receiver.requests.signatures_are_bytes:
        return signature
    return signature.replace("-", "+").replace("_", "/").rstrip("=")


def signature_of(block: ContentBlock, leg: Leg) -> str | None:
    """The key of the block's signature, if it has one."""
    signature = opaque_value(block)
    return signature and signature_key(signature, leg)


def reasoning_id(block: ContentBlock) -> str | None:
    return block.id if isinstance(block, Reasoning) else None


def note_respelt_signatures(sent: Iterable[ContentBlock], received: Iterable[ContentBlock], leg: Leg) -> None:
    spellings = {signature_of(block, leg): opaque_value(block) for block in received}
    for block in sent:
        signature = opaque_value(block)
        leg.tolerates(RESPELT, spellings.get(signature_of(block, leg), signature) != signature)
