"""The vendors' own SDKs read each converted stream. Nothing leaves the process: their transports are mocks."""

import json

import pytest

from tests.mocked_sdks import ASK_CLAUDE, ASK_GEMINI, HELLO, SDK_ERRORS, MockedSdks
from tests.nyro_ir.golden import STRUCTURE
from tests.nyro_ir.test_stream_laws import INVALID_OUTPUT
from tests.nyro_ir.traffic import ANTHROPIC, CHAT, GEMINI, RESPONSES, breaches, calls_of, converted, folded, text_of

STOP_WORDS = {
    CHAT: {"tool_use": "tool_calls", "max_tokens": "length", "content_filter": "content_filter", None: "stop"},
    RESPONSES: {
        "other": "incomplete",
        "max_tokens": "max_output_tokens",
        "content_filter": "content_filter",
        None: "completed",
    },
    ANTHROPIC: {"content_filter": "refusal", "other": "end_turn"},
    GEMINI: {
        "other": "OTHER",
        "max_tokens": "MAX_TOKENS",
        "content_filter": "SAFETY",
        "refusal": "SAFETY",
        None: "STOP",
    },
}
INVALID_OUTPUT_WORDS = {CHAT: "length", ANTHROPIC: "schema_enforcement_failed"}


class Sdks(MockedSdks):
    """Each method gives the text, the calls and the stop word that one SDK makes of the stream that is served."""

    def chat(self):
        with self.openai.chat.completions.stream(model="m", messages=HELLO) as stream:
            choice = stream.until_done().current_completion_snapshot.choices[0]
        message = choice.message
        calls = [
            (call["custom"]["name"], {"input": call["custom"]["input"]})
            if call["type"] == "custom"
            else (call["function"]["name"], json.loads(call["function"]["arguments"] or "{}"))
            for call in message.to_dict(warnings=False).get("tool_calls") or []
        ]
        if legacy := message.function_call:
            calls.append((legacy.name, json.loads(legacy.arguments)))
        return (message.content or "") + (message.refusal or ""), calls, choice.finish_reason

    def responses(self):
        with self.openai.responses.stream(model="m", input="Hello") as stream:
            events = list(stream)
        final = events[-1].response
        text = "".join(e.delta for e in events if e.type in ("response.output_text.delta", "response.refusal.delta"))
        parts = [part for item in final.output if item.type == "message" for part in item.content]
        assert text == "".join(part.text if part.type == "output_text" else part.refusal for part in parts)
        calls = [
            (item.name, json.loads(item.arguments) if item.type == "function_call" else {"input": item.input})
            for item in final.output
            if item.type in ("function_call", "custom_tool_call")
        ]
        return text, calls, final.incomplete_details.reason if final.incomplete_details else final.status

    def messages(self):
        with self.anthropic.beta.messages.stream(**ASK_CLAUDE) as stream:
            final = stream.get_final_message()
        calls = [(block.name, block.input) for block in final.content if block.type == "tool_use"]
        return "".join(block.text for block in final.content if block.type == "text"), calls, final.stop_reason

    def generate_content(self):
        chunks = self.google.models.generate_content_stream(**ASK_GEMINI)
        first = [candidate for chunk in chunks for candidate in chunk.candidates or [] if not candidate.index]
        parts = [part for candidate in first if candidate.content for part in candidate.content.parts or []]
        calls = [(part.function_call.name, part.function_call.args or {}) for part in parts if part.function_call]
        return "".join(part.text or "" for part in parts if not part.thought), calls, first[-1].finish_reason

    def read(self, protocol, data):
        self.serve(data)
        readers = {CHAT: self.chat, RESPONSES: self.responses, ANTHROPIC: self.messages, GEMINI: self.generate_content}
        return readers[protocol]()


def has_one_reading(stream, target):
    source = folded(stream.protocol, stream.data)
    if source.error:
        # Gemini says with a 200 that it has blocked a prompt, and its SDK does not raise.
        return not (target == GEMINI and source.error.root_kind == "content_filtered")
    if stream.protocol == target == GEMINI and b"continuationToken" in stream.data:
        # The SDK asks for the rest, and the mock would serve the same again.
        return False
    # Each SDK makes something else of arguments that a token limit has cut.
    return all(arguments is not None for _, arguments in calls_of(source))


def shortest_of_each_structure(streams):
    """The SDKs are slow, and more events of the same kinds show nothing new. The stream laws take every stream."""
    longest_first = sorted(streams, key=lambda stream: -len(stream.data))
    return {(one.protocol, structure_of(one)): one for one in longest_first}.values()


def structure_of(stream):
    """Between its JSON payloads, an AWS event stream has bytes that are not text."""
    return frozenset(STRUCTURE.findall(stream.data.decode(errors="replace")))


@pytest.fixture(scope="module")
def sdks():
    return Sdks()


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings", "ignore:.* is not a valid ")
@pytest.mark.parametrize("target", STOP_WORDS)
def test_the_sdk_adds_a_converted_stream_up_to_the_same_answer(wire_streams, sdks, target):
    def differences(stream):
        source, words = folded(stream.protocol, stream.data), STOP_WORDS[target]
        try:
            read = sdks.read(target, converted(stream.protocol, target, stream.data))
        except SDK_ERRORS as error:
            return None if source.error and source.error.message[:40] in str(error) else repr(error)
        if source.error:
            return "the SDK did not raise"
        stop = words.get(source.stop_reason) or words.get(None, source.stop_reason)
        if source.raw_stop_reason in INVALID_OUTPUT:
            stop = INVALID_OUTPUT_WORDS.get(target, stop)
        if stream.protocol == target and source.raw_stop_reason:
            stop = source.raw_stop_reason
        if source.stop_reason == "refusal" and target in (CHAT, RESPONSES) and stream.protocol == ANTHROPIC:
            stop = "content_filter"
        expected = (text_of(source), calls_of(source), stop)
        return [pair for pair in zip(expected, read, strict=True) if pair[0] != pair[1]]

    streams = [stream for stream in wire_streams if has_one_reading(stream, target)]
    recorded = [stream for stream in streams if not stream.id.endswith(".sse")]
    assert breaches(shortest_of_each_structure(recorded) or streams, differences) == {}
