"""Harmless rewrites and right choices that real gateways make. None may fail a check."""

from nyro_conformance.selftest.variants.benign import (
    answers,
    controls,
    defaults,
    encodings,
    identifiers,
    prompts,
    results,
    routing,
    signatures,
    streams,
    together,
)
from nyro_conformance.selftest.variants.benign.stages import BENIGN
from nyro_conformance.selftest.variants.variant import Variant

__all__ = [
    "answers",
    "controls",
    "defaults",
    "encodings",
    "identifiers",
    "prompts",
    "results",
    "routing",
    "signatures",
    "streams",
    "together",
    "variants",
]


def variants() -> list[Variant]:
    return BENIGN
