"""What a variant is, and which checks show it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from nyro_conformance.exchange import CallKind
from nyro_conformance.reference.messages import Gateway
from nyro_conformance.routes import matches


class Scope(NamedTuple):
    """Checks, by globs. Each member may have several, with commas between them."""

    cases: str
    routes: str
    modes: str

    @classmethod
    def parse(cls, text: str) -> "Scope":
        parts = text.split()
        if len(parts) != len(cls._fields):
            raise ValueError(f"`on` is 'CASES ROUTES MODES', such as 'text/*,tools/one-call *:* json', not {text!r}")
        return cls(*parts)


@dataclass(frozen=True)
class Variant:
    name: str
    gateway: Gateway
    on: tuple[Scope, ...]
    """The checks that show it."""
    rule: str | None = None
    """The rule that must catch it. A benign variant has none."""
    kind: str | None = None
    """The kind of reported fault that it stands for."""
    model: str | None = None
    """The upstream's model. Without one, it is a model that the table does not know."""
    call: CallKind = CallKind.GENERATION
    """The calls that it gets. The reference gateway answers the others."""

    def model_for(self, upstream: str) -> str:
        """What a client asks the reference gateway for."""
        return f"{upstream}/{self.model}" if self.model else upstream


def is_in(scopes: Iterable[Scope], case: str, route: str, mode: str) -> bool:
    for scope in scopes:
        if is_among(case, scope.cases) and is_among(route, scope.routes) and is_among(mode, scope.modes):
            return True
    return False


# The self-test asks this for each variant and each check, which is millions of times.
@cache
def is_among(name: str, globs: str) -> bool:
    return matches(name, globs.split(","))
