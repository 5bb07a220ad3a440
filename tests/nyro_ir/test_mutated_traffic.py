"""Laws 1 and 5 on traffic that nobody has recorded yet: known messages, with novelties at every depth."""

import json
import random
import re
from itertools import count

import pytest

import nyro_ir as ir
from nyro_generators.registry import usual_framing
from nyro_ir.framing import sse as framing
from nyro_ir.framing.event_stream import EventStreamParser
from tests.nyro_ir.test_no_silent_loss import Output
from tests.nyro_ir.test_stream_laws import meaning
from tests.nyro_ir.traffic import (
    ALL_PROTOCOLS,
    BEDROCK,
    GEMINI,
    among,
    breaches,
    canonical,
    converted,
    folded,
    frames,
    leaves,
    sse,
)

SAMPLE = 120
MARK = "zqnovel"
# The user's own JSON, where a new key would be a new argument or keyword.
USERS_OWN = re.compile(r"args|response|.*[sS]chema|parameters|json")
# A fault of the decoder: it misses `block_reason_message`, and makes up a message of its own.
UNREAD_IN_SNAKE_CASE = {"errors/prompt-blocked/wire/gemini.response.json": True}
LISTS_OF_BLOCKS = ("content", "parts", "output", "input", "system", "tools", "annotations", "citations")


def sample(items):
    return random.Random(0).sample(items, min(SAMPLE, len(items)))


def is_whole(event):
    return not event.unterminated or event.data.rstrip().endswith((b"}", b"[DONE]"))


def rewritten(value, change, key=""):
    """`change` gets each object and list of the protocol's own, with the key that it stands under."""
    if isinstance(value, list):
        return change([rewritten(item, change) for item in value], key)
    if not isinstance(value, dict) or key == "input" or USERS_OWN.fullmatch(key):
        return value
    return change({name: rewritten(item, change, name) for name, item in value.items()}, key)


def unknown_keys(body):
    numbers = count()

    def change(value, _):
        novel = {"novel": f"{MARK}{next(numbers)}x", "nested": {"a": None, "b": {}, "c": f"{MARK}{next(numbers)}x"}}
        return value | novel if isinstance(value, dict) else value

    return rewritten(body, change)


def nulls(body):
    def change(value, _):
        optional = dict.fromkeys(("novel", "name", "id", "cache_control", "status", "description", "refusal"))
        return optional | value if isinstance(value, dict) else value

    return rewritten(body, change)


def unknown_blocks(body):
    numbers = count()

    def change(value, key):
        if not isinstance(value, list) or key not in LISTS_OF_BLOCKS:
            return value
        return [*value[:1], {"type": "novel", "novel": f"{MARK}{next(numbers)}x"}, *value[1:]]

    return rewritten(body, change)


def snake_case(body):
    def change(value, _):
        if isinstance(value, list):
            return value
        return {re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name): item for name, item in value.items()}

    return rewritten(body, change)


@pytest.mark.parametrize("mutate", [unknown_keys, nulls, unknown_blocks])
def test_a_novelty_comes_back_exactly_and_elsewhere_arrives_or_is_reported(wire_messages, mutate):
    def faults(item):
        item = item._replace(body=mutate(item.body))
        source = item.decode()
        if canonical(item.encode(source).body) != canonical(item.body):
            return "not exact"
        marks = [(pointer, value) for pointer, value in leaves(ir.to_json(source)) if str(value).startswith(MARK)]
        silent = []
        for target in () if getattr(source, "error", None) else ALL_PROTOCOLS:
            try:
                output = Output(item.encode(source, target))
            except ir.Untranslatable:
                continue
            silent += [(target, at) for at, value in marks if not (output.reports(at) or value in output.text)]
        return silent

    assert breaches(sample(wire_messages), faults) == {}


def test_gemini_in_snake_case_comes_back_exactly_and_translates_alike(wire_messages):
    def faults(item):
        respelt = item._replace(body=snake_case(item.body))
        if canonical(respelt.encode(respelt.decode()).body) != canonical(respelt.body):
            return "not exact"
        try:
            usual, other = (version.encode(version.decode(), "openai-chat").body for version in (item, respelt))
        except ir.Untranslatable:
            return None
        return usual != other

    items = sample([item for item in wire_messages if item.protocol == GEMINI]) or pytest.skip("none is Gemini's")
    assert breaches(items, faults) == among(items, UNREAD_IN_SNAKE_CASE)


def with_novelties(stream, mutate):
    novel = {"type": "novel.event", "novel": 1}
    if stream.protocol == BEDROCK:
        parser = EventStreamParser()
        events = [(frame.name, mutate(json.loads(frame.data))) for frame in parser.feed(stream.data)]
        cut_frame = usual_framing(BEDROCK).split(stream.data)[-1] if parser.describe_cut() else b""
        return frames(*events[:1], ("novelEvent", novel), *events[1:]) + cut_frame
    events = [event.data for event in framing.parse(stream.data) if is_whole(event)]
    events = [data if data.startswith(b"[DONE]") else mutate(json.loads(data)) for data in events]
    return sse(*events[:1], novel, *events[1:])


@pytest.mark.parametrize("mutate", [unknown_keys, nulls])
def test_novel_keys_and_events_do_not_change_what_a_stream_means(wire_streams, mutate):
    def faults(stream):
        data = with_novelties(stream, mutate)
        return [
            target
            for target in ALL_PROTOCOLS
            if meaning(folded(target, converted(stream.protocol, target, data)))
            != meaning(folded(target, converted(stream.protocol, target, stream.data)))
        ]

    short = [stream for stream in wire_streams if len(stream.data) < 10_000]
    assert breaches(sample(short), faults) == {}
