"""OpenAI Chat."""

from nyro_conformance.protocols.facts.upstream import UpstreamHabits

UPSTREAM = UpstreamHabits()
