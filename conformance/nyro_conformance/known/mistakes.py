"""Names in a known-failures file that match nothing, and so excuse nothing."""

from collections.abc import Collection, Iterable, Sequence

from nyro_conformance.hosts.table import hosted_routes
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.plain_text import suggestion
from nyro_conformance.results import KnownFailure
from nyro_conformance.routes import Mode, all_routes, is_glob, matches

_LISTED = 10


def mistakes(failures: Sequence[KnownFailure], working: Sequence[str], cases: Collection[str]) -> list[str]:
    """A sentence for each. Of a cause only the rule is checked, since the rest of its id comes from the traffic."""
    routes, modes = [str(route) for route in (*all_routes(), *hosted_routes())], [mode.value for mode in Mode]
    unknown = []
    for kind, given, names in (
        ("rule", {one.rule for one in failures}, list(rules_by_id())),
        ("route", {*working, *(one.route for one in failures)}, routes),
        ("mode", {one.mode for one in failures}, modes),
        ("case", {one.case for one in failures} - {"*"}, list(cases)),
    ):
        unknown += [(kind, name, names) for name in _matching_none(given, names, globs=kind != "rule")]
    told = []
    for kind, name, names in unknown[:_LISTED]:
        guess = suggestion(name, names)
        told.append(f"there is no {kind} {name!r}{guess}")
    if len(unknown) > _LISTED:
        told.append(f"{len(unknown) - _LISTED} more names match nothing")
    return told


def _matching_none(given: Iterable[str], names: Collection[str], *, globs: bool) -> list[str]:
    lowered = {name.lower() for name in names}

    def is_found(text: str) -> bool:
        if globs and is_glob(text):
            return any(matches(name, [text]) for name in names)
        return text.lower() in lowered

    return [text for text in sorted(given) if not is_found(text)]
