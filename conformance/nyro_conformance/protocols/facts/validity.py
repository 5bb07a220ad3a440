"""What a protocol's API refuses, and what its SDKs need in a response."""

from dataclasses import dataclass

from nyro_conformance.rules import RuleSet


@dataclass(frozen=True, kw_only=True)
class Validity:
    rules: tuple[RuleSet, ...]
