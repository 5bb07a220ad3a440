"""Golden and recorded exchanges by kind, and the ways in which the laws compare JSON."""

import base64
import json
from typing import NamedTuple

import pytest

import nyro_ir as ir
from nyro_ir.framing.event_stream import EventStreamWriter

ALL_PROTOCOLS = [str(protocol) for protocol in ir.Protocol]
CHAT, RESPONSES, ANTHROPIC, GEMINI, BEDROCK = ALL_PROTOCOLS
PROTOCOLS = [CHAT, RESPONSES, ANTHROPIC, GEMINI]
"""Those of the specification. The laws run on all, and Bedrock's own tests are in `bedrock/`."""
ROUTES = [(source, target) for source in PROTOCOLS for target in PROTOCOLS]
CROSSINGS = [(source, target) for source, target in ROUTES if source != target]


class Request(NamedTuple):
    id: str
    protocol: str
    body: dict
    path: str
    headers: dict

    def decode(self):
        return ir.decode_request(self.protocol, json.dumps(self.body), path=self.path, headers=self.headers)

    def encode(self, request, target=None):
        return ir.encode_request(target or self.protocol, request)

    def reread(self, wire, target=None):
        return ir.decode_request(target or self.protocol, wire.content, path=wire.path, headers=wire.headers)


class Answer(NamedTuple):
    id: str
    protocol: str
    body: dict

    def decode(self):
        return ir.decode_response(self.protocol, json.dumps(self.body))

    def encode(self, response, target=None):
        return ir.encode_response(target or self.protocol, response)

    def reread(self, wire, target=None):
        return ir.decode_response(target or self.protocol, wire.content)


class Stream(NamedTuple):
    id: str
    protocol: str
    data: bytes


def body_of(response):
    return base64.b64decode(response["body_base64"]) if "body_base64" in response else response["body"].encode()


def breaches(items, check):
    """What `check` says of each item that it finds fault with, so that one run shows every such recording."""
    assert items
    return {item.id: fault for item in items if (fault := check(item))}


def foreign_to(target, items):
    """The items that have to be translated. A file of recordings may be all of one protocol."""
    return [item for item in items if item.protocol != target] or pytest.skip(f"all are of {target}")


def among(items, known):
    """The known breaches that these items should show. One that has been mended then fails its test."""
    return {item.id: known[item.id] for item in items if item.id in known}


def canonical(value):
    """Unlike `==`, this tells true from 1, and 1.0 from 1."""
    return json.dumps(value, sort_keys=True)


def leaves(value, pointer=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, f"{pointer}/{index}")
    else:
        yield pointer, value


def at(value, pointer):
    for step in pointer.split("/")[1:]:
        value = value[int(step) if isinstance(value, list) else step.replace("~1", "/").replace("~0", "~")]
    return value


def folded(protocol, *chunks):
    return ir.fold(ir.decode_stream(protocol, chunks))


def converted(source, target, data, **options):
    return b"".join(ir.convert_stream(source, target, [data], **options))


def sse(*events):
    return b"".join(b"data: " + (e if isinstance(e, bytes) else json.dumps(e).encode()) + b"\n\n" for e in events)


def frames(*events):
    """An AWS event stream, from each event's name and payload."""
    return b"".join(EventStreamWriter().write(json.dumps(payload).encode(), name) for name, payload in events)


def events_of(data):
    """The payloads of a stream that our encoders wrote, read with no codec."""
    lines = [line[6:] for line in data.split(b"\n") if line.startswith(b"data: ")]
    return [json.loads(line) for line in lines if line != b"[DONE]"]


def text_of(response):
    return "".join(getattr(block, "text", None) or getattr(block, "refusal", "") for block in response.content)


def thinking_of(response):
    return "".join(block.thinking for block in response.content if isinstance(block, ir.Thinking))


def calls_of(response):
    """A custom tool's text is wrapped where a protocol has only functions."""
    return [
        (call.name, {"input": call.input} if call.kind == "custom" else call.input)
        for call in response.content
        if isinstance(call, ir.ToolUse)
    ]
