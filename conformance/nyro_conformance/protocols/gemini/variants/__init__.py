"""The self-test's faults and harmless rewrites for Gemini."""

from pathlib import Path

from nyro_conformance.protocols.facts.variants import (
    Variants,
)
from nyro_conformance.protocols.gemini.variants import requests, responses, schemas
from nyro_conformance.protocols.gemini.variants.places import PLACES
from nyro_conformance.protocols.shared.variants import common, identifiers, prompts, streams
from nyro_conformance.protocols.shared.variants import responses as shared_responses
from nyro_conformance.protocols.shared.variants.kinds import (
    all_at_once,
)

VARIANTS = Variants(
    faults=Path(__file__).with_name("faults"),
    event_name_key=None,
    places=PLACES,
    rewrites=(
        *common.REWRITES,
        *requests.REWRITES,
        *responses.REWRITES,
        *schemas.REWRITES,
        prompts.results_wrapped_as_content,
        prompts.results_wrapped_as_output,
        prompts.results_stringified,
        shared_responses.extra_keys_in_answer,
        # Google's SDK reads only lines that begin with `data: `, so no other rewrite of SSE is harmless.
        streams.lines_end_in_crlf,
        *all_at_once(
            identifiers.history_ids_numbered,
            requests.history_without_gemini_ids,
            prompts.texts_joined_by_blank_lines,
            requests.result_media_in_a_user_turn,
            prompts.results_wrapped_as_content,
            schemas.schemas_lowered_in_capitals,
            requests.effort_mapped_to_a_budget,
            requests.tool_defaults_spelt_out,
            requests.empty_members_in_request,
            requests.gemini_casings_mixed,
            streams.deltas_coalesced,
            identifiers.answer_model_renamed,
            shared_responses.extra_keys_in_answer,
            shared_responses.error_messages_wrapped,
        ),
    ),
)
