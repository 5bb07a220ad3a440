"""When one bug keeps another from showing."""

from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import SECOND_TURN, Finding
from nyro_conformance.judge.verdict import SPOILS_THE_REPLAY
from nyro_conformance.rules import MUST, Change, FaultKind, Feature, Side, explains

_BLINDING = (FaultKind(side=Side.SERVER), FaultKind(Feature.MESSAGE))
"""After one of these there is no message left in which another fault could show."""


def may_hide(rule_id: str, other_id: str) -> bool:
    """Whether a check that breaks the first rule may break the other too, and get no finding for it."""
    rule, other = rules_by_id().get(rule_id), rules_by_id().get(other_id)
    if rule is None or rule is other:
        return False
    return explains([rule], (*_BLINDING, *(other.follows if other else ())))


def may_have_hidden(rule_id: str, other_id: str) -> bool:
    """Many rules name only the worst fault of a value, so one cause may also hide another under its own rule."""
    return rule_id == other_id or may_hide(rule_id, other_id)


def kept_from(gone: Finding, found: Finding) -> bool:
    """What was lost or damaged before now goes on through the gateway, and may meet a bug further on the same leg."""
    rule, other = rules_by_id().get(gone.rule), rules_by_id().get(found.rule)
    if rule is None or other is None or gone.level != MUST or other.side not in (rule.side, Side.SERVER):
        return False
    return rule.change in (Change.LOST, Change.CHANGED)


def hides_its_turn(rule_id: str, finding: Finding) -> bool:
    """A second turn is not judged after a fault in the response that it sends back."""
    rule = rules_by_id().get(rule_id)
    return rule is not None and finding.message.startswith(SECOND_TURN) and explains([rule], SPOILS_THE_REPLAY)
