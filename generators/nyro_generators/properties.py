"""Which laws hold of which strategy, and running them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import hypothesis
from hypothesis import HealthCheck, Phase
from hypothesis.strategies import SearchStrategy

from nyro_generators import found, laws, strategies

Law = Callable[[Any], None]
QUICK = 100


class Subject(NamedTuple):
    strategy: SearchStrategy[Any]
    laws: Sequence[Law]
    examples: Iterable[Any] = ()
    """Tried before any that are generated."""


_WITHIN = (
    laws.no_ir_field_lost,
    laws.no_ext_field_lost,
    laws.no_bag_field_lost,
    laws.exact,
    laws.json_form_is_enough,
    laws.hints_carry_no_meaning,
    laws.edits_arrive,
    laws.homes_hold,
)
_ACROSS = (laws.no_silent_loss, laws.no_false_loss, laws.there_and_back, laws.calls_keep_their_results, laws.valid_out)
_PRIVATE = (laws.nothing_leaks, laws.signatures_stay_with_their_issuer)
_STREAMING = (
    laws.cuts_do_not_matter,
    laws.streamed_and_plain_agree,
    laws.converted_streams_agree,
    laws.converted_streams_are_valid,
    laws.streams_leak_nothing,
    laws.text_is_not_held_back,
    laws.a_cut_stream_is_no_success,
)
SUBJECTS = {
    "requests": Subject(strategies.requests(), _ACROSS),
    "answers": Subject(strategies.answers(), _ACROSS),
    "wire-requests": Subject(strategies.wire_requests(), (*_WITHIN, *_PRIVATE, *_ACROSS), found.FoundRequests()),
    "wire-answers": Subject(
        strategies.wire_answers(),
        (*_WITHIN, *_PRIVATE, laws.token_totals_are_conserved, *_ACROSS),
        found.FoundResponses(),
    ),
    "wire-streams": Subject(strategies.wire_streams(), _STREAMING),
    "wire-errors": Subject(strategies.wire_errors(), (laws.errors_are_classified, laws.error_kinds_survive)),
    "garbage": Subject(strategies.garbage(), (laws.codecs_raise_only_their_own_errors, laws.the_judge_never_crashes)),
}


def prove(subject: Subject, *, examples: int = QUICK, seed: int = 0, shrink: bool = True) -> int:
    """Holds each example to all the laws, and returns how many there were. Raises what the smallest breach raises."""
    tried = 0

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=[Phase.explicit, Phase.generate, *([Phase.shrink] if shrink else [])],
        suppress_health_check=list(HealthCheck),
    )
    @hypothesis.given(subject.strategy)
    def holds(example: Any) -> None:
        nonlocal tried
        tried += 1
        for law in subject.laws:
            try:
                law(example)
            except Exception as error:
                error.add_note(f"The law: {law.__name__}")
                raise

    for kept in subject.examples:
        holds = hypothesis.example(kept)(holds)
    holds()
    return tried
