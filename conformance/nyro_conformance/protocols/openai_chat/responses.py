"""OpenAI Chat."""

from nyro_conformance.protocols.facts.responses import ResponseFacts

RESPONSES = ResponseFacts()
