"""What a compatible server's quirk excuses, by the same check without it."""

from fnmatch import fnmatchcase

from nyro_conformance.exchange import Exchange
from nyro_conformance.judge.conduct import MISREAD
from nyro_conformance.judge.evidence import WITHOUT_QUIRK
from nyro_conformance.judge.response.other_mode import UNREAD
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.rules import MUST, Rule, Violation

_LEFT_OPEN = ("stream.ending.missing", "stream.*unclosed")


def beside_control(violations: list[Violation], control: list[Violation], exchange: Exchange) -> list[Violation]:
    """What goes wrong without the quirk too is an ordinary fault. `exchange` is the one with the quirk."""
    without = {one.rule for one in control}
    caused = [one for one in violations if one.rule.level == MUST and one.rule not in without]
    control = [_as_shown(one, violations) for one in control]
    if not caused:
        return control
    inexcusable = (one for one in caused if _is_wrong_on_any_reading(one.rule, exchange))
    return [*control, next(inexcusable, None) or _as_misread(caused[0])]


def _as_shown(ordinary: Violation, violations: list[Violation]) -> Violation:
    """The report keeps the exchange with the quirk, so a finding quotes that one or says that it does not."""
    alike = (one for one in violations if (one.rule, one.subject) == (ordinary.rule, ordinary.subject))
    return next(alike, None) or ordinary._replace(message=WITHOUT_QUIRK + ordinary.message)


def _is_wrong_on_any_reading(rule: Rule, exchange: Exchange) -> bool:
    """A gateway may take a quirk for a failure, but then it owes the client an error.

    So a stream with no stop reason may be closed as a whole one or be reported as cut, and may not be left open.
    To close it with no stop reason only passes the quirk on.
    """
    if not any(fnmatchcase(rule.id, glob) for glob in _LEFT_OPEN) or not exchange.calls:
        return rule is UNREAD
    call = exchange.calls[-1]
    return not parse_response(call.protocol, call.reply).stop_word


def _as_misread(caused: Violation) -> Violation:
    misread = caused._replace(rule=MISREAD, message=f"{caused.rule.id}: {caused.message}")
    return misread.about(caused.rule.id, f"With a compatible server's quirk: {caused.rule.title}")
