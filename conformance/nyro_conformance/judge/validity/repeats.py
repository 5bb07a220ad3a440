"""One finding for a fault that recurs."""

import re
from collections.abc import Iterable, Iterator

from nyro_conformance.rules import Violation

_PLACE = re.compile(r"-?\d+|^In the \S+ event,")


def once_each(violations: Iterable[Violation]) -> Iterator[Violation]:
    """Violations of a rule that differ only in their numbers, or in the type of event, are one fault: the first."""
    seen = set()
    for violation in violations:
        identity = violation.rule.id, _PLACE.sub("", violation.message)
        if identity not in seen:
            seen.add(identity)
            yield violation
