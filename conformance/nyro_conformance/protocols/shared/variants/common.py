"""The rewrites that ask nothing of a protocol but its `Places`."""

from nyro_conformance.protocols.shared.variants import identifiers, prompts, responses, streams, tools

REWRITES = (
    identifiers.history_ids_regenerated,
    identifiers.history_ids_numbered,
    identifiers.answer_ids_regenerated,
    identifiers.answer_ids_prefixed,
    identifiers.answer_ids_encrypted,
    identifiers.awkward_tool_names_hashed,
    identifiers.answer_model_renamed,
    identifiers.signatures_swapped_for_handles,
    prompts.texts_joined_by_blank_lines,
    prompts.texts_joined_by_nothing,
    prompts.user_turns_split,
    prompts.results_in_order_of_calls,
    responses.error_messages_wrapped,
    streams.deltas_coalesced,
    streams.deltas_cut_smaller,
    tools.references_written_out,
    tools.schema_keywords_respelt,
)
