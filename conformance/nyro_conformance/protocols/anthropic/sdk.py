"""Anthropic Messages."""

from nyro_conformance.protocols.facts.sdk import SdkSource

SDK = SdkSource()
