"""Known failures, as they apply to cases that have no name yet."""

from msgspec.structs import replace

from nyro_conformance.known import Known
from nyro_conformance.results import KnownFailure


class KnownByRoute(Known):
    """An entry holds for its cause or rule, its routes and its modes, whichever cases it lists."""

    def _listed(self) -> list[KnownFailure]:
        return list(dict.fromkeys(replace(failure, case="*") for failure in super()._listed()))
