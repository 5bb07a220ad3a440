"""Known failures: the bugs that a maintainer has accepted for now, so that only a change fails a run."""

from nyro_conformance.known.evidence import Key
from nyro_conformance.known.failures import Known

__all__ = ["Key", "Known"]
