"""What Chat can hold, and what its API refuses."""

import re
from pathlib import Path

from nyro_ir import homing
from nyro_ir.codecs.openai.facts import AUDIO_FORMATS, REFUSED_AT_TOOL_ROOT, SHARED_BAG_VALUES, VENDOR
from nyro_ir.codecs.shared import media
from nyro_ir.content import Audio, File, Image, Text
from nyro_ir.facts import WORD, Attachment, Facts, Holds, Limits, MediaSupport, Signatures
from nyro_ir.protocol import CHAT


def _image(attachment: Attachment) -> Image | None:
    """An image part has only a URL."""
    return media.web_image(attachment) if attachment.source.file_id is None else None


def _audio(attachment: Attachment) -> Audio | None:
    if attachment.source.data is None or attachment.media_type not in AUDIO_FORMATS:
        return None
    return Audio(attachment.source)


def _file(attachment: Attachment) -> File | Text | None:
    """A file part takes only a PDF, and no URL. A text file can still be sent as text."""
    text = media.text_of(attachment)
    if text is not None:
        return Text(text)
    if attachment.source.url is not None or not media.may_be_pdf(attachment):
        return None
    return File(attachment.source, None, media.named_only_inline(attachment).name)


FACTS = Facts(
    protocol=CHAT,
    vendor=VENDOR,
    homing=homing.load(Path(__file__).with_name("homing.toml")),
    holds=Holds(
        safety_settings=False,
        stop=True,
        seed=True,
        penalties=True,
        reasoning_summary=False,
        reasoning_display=False,
        format_name=True,
        strict_tools=True,
        tool_grammar=True,
        parallel_off=True,
        message_name=True,
        image_detail=True,
        file_detail=False,
        file_name=True,
        document_options=False,
        failed_results=False,
        cited_text=False,
        citation_title=True,
        citation_location=True,
        reasoning_id=False,
        matched_stop_sequence=False,
        alternatives=True,
        cache_write_tokens=True,
        reasoning_tokens=True,
        tool_prompt_tokens=False,
        total_tokens=True,
    ),
    limits=Limits(
        tool_name=re.compile(WORD + "{1,64}"),
        call_id=re.compile(".{1,40}", re.DOTALL),
        max_temperature=2,
        max_stops=4,
        min_output_tokens=1,
        max_seed=None,
        refused_at_tool_root=REFUSED_AT_TOOL_ROOT,
        complete_schemas=True,
        property_escapes=False,
        json_mode_needs_word=True,
        media_in_model_turns=False,
        instructions_in_turns=True,
        media_in_results=False,
        custom_tools=True,
        namespaces=False,
        nested_documents=False,
        empty_text=True,
        blank_text=True,
    ),
    signatures=Signatures(
        on_calls=True,
        on_other_blocks=False,
        required_on_thinking=False,
        as_bytes=False,
        on_calls_from=(),
    ),
    media=MediaSupport(
        native_blocks=(Image, Audio, File),
        file_ids=True,
        reads_url=media.is_public_url,
        image=_image,
        audio=_audio,
        file=_file,
    ),
    cache_marks="native",
    shared_bag_values=SHARED_BAG_VALUES,
    strict_tools_by_default=False,
    optional_strict_format=True,
    legacy_functions=True,
    quoted_integers=False,
    overlapping_blocks=True,
    lists_in_instalments=True,
    adaptive_thinking=False,
    invalid_output_words=(),
)
