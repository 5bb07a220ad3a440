"""The self-test's faults for this protocol."""

from pathlib import Path

from nyro_conformance.protocols.facts.variants import Variants

VARIANTS = Variants(faults=Path(__file__).with_name("faults"))
