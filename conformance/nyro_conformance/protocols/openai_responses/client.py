"""OpenAI Responses."""

from nyro_conformance.protocols.facts.client import ClientHabits

CLIENT = ClientHabits()
