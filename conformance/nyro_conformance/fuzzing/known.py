"""Known failures, as they apply to cases that have no name yet."""

from collections.abc import Collection
from functools import cached_property

from msgspec.structs import replace

from nyro_conformance.known import Known
from nyro_conformance.results import KnownFailure


class KnownByRoute(Known):
    """An entry holds for its rule, routes and modes, whichever cases it lists."""

    def _unknown_cases(self, cases: Collection[str]) -> list[str]:
        return []

    @cached_property
    def _of_any_case(self) -> list[KnownFailure]:
        return list(dict.fromkeys(replace(failure, case="*") for failure in self._failures))

    def _listed_for(self, case: str) -> list[KnownFailure]:
        return self._of_any_case
