"""OpenAI Responses."""

from nyro_conformance.protocols.facts.variants import Variants

VARIANTS = Variants()
