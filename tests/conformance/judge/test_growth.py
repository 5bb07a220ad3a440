"""The judge's work grows as the exchange does, also when all of it is damaged. Work is counted in calls, not time."""

import cProfile

import pytest

from benchmarks.damage import DAMAGES, damaged_exchange
from nyro_conformance.judge.verdict import judge


def calls_to_judge(damage, count):
    exchange = damaged_exchange(damage, count)
    profile = cProfile.Profile()
    profile.runcall(judge, *exchange)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("damage", DAMAGES, ids=lambda damage: damage.name)
def test_four_times_the_damage_costs_about_four_times_the_calls(damage):
    # This also loads the schemas, which is not to be counted.
    assert damage.rule in {finding.rule for finding in judge(*damaged_exchange(damage, 4)).findings}
    assert calls_to_judge(damage, 160) < 5.5 * calls_to_judge(damage, 40)
