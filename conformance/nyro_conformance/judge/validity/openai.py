"""What Chat Completions and Responses refuse alike."""

import re
from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.grammar.members import entries, optional
from nyro_conformance.judge.validity.refusals import ApiRules, is_base64
from nyro_conformance.pointers import dig, string
from nyro_conformance.rules import MUST, Change, Feature, RuleSet, Violation
from nyro_ir.jsonio import escape
from nyro_ir.protocol import Protocol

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
        pending += [(f"{pointer}/anyOf/{index}", child) for index, child in enumerate(entries(schema, "anyOf"))]
        if type(items := dig(schema, "items")) is dict:
            pending.append((f"{pointer}/items", items))


class OpenAIRules(ApiRules):
    def __init__(self, rules: RuleSet, protocol: Protocol, source: str, *, pairing_source: str) -> None:
        super().__init__(rules, protocol, source, pairing_source=pairing_source)
        self._strict = rules.add(
            f"api.{protocol.removeprefix('openai-')}.strict-schema",
            MUST,
            Change.INVALID,
            "In a strict schema every object is closed and requires all its properties.",
            "OpenAI's guide Structured Outputs, and a recorded refusal",
            feature=Feature.TOOL,
        )

    def check_schema_holder(self, pointer: str, holder: Any, key: str) -> Iterator[Violation]:
        """A function or an output format: a name, and a schema under `key`."""
        yield from self.check_members(pointer, holder, {"name": str, key: optional(dict), "strict": optional(bool)})
        yield from self.check_name(pointer, dig(holder, "name"), NAME)
        if dig(holder, "strict") is not True:
            return
        for place, schema in _objects(f"{pointer}/{key}", holder.get(key)):
            properties = schema.get("properties")
            required = {name for name in entries(schema, "required") if type(name) is str}
            if type(properties) is dict and (left_out := [name for name in properties if name not in required]):
                yield self._strict(f"The strict schema at {place} does not require {left_out[0]!r}.")
                return
            if schema.get("additionalProperties") is not False:
                yield self._strict(f"The strict schema at {place} lacks `additionalProperties: false`.")
                return

    def check_image(self, pointer: str, url: Any) -> Iterator[Violation]:
        if type(url) is not str or url.lower().startswith(("http://", "https://")):
            return
        if not (_data_url_type(url) or "").startswith("image/"):
            yield self.media(f"The image at {pointer} is neither a web address nor an image's data URL.", received=url)

    def check_file(self, pointer: str, file: Any) -> Iterator[Violation]:
        if data := string(file, "file_data"):
            media_type = _data_url_type(data)
            if media_type is None:
                yield self.media(f"The `file_data` at {pointer} is not a base64 data URL.", received=data)
            elif media_type.startswith(("audio/", "video/")):
                yield self.media(f"The file at {pointer} is not a document.", received=media_type)
        elif not (dig(file, "file_id") or dig(file, "file_url")):
            yield self.media(f"The file at {pointer} has neither data nor an id.", received=file)
