"""Known failures, as they apply to cases that have no name yet."""

from nyro_conformance.known import Key, Known
from nyro_conformance.results import KnownFailure
from nyro_conformance.routes import matches


class KnownByRoute(Known):
    """An entry holds for its rule, routes and modes, whichever cases it lists."""

    def covering(self, key: Key) -> list[KnownFailure]:
        _, route, mode = key
        listed = (failure for failures in self._by_case.values() for failure in failures)
        return [one for one in listed if matches(route, [one.route]) and matches(mode, [one.mode])]
