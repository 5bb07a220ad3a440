"""OpenAI Responses."""

from nyro_conformance.protocols.facts.endpoints import Endpoints

ENDPOINTS = Endpoints()
