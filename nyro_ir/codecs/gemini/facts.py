"""What Gemini can hold, and what its API refuses."""

import re
from pathlib import Path

from nyro_ir import homing
from nyro_ir.codecs.shared import media
from nyro_ir.content import Audio, File, Image
from nyro_ir.facts import Facts, Holds, Limits, MediaSupport, Signatures
from nyro_ir.protocol import CHAT, GEMINI

FACTS = Facts(
    protocol=GEMINI,
    vendor="Google",
    homing=homing.load(Path(__file__).with_name("homing.toml")),
    holds=Holds(
        safety_settings=True,
        stop=True,
        seed=True,
        penalties=True,
        reasoning_summary=True,
        reasoning_display=False,
        format_name=False,
        strict_tools=False,
        tool_grammar=False,
        parallel_off=False,
        message_name=False,
        image_detail=True,
        file_detail=False,
        file_name=False,
        document_options=False,
        failed_results=True,
        cited_text=False,
        citation_title=False,
        citation_location=True,
        reasoning_id=False,
        matched_stop_sequence=False,
        alternatives=True,
        cache_write_tokens=False,
        reasoning_tokens=True,
        tool_prompt_tokens=True,
        total_tokens=True,
    ),
    limits=Limits(
        tool_name=re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}"),
        call_id=re.compile(".+", re.DOTALL),
        max_temperature=2,
        max_stops=5,
        min_output_tokens=1,
        max_seed=2**31 - 1,
        refused_at_tool_root=(),
        complete_schemas=False,
        property_escapes=True,
        json_mode_needs_word=False,
        media_in_model_turns=True,
        instructions_in_turns=False,
        media_in_results=True,
        custom_tools=False,
        namespaces=False,
        nested_documents=False,
        empty_text=False,
        blank_text=True,
    ),
    signatures=Signatures(
        on_calls=True,
        on_other_blocks=True,
        required_on_thinking=False,
        as_bytes=True,
        # The slot on a Chat call is the one that Google's Chat endpoint defines.
        on_calls_from=(CHAT,),
    ),
    media=MediaSupport(
        native_blocks=(Image, Audio, File),
        # Its files are named by URL, in schemes of its own too.
        file_ids=False,
        reads_url=lambda url: not url.startswith("s3://"),
        image=media.any_image,
        audio=lambda attachment: Audio(attachment.source),
        file=media.any_file,
    ),
    cache_marks="none",
    shared_bag_values={},
    strict_tools_by_default=False,
    optional_strict_format=False,
    legacy_functions=False,
    quoted_integers=True,
    overlapping_blocks=False,
    lists_in_instalments=False,
    adaptive_thinking=False,
    invalid_output_words=("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE"),
)
