"""OpenAI Chat."""

from nyro_conformance.protocols.facts.samples import Samples

SAMPLES = Samples()
