import re
import tomllib
from pathlib import Path

import pytest

from nyro_conformance import judge
from nyro_conformance.judge.carry import Leg
from nyro_conformance.location import GOLDEN
from nyro_conformance.protocols.shared.carry import carry_table
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

REWRITES = tomllib.loads((GOLDEN / "carry.toml").read_text("utf-8"))["rewrites"]


def test_every_feature_has_a_reason_and_a_known_entry_for_each_protocol():
    known = {"must", "should", "may", "dialect", "none", "reject", *(f"as:{name}" for name in REWRITES)}
    for feature, row in carry_table()["features"].items():
        assert row.keys() == {"why", *Protocol}, feature
        assert {row[protocol] for protocol in Protocol} <= known, feature


def test_every_named_rewrite_is_used():
    assert {f"as:{name}" for name in REWRITES} <= {
        entry for row in carry_table()["features"].values() for entry in row.values()
    }


def test_the_judge_reads_every_feature():
    source = "".join(path.read_text("utf-8") for path in Path(judge.__file__).parent.rglob("*.py"))
    families = tuple(re.findall(r'f"(\w+\.)\{', source))
    assert [
        feature
        for feature in carry_table()["features"]
        if f'"{feature}"' not in source and not feature.startswith(families)
    ] == []


@pytest.mark.parametrize(
    ("feature", "leg", "owed"),
    [
        ("setting.seed", Leg(CHAT, GEMINI), True),
        ("setting.seed", Leg(CHAT, ANTHROPIC), False),
        ("setting.seed", Leg(ANTHROPIC, CHAT), False),
        ("setting.top_k", Leg(ANTHROPIC, GEMINI), False),
        ("setting.top_k", Leg(GEMINI, GEMINI), True),
        ("media", Leg(CHAT, ANTHROPIC), True),
    ],
)
def test_the_weaker_entry_holds_and_may_is_owed_on_its_own_route(feature, leg, owed):
    assert leg.carry(feature).owed is owed


def test_a_dialect_is_wished_for_but_not_owed():
    carry = Leg(CHAT, CHAT).carry("history.reasoning")
    assert (carry.owed, carry.wished) == (False, True)


def test_a_rewrite_is_allowed_only_on_a_leg_that_needs_it():
    assert Leg(CHAT, ANTHROPIC).carry("instruction.late").rewrites == {"hoisted"}
    assert Leg(CHAT, RESPONSES).carry("instruction.late").rewrites == set()


def test_only_what_would_change_the_question_may_be_declined():
    declinable = {feature for feature in carry_table()["features"] if Leg(CHAT, GEMINI).carry(feature).declinable}
    assert declinable == {"media", "vendor-state", "tool.hosted", "format.schema"}
