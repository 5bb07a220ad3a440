"""What Chat Completions and Responses refuse alike, and the envelope in which they say so."""

import re
from collections.abc import Iterator
from types import NoneType
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.facts.validity import Envelope
from nyro_conformance.protocols.shared.api_rules import ApiRules, is_base64
from nyro_conformance.protocols.shared.members import entries, located, optional
from nyro_conformance.rules import MUST, Change, Feature, RuleSet, Violation
from nyro_ir.jsonio import escape

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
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

_DATA_URL = re.compile(r"data:([^,;]+)[^,]*?;base64,", re.IGNORECASE)


def _data_url_type(url: str) -> str | None:
    head = _DATA_URL.match(url[:512])
    return head[1].lower() if head and is_base64(url[head.end() :]) else None


def _objects(pointer: str, schema: Any) -> Iterator[tuple[str, Any]]:
    """The object schemas within a schema. A property that is named like a keyword is not taken for one."""
    pending = [(pointer, schema)]
    while pending:
        pointer, schema = pending.pop()
        kind = dig(schema, "type")
        if kind == "object" or (type(kind) is list and "object" in kind):
            yield pointer, schema
        for key in ("properties", "$defs", "definitions"):
            if type(named := dig(schema, key)) is dict:
                pending += [(f"{pointer}/{key}/{escape(name)}", child) for name, child in named.items()]
        pending += located(schema, "anyOf", pointer)
        if type(items := dig(schema, "items")) is dict:
            pending.append((f"{pointer}/items", items))


class OpenAIRules(ApiRules):
    def __init__(self, rules: RuleSet, family: str, source: str, *, pairing_source: str) -> None:
        super().__init__(rules, family, source, pairing_source=pairing_source)
        self._strict = rules.add(
            f"{family}.strict-schema",
            MUST,
            Change.INVALID,
            "In a strict schema every object is closed and requires all its properties.",
            "OpenAI's guide Structured Outputs, and a recorded refusal",
            feature=Feature.TOOL,
        )

    def check_schema_holder(self, pointer: str, holder: Any, key: str) -> Iterator[Violation]:
        """A function or an output format: a name, and a schema under `key`."""
        yield from self.check_members(pointer, holder, {"name": str, key: optional(dict), "strict": optional(bool)})
        yield from self.check_name(pointer, holder, NAME)
        if dig(holder, "strict") is not True:
            return
        for place, schema in _objects(f"{pointer}/{key}", holder.get(key)):
            properties = schema.get("properties")
            required = {name for name in entries(schema, "required") if type(name) is str}
            if type(properties) is dict and (left_out := [name for name in properties if name not in required]):
                yield self._strict(f"The strict schema at {place} does not require {left_out[0]!r}.", received_at=place)
                return
            if schema.get("additionalProperties") is not False:
                yield self._strict(
                    f"The strict schema at {place} lacks `additionalProperties: false`.", received_at=place
                )
                return

    def check_image(self, pointer: str, url: Any, url_pointer: str) -> Iterator[Violation]:
        if type(url) is not str or url.lower().startswith(("http://", "https://")):
            return
        if not (_data_url_type(url) or "").startswith("image/"):
            message = f"The image at {pointer} is neither a web address nor an image's data URL."
            yield self.media(message, received=url, received_at=url_pointer)

    def check_file(self, pointer: str, file: Any, file_pointer: str) -> Iterator[Violation]:
        if data := string(file, "file_data"):
            media_type, place = _data_url_type(data), f"{file_pointer}/file_data"
            if media_type is None:
                message = f"The `file_data` at {pointer} is not a base64 data URL."
                yield self.media(message, received=data, received_at=place)
            elif media_type.startswith(("audio/", "video/")):
                yield self.media(f"The file at {pointer} is not a document.", received=media_type, received_at=place)
        elif not (dig(file, "file_id") or dig(file, "file_url")):
            message = f"The file at {pointer} has neither data nor an id."
            yield self.media(message, received=file, received_at=file_pointer)

    def unknown_choice(self, choice: Any) -> Violation:
        message = "`tool_choice` has no form that the API knows."
        return self.tool_choice(message, received=choice, received_at="/tool_choice")
