"""OpenAI Responses."""

from nyro_conformance.protocols.facts.validity import Validity

VALIDITY = Validity(rules=())
