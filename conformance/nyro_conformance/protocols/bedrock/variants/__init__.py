"""The self-test's faults and harmless rewrites for Bedrock Converse."""

from pathlib import Path

from nyro_conformance.protocols.bedrock.variants import rewrites
from nyro_conformance.protocols.bedrock.variants.places import PLACES
from nyro_conformance.protocols.facts.variants import Variants
from nyro_conformance.protocols.shared.variants import common, identifiers, prompts, responses, streams
from nyro_conformance.protocols.shared.variants.kinds import all_at_once

VARIANTS = Variants(
    faults=Path(__file__).with_name("faults"),
    event_name_key=None,
    places=PLACES,
    rewrites=(
        *common.REWRITES,
        *rewrites.REWRITES,
        responses.extra_keys_in_answer,
        streams.empty_deltas_first,
        *all_at_once(
            identifiers.history_ids_numbered,
            prompts.texts_joined_by_blank_lines,
            rewrites.effort_mapped_to_a_budget,
            rewrites.token_limit_added,
            rewrites.tool_defaults_spelt_out,
            rewrites.empty_members_in_request,
            streams.deltas_coalesced,
            responses.extra_keys_in_answer,
            responses.error_messages_wrapped,
        ),
    ),
)
