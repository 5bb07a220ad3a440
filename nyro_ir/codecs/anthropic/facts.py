"""What Anthropic can hold, and what its API refuses."""

import re
from pathlib import Path

from nyro_ir import homing
from nyro_ir.codecs.shared import media
from nyro_ir.content import Document, Image, Source
from nyro_ir.facts import WORD, Attachment, Facts, Holds, Limits, MediaSupport, Signatures
from nyro_ir.protocol import ANTHROPIC


def _image(attachment: Attachment) -> Image | None:
    return media.web_image(media.with_true_image_type(attachment))


def _document(attachment: Attachment) -> Document | None:
    """A document is plain text or a PDF."""
    block, source = attachment.block, attachment.source
    text = media.text_of(attachment)
    if text is not None:
        source = Source(media.PLAIN_TEXT, text=text)
    elif not media.may_be_pdf(attachment):
        return None
    if type(block) is Document:
        return Document(source, attachment.name, block.context, block.citations)
    if source.data is not None:
        source = Source(media.PDF, source.data)
    return Document(source, attachment.name)


FACTS = Facts(
    protocol=ANTHROPIC,
    vendor="Anthropic",
    homing=homing.load(Path(__file__).with_name("homing.toml")),
    holds=Holds(
        safety_settings=False,
        stop=True,
        seed=False,
        penalties=False,
        reasoning_summary=True,
        reasoning_display=True,
        format_name=False,
        strict_tools=True,
        tool_grammar=False,
        parallel_off=True,
        message_name=False,
        image_detail=False,
        file_detail=False,
        file_name=True,
        document_options=True,
        failed_results=True,
        cited_text=True,
        citation_title=True,
        citation_location=False,
        reasoning_id=False,
        matched_stop_sequence=True,
        alternatives=False,
        cache_write_tokens=True,
        reasoning_tokens=True,
        tool_prompt_tokens=False,
        total_tokens=False,
    ),
    limits=Limits(
        tool_name=re.compile(WORD + "{1,128}"),
        call_id=re.compile(WORD + "+"),
        max_temperature=1,
        max_stops=None,
        min_output_tokens=1,
        max_seed=None,
        refused_at_tool_root=("anyOf", "oneOf", "allOf"),
        complete_schemas=False,
        property_escapes=True,
        json_mode_needs_word=False,
        media_in_model_turns=False,
        instructions_in_turns=False,
        media_in_results=True,
        custom_tools=False,
        namespaces=False,
        nested_documents=True,
        empty_text=False,
        blank_text=False,
    ),
    signatures=Signatures(
        on_calls=False,
        on_other_blocks=False,
        required_on_thinking=True,
        as_bytes=False,
        on_calls_from=(),
    ),
    media=MediaSupport(
        native_blocks=(Image, Document),
        file_ids=True,
        reads_url=media.is_public_url,
        image=_image,
        audio=media.refused,
        file=_document,
    ),
    cache_marks="any",
    shared_bag_values={},
    strict_tools_by_default=False,
    optional_strict_format=False,
    legacy_functions=False,
    quoted_integers=False,
    overlapping_blocks=False,
    lists_in_instalments=False,
    adaptive_thinking=True,
    invalid_output_words=("schema_enforcement_failed",),
)
