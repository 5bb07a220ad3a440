"""The self-test's faults and harmless rewrites for Anthropic."""

from pathlib import Path

from nyro_conformance.protocols.anthropic.variants import requests, responses
from nyro_conformance.protocols.anthropic.variants.places import PLACES
from nyro_conformance.protocols.facts.variants import (
    Variants,
)
from nyro_conformance.protocols.shared.variants import common, identifiers, prompts, settings, streams
from nyro_conformance.protocols.shared.variants import responses as shared_responses
from nyro_conformance.protocols.shared.variants.kinds import (
    all_at_once,
)

VARIANTS = Variants(
    faults=Path(__file__).with_name("faults"),
    event_name_key="type",
    places=PLACES,
    rewrites=(
        *common.REWRITES,
        *requests.REWRITES,
        *responses.REWRITES,
        identifiers.upstream_model_pinned,
        prompts.strings_as_parts,
        prompts.lone_parts_as_strings,
        settings.stream_false_spelt_out,
        shared_responses.extra_keys_in_answer,
        streams.empty_deltas_first,
        streams.lines_end_in_crlf,
        streams.no_space_after_field_names,
        streams.keep_alive_comments,
        *all_at_once(
            identifiers.history_ids_numbered,
            prompts.texts_joined_by_blank_lines,
            prompts.lone_parts_as_strings,
            requests.effort_mapped_to_a_budget,
            requests.token_limit_added,
            requests.tool_defaults_spelt_out,
            requests.empty_members_in_request,
            streams.deltas_coalesced,
            identifiers.answer_model_renamed,
            shared_responses.extra_keys_in_answer,
            shared_responses.error_messages_wrapped,
        ),
    ),
)
