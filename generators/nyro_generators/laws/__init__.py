"""The invariants. Each is a function of one example, which raises if it does not hold."""

from nyro_generators.laws.errors import error_kinds_survive, errors_are_classified
from nyro_generators.laws.fidelity import (
    edits_arrive,
    exact,
    hints_carry_no_meaning,
    homes_hold,
    json_form_is_enough,
    no_bag_field_lost,
    no_ext_field_lost,
    no_ir_field_lost,
)
from nyro_generators.laws.reading import Breach
from nyro_generators.laws.robustness import codecs_raise_only_their_own_errors, the_judge_never_crashes
from nyro_generators.laws.streaming import (
    a_cut_stream_is_no_success,
    converted_streams_agree,
    converted_streams_are_valid,
    cuts_do_not_matter,
    streamed_and_plain_agree,
    streams_leak_nothing,
    text_is_not_held_back,
)
from nyro_generators.laws.translation import (
    calls_keep_their_results,
    no_false_loss,
    no_silent_loss,
    nothing_leaks,
    signatures_stay_with_their_issuer,
    there_and_back,
    token_totals_are_conserved,
    valid_out,
)

__all__ = [
    "Breach",
    "a_cut_stream_is_no_success",
    "calls_keep_their_results",
    "codecs_raise_only_their_own_errors",
    "converted_streams_agree",
    "converted_streams_are_valid",
    "cuts_do_not_matter",
    "edits_arrive",
    "error_kinds_survive",
    "errors_are_classified",
    "exact",
    "hints_carry_no_meaning",
    "homes_hold",
    "json_form_is_enough",
    "no_bag_field_lost",
    "no_ext_field_lost",
    "no_false_loss",
    "no_ir_field_lost",
    "no_silent_loss",
    "nothing_leaks",
    "signatures_stay_with_their_issuer",
    "streamed_and_plain_agree",
    "streams_leak_nothing",
    "text_is_not_held_back",
    "the_judge_never_crashes",
    "there_and_back",
    "token_totals_are_conserved",
    "valid_out",
]
