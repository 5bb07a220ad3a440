"""OpenAI Responses."""

from nyro_conformance.protocols.facts.recognition import Recognition

RECOGNITION = Recognition()
