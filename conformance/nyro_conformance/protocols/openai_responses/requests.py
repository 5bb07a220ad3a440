"""OpenAI Responses."""

from nyro_conformance.protocols.facts.requests import RequestFacts

REQUESTS = RequestFacts()
