"""What Chat Completions and Responses refuse alike, and the envelope in which they say so."""

import re
from collections.abc import Iterable, Iterator
from types import NoneType
from typing import Any

from nyro_conformance.pointers import dig, keys_of, nodes, string
from nyro_conformance.protocols.facts.validity import Envelope
from nyro_conformance.protocols.shared.api_rules import ApiRules, is_base64
from nyro_conformance.protocols.shared.bounds import Bound, Row, check_rows
from nyro_conformance.protocols.shared.json_schemas import SCHEMA_CHANGED
from nyro_conformance.protocols.shared.members import optional
from nyro_conformance.protocols.shared.openai_schema_rules import SchemaRules
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, RuleSet, Violation
from nyro_ir.jsonio import JsonObject

NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
CALLED_NAME = re.compile(r"[a-zA-Z0-9_-]+")
CHOICE_MODES = ("none", "auto", "required")
SETTINGS = {
    "stream": optional(bool),
    "temperature": optional(float),
    "top_p": optional(float),
    "tools": optional(list),
    "tool_choice": optional(str, dict),
    "parallel_tool_calls": optional(bool),
    "metadata": optional(dict),
}
RANGES = {"temperature": (0, 2), "top_p": (0, 1), "top_logprobs": (0, 20)}
ENVELOPE = Envelope(
    # The SDKs take a null `type` as they take a null `code`. Only its absence shows another envelope.
    members={"/error/message": (str,), "/error/type": (str, NoneType)},
    wrapper=("error",),
    may_be_in_list=False,
    lookalikes={"Anthropic": {"type": "error"}},
)

_LIMITS = (
    Bound("metadata", 0, 16),
    Bound("metadata/*", 0, 512),
    Bound("safety_identifier", 0, 64),
    # The API description has no bound for this key, but the refusals name one.
    Bound("prompt_cache_key", 0, 64),
)
_METADATA_KEY_LENGTH = 64
_DATA_URL = re.compile(r"data:([^,;]+)[^,]*?;base64,", re.IGNORECASE)


def _data_url_type(url: str) -> str | None:
    head = _DATA_URL.match(url[:512])
    return head[1].lower() if head and is_base64(url[head.end() :]) else None


class OpenAIRules(ApiRules):
    def __init__(self, rules: RuleSet, family: str, source: str, *, pairing_source: str) -> None:
        super().__init__(rules, family, source, pairing_source=pairing_source)
        self._schemas = SchemaRules(rules, family)
        self._long_name = rules.add(
            f"{family}.long-name",
            SHOULD,
            Change.INVALID,
            "A name has at most the 64 characters that are documented, though up to 128 have been accepted.",
            source,
            title="A tool's name has more than 64 characters",
            feature=Feature.TOOL,
        )
        self._json_word = rules.add(
            f"{family}.json-word",
            MUST,
            Change.INVALID,
            "JSON mode needs the word JSON in a message. In Responses, `instructions` do not count.",
            "OpenAI's guide Structured Outputs, and the refusal \"must contain the word 'json' in some form\"",
            title="JSON mode is on, and no message has the word JSON",
            feature=Feature.FORMAT,
            follows=[FaultKind(Feature.TEXT, Change.LOST), FaultKind(Feature.FORMAT, Change.LOST), *SCHEMA_CHANGED],
        )
        self._file_name = rules.add(
            f"{family}.file-name",
            MUST,
            Change.INVALID,
            "In a message, a file has a `filename` if it is inline, and none if it is given by id or by URL.",
            'the refusals "Missing required parameter" (openai/openai-agents-python#1513, laravel/ai#321) and '
            '"Mutually exclusive parameters" (0xPlaygrounds/rig#1429)',
            title="A file lacks the name that OpenAI needs, or has one that it refuses",
            feature=Feature.MEDIA,
        )

    def check_schema_holder(self, pointer: str, holder: Any, key: str, *, name_length: int = 64) -> Iterator[Violation]:
        """A function or an output format: a name of the documented length, and a schema under `key`."""
        yield from self.check_members(pointer, holder, {"name": str, key: optional(dict), "strict": optional(bool)})
        yield from self.check_name(pointer, holder, NAME)
        if len(name := string(holder, "name")) > name_length and NAME.fullmatch(name):
            message = f"The name at {pointer} has {len(name)} characters."
            yield self._long_name(message, received=name, received_at=f"{pointer}/name")
        is_function, is_strict = key == "parameters", dig(holder, "strict") is True
        schema = dig(holder, key)
        if found := self._schemas.first_flaw(f"{pointer}/{key}", schema, is_function=is_function, is_strict=is_strict):
            yield found

    def check_limits(self, body: JsonObject, rows: Iterable[Row]) -> Iterator[Violation]:
        yield from check_rows(self.limit, body, (*_LIMITS, *rows))
        for key in keys_of(body.get("metadata")):
            if len(str(key)) > _METADATA_KEY_LENGTH:
                message = f"A key of `metadata` has more than {_METADATA_KEY_LENGTH} characters."
                yield self.limit(message, received=key, received_at="/metadata")

    def check_json_word(self, pointer: str, form: Any, messages: Any) -> Iterator[Violation]:
        if string(form, "type") != "json_object":
            return
        if not any(type(value) is str and "json" in value.lower() for _, value in nodes(messages)):
            message = "JSON mode is on, but no message has the word JSON."
            yield self._json_word(message, received=form, received_at=pointer)

    def check_image(self, pointer: str, url: Any, url_pointer: str) -> Iterator[Violation]:
        if type(url) is not str or url.lower().startswith(("http://", "https://")):
            return
        if not (_data_url_type(url) or "").startswith("image/"):
            message = f"The image at {pointer} is neither a web address nor an image's data URL."
            yield self.media(message, received=url, received_at=url_pointer)

    def check_file(self, pointer: str, file: Any, file_pointer: str, *, only_pdf: bool = False) -> Iterator[Violation]:
        if data := string(file, "file_data"):
            media_type, place = _data_url_type(data), f"{file_pointer}/file_data"
            if media_type is None:
                message = f"The `file_data` at {pointer} is not a base64 data URL."
                yield self.media(message, received=data, received_at=place)
            elif only_pdf and media_type != "application/pdf":
                yield self.media(f"The file at {pointer} is not a PDF.", received=media_type, received_at=place)
            elif media_type.startswith(("audio/", "video/")):
                yield self.media(f"The file at {pointer} is not a document.", received=media_type, received_at=place)
        elif not (dig(file, "file_id") or dig(file, "file_url")):
            message = f"The file at {pointer} has neither data nor an id."
            yield self.media(message, received=file, received_at=file_pointer)

    def check_file_name(self, pointer: str, file: Any) -> Iterator[Violation]:
        name, is_inline = string(file, "filename"), bool(string(file, "file_data"))
        if is_inline and not name and not dig(file, "file_id"):
            missing = self._file_name(f"The inline file at {pointer} has no `filename`.", received_at=pointer)
            yield missing.about("missing", "An inline file is sent to OpenAI without the name that it needs")
        elif name and not is_inline and (dig(file, "file_id") or dig(file, "file_url")):
            message = f"The file at {pointer} has a `filename`, which the API takes only with `file_data`."
            surplus = self._file_name(message, received=name, received_at=f"{pointer}/filename")
            yield surplus.about("surplus", "A file that is not inline is sent to OpenAI with a name, which it refuses")

    def unknown_choice(self, choice: Any) -> Violation:
        message = "`tool_choice` has no form that the API knows."
        return self.tool_choice(message, received=choice, received_at="/tool_choice")
