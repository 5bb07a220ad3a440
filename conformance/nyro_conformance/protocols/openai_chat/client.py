"""OpenAI Chat."""

from nyro_conformance.protocols.facts.client import ClientHabits

CLIENT = ClientHabits()
