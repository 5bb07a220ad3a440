"""The SDKs that the protocols' schemas are derived from."""

from nyro_conformance.protocols.facts.sdk import SdkSource
from nyro_conformance.protocols.registry import specs
from nyro_ir.protocol import Protocol


def sources() -> dict[Protocol, SdkSource]:
    return {spec.protocol: spec.sdk for spec in specs() if spec.sdk}


def packages(registry: str | None = None) -> list[str]:
    return list(dict.fromkeys(one.package for one in sources().values() if registry in (None, one.registry)))
