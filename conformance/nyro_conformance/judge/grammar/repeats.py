"""One finding for a fault that recurs."""

import re
from collections.abc import Iterable, Iterator

from nyro_conformance.judge.findings import Violation


def once_each(violations: Iterable[Violation]) -> Iterator[Violation]:
    """Violations of a rule that differ only in their numbers are one fault, reported where it first shows."""
    seen = set()
    for violation in violations:
        identity = violation.rule.id, re.sub(r"-?\d+", "", violation.message)
        if identity not in seen:
            seen.add(identity)
            yield violation
