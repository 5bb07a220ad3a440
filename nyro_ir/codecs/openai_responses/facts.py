"""What Responses can hold, and what its API refuses."""

import re
from pathlib import Path

from nyro_ir import homing
from nyro_ir.codecs.openai.facts import REFUSED_AT_TOOL_ROOT, SHARED_BAG_VALUES, VENDOR
from nyro_ir.codecs.shared import media
from nyro_ir.content import Audio, File, Image
from nyro_ir.facts import WORD, Attachment, Facts, Holds, Limits, MediaSupport, Signatures
from nyro_ir.protocol import RESPONSES


def _file(attachment: Attachment) -> File | None:
    if attachment.media_type.startswith("video/"):
        return None
    return media.any_file(media.named_only_inline(attachment))


FACTS = Facts(
    protocol=RESPONSES,
    vendor=VENDOR,
    homing=homing.load(Path(__file__).with_name("homing.toml")),
    holds=Holds(
        safety_settings=False,
        stop=False,
        seed=False,
        penalties=False,
        reasoning_summary=True,
        reasoning_display=False,
        format_name=True,
        strict_tools=True,
        tool_grammar=True,
        parallel_off=True,
        message_name=False,
        image_detail=True,
        file_detail=True,
        file_name=True,
        document_options=False,
        failed_results=False,
        cited_text=False,
        citation_title=True,
        citation_location=True,
        reasoning_id=True,
        matched_stop_sequence=False,
        alternatives=False,
        cache_write_tokens=True,
        reasoning_tokens=True,
        tool_prompt_tokens=False,
        total_tokens=True,
    ),
    limits=Limits(
        tool_name=re.compile(WORD + "{1,64}"),
        call_id=re.compile(".{1,64}", re.DOTALL),
        max_temperature=2,
        max_stops=None,
        min_output_tokens=16,
        max_seed=None,
        refused_at_tool_root=REFUSED_AT_TOOL_ROOT,
        complete_schemas=True,
        property_escapes=False,
        json_mode_needs_word=True,
        media_in_model_turns=False,
        instructions_in_turns=True,
        media_in_results=True,
        custom_tools=True,
        namespaces=True,
        nested_documents=False,
        empty_text=True,
        blank_text=True,
    ),
    signatures=Signatures(
        on_calls=False,
        on_other_blocks=False,
        required_on_thinking=False,
        as_bytes=False,
        on_calls_from=(),
    ),
    media=MediaSupport(
        native_blocks=(Image, Audio, File),
        file_ids=True,
        reads_url=media.is_public_url,
        image=media.web_image,
        audio=media.refused,
        file=_file,
    ),
    cache_marks="none",
    shared_bag_values=SHARED_BAG_VALUES,
    strict_tools_by_default=True,
    optional_strict_format=True,
    legacy_functions=False,
    quoted_integers=False,
    overlapping_blocks=False,
    lists_in_instalments=False,
    adaptive_thinking=False,
    invalid_output_words=(),
)
