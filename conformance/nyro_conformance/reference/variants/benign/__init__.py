"""Harmless rewrites and right choices that real gateways make. None may fail a check."""

from nyro_conformance.reference.variants.benign import (
    answers,
    controls,
    defaults,
    encodings,
    identifiers,
    prompts,
    routing,
    signatures,
    streams,
)
from nyro_conformance.reference.variants.benign.stages import BENIGN
from nyro_conformance.reference.variants.variant import Variant

__all__ = [
    "answers",
    "controls",
    "defaults",
    "encodings",
    "identifiers",
    "prompts",
    "routing",
    "signatures",
    "streams",
    "variants",
]


def variants() -> list[Variant]:
    return BENIGN
