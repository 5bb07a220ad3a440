"""What Bedrock can hold, and what its API refuses."""

import re
from pathlib import Path

from msgspec.structs import replace

from nyro_ir import homing
from nyro_ir.codecs.bedrock.formats import taken_as
from nyro_ir.codecs.shared import media
from nyro_ir.content import Audio, Document, File, Image, Source
from nyro_ir.facts import WORD, Attachment, Facts, Holds, Limits, MediaSupport, Signatures
from nyro_ir.protocol import BEDROCK


def is_s3_url(url: str) -> bool:
    return url.startswith("s3://")


def _typed(key: str, attachment: Attachment) -> Source | None:
    """The source, if its format is one that a block of this key takes."""
    media_type = taken_as(key, attachment.media_type)
    if media_type is None or attachment.source.data == "":
        return None
    return replace(attachment.source, media_type=media_type)


def _image(attachment: Attachment) -> Image | None:
    source = _typed("image", media.with_true_image_type(attachment))
    return None if source is None else Image(source)


def _audio(attachment: Attachment) -> Audio | None:
    source = _typed("audio", attachment)
    return None if source is None else Audio(source)


def _file(attachment: Attachment) -> File | Document | None:
    """A video is a `File`, and all else a `Document`."""
    if attachment.media_type.startswith("video/"):
        source = _typed("video", attachment)
        return None if source is None else File(source, filename=attachment.name)
    if taken_as("document", attachment.media_type) is None:
        if media.text_of(attachment) is not None:
            attachment = attachment._replace(media_type=media.PLAIN_TEXT)
        elif media.may_be_pdf(attachment):
            attachment = attachment._replace(media_type=media.PDF)
    block, source = attachment.block, _typed("document", attachment)
    if source is None or source.text == "":
        return None
    if type(block) is Document:
        return Document(source, attachment.name, block.context, block.citations)
    return Document(source, attachment.name)


FACTS = Facts(
    protocol=BEDROCK,
    vendor="Amazon",
    homing=homing.load(Path(__file__).with_name("homing.toml")),
    holds=Holds(
        safety_settings=False,
        stop=True,
        seed=False,
        penalties=False,
        reasoning_summary=True,
        reasoning_display=True,
        format_name=True,
        strict_tools=True,
        tool_grammar=False,
        parallel_off=False,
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
        matched_stop_sequence=False,
        alternatives=False,
        cache_write_tokens=True,
        reasoning_tokens=False,
        tool_prompt_tokens=False,
        total_tokens=True,
    ),
    limits=Limits(
        tool_name=re.compile(WORD + "{1,64}"),
        call_id=re.compile(r"[a-zA-Z0-9_.:-]{1,64}"),
        max_temperature=1,
        max_stops=2500,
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
        as_bytes=True,
        on_calls_from=(),
    ),
    media=MediaSupport(
        native_blocks=(Image, Audio, File, Document),
        file_ids=False,
        reads_url=is_s3_url,
        image=_image,
        audio=_audio,
        file=_file,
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
    invalid_output_words=("malformed_model_output", "malformed_tool_use"),
)
