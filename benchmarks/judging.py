"""How the time of a failing verdict grows when the exchange is ten times as large."""

from functools import partial

from benchmarks.damage import DAMAGES, Damage, damaged_exchange
from benchmarks.scale import FACTOR, measure, print_heading, print_row
from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import Exchange
from nyro_conformance.judge.verdict import judge

_ROUNDS = 100


def report(damages: list[Damage] = DAMAGES) -> None:
    print_heading(f"Judging: {_ROUNDS:,} to {FACTOR * _ROUNDS:,} rounds or items")
    for damage in damages:
        small, large = (damaged_exchange(damage, count) for count in (_ROUNDS, FACTOR * _ROUNDS))
        # The first verdict loads the schemas, so it is not timed.
        if damage.rule not in {finding.rule for finding in judge(*small).findings}:
            raise SystemExit(f"{damage.name}: the judge did not find {damage.rule}")
        print_row(damage.name, [(measure(partial(_grade, *small)), measure(partial(_grade, *large)))])


def _grade(check: Check, exchange: Exchange) -> None:
    judge(check, exchange)


if __name__ == "__main__":
    report()
