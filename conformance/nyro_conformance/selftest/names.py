"""A variant that mistypes a rule or a glob would be run on too few checks, or be missed for no reason."""

from collections.abc import Collection, Iterable, Sequence

from nyro_conformance.corpus.case import Check
from nyro_conformance.exceptions import SetupError
from nyro_conformance.hosts.table import hosted_routes
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.plain_text import suggestion
from nyro_conformance.routes import Mode, all_routes
from nyro_conformance.selftest.variants.variant import Variant, is_among


def refuse_unknown_names(variants: Iterable[Variant], checks: Sequence[Check]) -> None:
    rules = rules_by_id().keys()
    cases = {check.golden.id for check in checks}
    routes = [str(route) for route in (*all_routes(), *hosted_routes())]
    for variant in variants:
        if variant.rule is not None and variant.rule not in rules:
            raise _unknown(variant, "rule", variant.rule, rules)
        for scope in variant.on:
            _check_globs(variant, "case", scope.cases, cases)
            _check_globs(variant, "route", scope.routes, routes)
            _check_globs(variant, "mode", scope.modes, [mode.value for mode in Mode])


def _check_globs(variant: Variant, what: str, globs: str, known: Collection[str]) -> None:
    for glob in globs.split(","):
        if not any(is_among(name, glob) for name in known):
            raise _unknown(variant, what, glob, known)


def _unknown(variant: Variant, what: str, written: str, known: Collection[str]) -> SetupError:
    return SetupError(f"variant {variant.name}: no {what} matches {written!r}{suggestion(written, known)}")
