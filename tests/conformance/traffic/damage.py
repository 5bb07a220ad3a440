"""Kinds of damage that a recorded exchange must not survive. Each finds its own place in an exchange, if it has one."""

import json
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from nyro_conformance.pointers import dig, nodes
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES
from tests.conformance.judge.valid_wire import GONE, as_sse, changed

REPEATED = object()
_VENDOR_STATE = ("previous_response_id", "conversation")


class Parts(NamedTuple):
    record: dict
    answer: Any
    """A plain body, or the payloads of a stream."""


class Damage(NamedTuple):
    protocol: str
    part: str
    having: str
    """The first object with this `KEY=GLOB`, or the whole message."""
    member: str
    """Within that object. If empty, the object itself."""
    value: Any

    @property
    def name(self):
        how = "gone" if self.value is GONE else "repeated" if self.value is REPEATED else self.value
        return f"{self.protocol} {self.part} {self.having} {self.member} {how}"

    def apply(self, parts):
        message = dig(parts.record, "request", "body") if self.part == "request" else parts.answer
        # The vendor may hold the partner of a call or a result.
        if message is None or any(dig(parts.record, "request", "body", key) for key in _VENDOR_STATE):
            return None
        for pointer, node in nodes(message):
            if self._is_place(pointer, node):
                holder, _, last = pointer.rpartition("/")
                edit = (f"{holder}/+{last}", node) if self.value is REPEATED else (pointer + self.member, self.value)
                return self._record(parts.record, changed(message, edit))
        return None

    def _is_place(self, pointer, node):
        key, _, glob = self.having.partition("=")
        found = dig(node, *(int(step) if step.isdigit() else step for step in key.split(".")))
        return found is not None and fnmatchcase(str(found), glob) if key else not pointer

    def _record(self, record, message):
        if self.part == "request":
            return {**record, "request": {**record["request"], "body": message}}
        body = as_sse(message) if self.part == "events" else json.dumps(message)
        return {**record, "response": {**record["response"], "body": body}}


_TEXT_DELTA = "type=response.output_text.delta"
_TABLE = {
    (CHAT, "request"): [
        ("", "/messages", GONE),
        ("role=tool", "", GONE),
        ("role=tool", "/tool_call_id", "other"),
        ("function.arguments=*", "/function/arguments", {}),
    ],
    (CHAT, "body"): [
        ("", "/choices", GONE),
        ("", "/id", GONE),
        ("finish_reason=*", "/message", GONE),
        ("prompt_tokens=*", "/prompt_tokens", "9"),
    ],
    (CHAT, "events"): [
        ("delta.role=*", "/delta/role", GONE),
        ("id=call_*", "/index", 3),
        ("id=call_*", "/id", GONE),
        ("choices.0.delta.tool_calls.0.id=*", "", REPEATED),
        ("delta.content=?*", "/delta/content", 7),
    ],
    (RESPONSES, "request"): [
        ("type=function_call_output", "", GONE),
        ("type=function_call", "/call_id", "other"),
        ("", "/max_output_tokens", 1),
    ],
    (RESPONSES, "body"): [
        ("", "/output", GONE),
        ("type=reasoning", "/summary", GONE),
        ("type=function_call", "/arguments", {}),
    ],
    (RESPONSES, "events"): [
        ("type=response.completed", "", GONE),
        ("type=response.created", "", GONE),
        ("type=response.output_item.added", "", GONE),
        ("type=response.content_part.added", "", GONE),
        (_TEXT_DELTA, "", REPEATED),
        (_TEXT_DELTA, "/output_index", 99),
        (_TEXT_DELTA, "/item_id", "other"),
    ],
    (ANTHROPIC, "request"): [
        ("", "/max_tokens", GONE),
        ("type=tool_result", "/tool_use_id", "other"),
        ("type=tool_use", "", GONE),
        ("type=thinking", "/signature", GONE),
    ],
    (ANTHROPIC, "body"): [
        ("", "/usage", GONE),
        ("", "/content", "Yes."),
        ("", "/stop_reason", "stop"),
        ("type=tool_use", "/input", "{}"),
    ],
    (ANTHROPIC, "events"): [
        ("type=message_stop", "", GONE),
        ("type=message_start", "", REPEATED),
        ("type=message_delta", "", GONE),
        ("type=content_block_start", "", GONE),
        ("type=content_block_stop", "", GONE),
        ("type=content_block_delta", "/index", 99),
    ],
    (GEMINI, "request"): [
        ("", "/contents", GONE),
        ("functionResponse.name=*", "", GONE),
        ("functionResponse.name=*", "/functionResponse/response", "21"),
        ("role=model", "/role", "assistant"),
    ],
    (GEMINI, "body"): [("", "/candidates", {}), ("functionCall.name=*", "/functionCall/name", GONE)],
    (GEMINI, "events"): [("finishReason=*", "/finishReason", GONE), ("text=*", "/text", 7)],
}
DAMAGE = [Damage(*key, *row) for key, rows in _TABLE.items() for row in rows]
