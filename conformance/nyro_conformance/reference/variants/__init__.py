"""Gateways that differ from the reference on the wire: faulty ones that the judge must catch, and benign ones."""

from collections.abc import Callable
from functools import cache

from nyro_conformance.reference.messages import Gateway
from nyro_conformance.reference.translation import translate
from nyro_conformance.reference.variants import benign, conduct, scripted
from nyro_conformance.reference.variants.variant import Variant

__all__ = ["Variant", "chooser", "variants"]


@cache
def variants() -> dict[str, Variant]:
    found: dict[str, Variant] = {}
    for variant in (*scripted.faults(), *conduct.FAULTS, *benign.variants()):
        assert variant.name not in found, variant.name
        found[variant.name] = variant
    return found


def chooser(default: str | None) -> Callable[[str | None], Gateway | None]:
    """From the name that a request gives, if it gives one, to its gateway."""

    def choose(name: str | None) -> Gateway | None:
        name = name or default
        if name is None:
            return translate
        return variants()[name].gateway if name in variants() else None

    return choose
