"""The vendors' own SDKs make of each answer what its case says. Their transports are mocks, so nothing is sent."""

import json
from typing import Any, NamedTuple

import pytest

import nyro_ir as ir
from nyro_conformance.framing import parsed
from nyro_conformance.harness.upstream.lifelike import lifelike_body, lifelike_stream
from nyro_conformance.location import GOLDEN
from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.protocol import ANTHROPIC, BEDROCK, CHAT, GEMINI, RESPONSES
from tests.conformance.judge.in_process import corpus
from tests.mocked_sdks import ASK_CLAUDE, ASK_GEMINI, HELLO, SDK_ERRORS, MockedSdks

STOP_WORDS = {
    CHAT: {"tool_use": "tool_calls", "max_tokens": "length", "content_filter": "content_filter", None: "stop"},
    RESPONSES: {"max_tokens": "max_output_tokens", "content_filter": "content_filter", None: "completed"},
    ANTHROPIC: {"content_filter": "refusal", "other": "end_turn"},
    GEMINI: {"max_tokens": "MAX_TOKENS", "content_filter": "SAFETY", "other": "OTHER", None: "STOP"},
    BEDROCK: {"content_filter": "content_filtered", "other": "end_turn"},
}


class Reading(NamedTuple):
    text: str
    reasoning: str
    calls: list[tuple[str, Any]]
    stop: str
    tokens: tuple[int, int] | None


def chat(completion):
    choice, usage = completion.choices[0], completion.usage
    message = choice.message.to_dict(warnings=False)
    calls = [
        (call["custom"]["name"], call["custom"]["input"])
        if call["type"] == "custom"
        else (call["function"]["name"], parsed(call["function"]["arguments"]))
        for call in message.get("tool_calls") or []
    ]
    text = (message.get("content") or "") + (message.get("refusal") or "")
    tokens = usage and (usage.prompt_tokens, usage.completion_tokens)
    return Reading(text, message.get("reasoning_content") or "", calls, choice.finish_reason, tokens)


CALLS = {
    "function_call": lambda item: (item.name, parsed(item.arguments)),
    "custom_tool_call": lambda item: (item.name, item.input),
    "tool_search_call": lambda item: ("tool_search", item.arguments),
}


def responses(response):
    items, usage = response.output, response.usage
    parts = [part for item in items if item.type == "message" for part in item.content]
    return Reading(
        "".join(part.text if part.type == "output_text" else part.refusal for part in parts),
        "".join(part.text for item in items if item.type == "reasoning" for part in item.summary),
        [CALLS[item.type](item) for item in items if item.type in CALLS],
        response.incomplete_details.reason if response.incomplete_details else response.status,
        usage and (usage.input_tokens, usage.output_tokens),
    )


def messages(message):
    blocks, usage = message.content, message.usage
    prompt = usage.input_tokens + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return Reading(
        "".join(block.text for block in blocks if block.type == "text"),
        "".join(block.thinking for block in blocks if block.type == "thinking"),
        [(block.name, block.input) for block in blocks if block.type == "tool_use"],
        message.stop_reason,
        (prompt, usage.output_tokens),
    )


def generate_content(chunks):
    candidates = [candidate for chunk in chunks for candidate in chunk.candidates or [] if not candidate.index]
    parts = [part for candidate in candidates if candidate.content for part in candidate.content.parts or []]
    usage = chunks[-1].usage_metadata
    return Reading(
        "".join(part.text or "" for part in parts if not part.thought),
        "".join(part.text or "" for part in parts if part.thought),
        [(part.function_call.name, part.function_call.args) for part in parts if part.function_call],
        candidates[-1].finish_reason,
        usage
        and (
            usage.prompt_token_count + (usage.tool_use_prompt_token_count or 0),
            (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0),
        ),
    )


def converse(response):
    blocks = response["output"]["message"]["content"]
    cited = [part for block in blocks for part in dig(block, "citationsContent", "content") or [block]]
    return Reading(
        "".join(block.get("text", "") for block in cited),
        "".join(string(block, "reasoningContent", "reasoningText", "text") for block in blocks),
        [(block["toolUse"]["name"], block["toolUse"]["input"]) for block in blocks if "toolUse" in block],
        response["stopReason"],
        converse_tokens(response["usage"]),
    )


def converse_stream(response):
    """botocore gathers nothing."""
    events = list(response["stream"])
    deltas = [event["contentBlockDelta"] for event in events if "contentBlockDelta" in event]

    def call(start):
        own = (delta for delta in deltas if delta["contentBlockIndex"] == start["contentBlockIndex"])
        text = "".join(delta["delta"]["toolUse"]["input"] for delta in own)
        return start["start"]["toolUse"]["name"], parsed(text) or {}

    return Reading(
        "".join(string(delta, "delta", "text") for delta in deltas),
        "".join(string(delta, "delta", "reasoningContent", "text") for delta in deltas),
        [call(event["contentBlockStart"]) for event in events if "contentBlockStart" in event],
        events[-2]["messageStop"]["stopReason"],
        converse_tokens(events[-1]["metadata"]["usage"]),
    )


def converse_tokens(usage):
    return usage["totalTokens"] - usage["outputTokens"], usage["outputTokens"]


@pytest.fixture(scope="module")
def read():
    sdks = MockedSdks()
    gpt, claude, google = sdks.openai, sdks.anthropic, sdks.google

    def streamed(manager, finish):
        with manager as stream:
            return finish(stream)

    readers = {
        f"{CHAT}.json": lambda: chat(gpt.chat.completions.create(model="m", messages=HELLO)),
        f"{CHAT}.sse": lambda: streamed(
            gpt.chat.completions.stream(model="m", messages=HELLO),
            lambda stream: chat(stream.until_done().current_completion_snapshot),
        ),
        f"{RESPONSES}.json": lambda: responses(gpt.responses.create(model="m", input="Hello")),
        f"{RESPONSES}.sse": lambda: streamed(
            gpt.responses.stream(model="m", input="Hello"), lambda stream: responses(list(stream)[-1].response)
        ),
        f"{ANTHROPIC}.json": lambda: messages(claude.messages.create(**ASK_CLAUDE)),
        f"{ANTHROPIC}.sse": lambda: streamed(
            claude.messages.stream(**ASK_CLAUDE), lambda stream: messages(stream.get_final_message())
        ),
        f"{GEMINI}.json": lambda: generate_content([google.models.generate_content(**ASK_GEMINI)]),
        f"{GEMINI}.sse": lambda: generate_content(list(google.models.generate_content_stream(**ASK_GEMINI))),
        f"{BEDROCK}.json": lambda: converse(sdks.bedrock.converse(modelId="m")),
        f"{BEDROCK}.eventstream": lambda: converse_stream(sdks.bedrock.converse_stream(modelId="m")),
    }

    def through_the_sdk(protocol, form, content, status=200):
        sdks.serve(content, form, status)
        return readers[f"{protocol}.{form}"]()

    return through_the_sdk


def generated(name):
    return [golden for golden in corpus().values() if (GOLDEN / "cases" / golden.id / "wire" / name).exists()]


def lifelike(golden, protocol, form):
    spec, content = spec_of(protocol), golden.files[f"{protocol}.response.{form}"]
    request = parsed(golden.files.get(f"{protocol}.request.json", b"{}"))
    if form == "json":
        return lifelike_body(spec, content, request)
    return b"".join(lifelike_stream(spec, spec.framings[0].split(content), request))


def as_authored(answer, protocol):
    def input_of(call):
        if protocol in (CHAT, RESPONSES):
            return call.input
        # The others hold arguments as an object, even a free text or what was cut off.
        return {"input": call.input} if call.kind == "custom" else call.input or {}

    words, usage = STOP_WORDS[protocol], answer.usage
    own_word = answer.raw_stop_reason if answer.vendor.protocol in (None, protocol) else None
    return Reading(
        "".join(getattr(block, "text", "") or getattr(block, "refusal", "") for block in answer.content),
        "".join(block.thinking for block in answer.content if isinstance(block, ir.Thinking)),
        [(block.name, input_of(block)) for block in answer.content if isinstance(block, ir.ToolUse)],
        own_word or words.get(answer.stop_reason) or words.get(None, answer.stop_reason),
        None if usage.input_tokens is None else (usage.input_tokens, usage.output_tokens),
    )


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize("streamed", [False, True], ids=["plain", "streamed"])
@pytest.mark.parametrize("protocol", ir.Protocol)
def test_the_sdk_reads_each_generated_answer_as_its_case_says(read, protocol, streamed):
    form = spec_of(protocol).framings[0].name if streamed else "json"
    name, wrong = f"{protocol}.response.{form}", {}
    # Many cases are about the request, and share an answer.
    goldens = {repr(golden.case.answer): golden for golden in generated(name) if golden.case.answer.error is None}
    for golden in goldens.values():
        played = lifelike(golden, protocol, form)
        readings = zip(as_authored(golden.case.answer, protocol), read(protocol, form, played), strict=True)
        if differences := [pair for pair in readings if pair[0] != pair[1]]:
            wrong[golden.id] = differences
    assert len(goldens) > 100
    assert wrong == {}


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize(
    ("case_id", "protocol"),
    [
        ("streams/text-beside-reasoning", CHAT),
        ("usage/in-every-fragment", CHAT),
        ("streams/whole-items", RESPONSES),
        ("streams/content-in-block-start", ANTHROPIC),
        ("streams/content-in-message-start", ANTHROPIC),
        ("streams/gemini-bare-finish", GEMINI),
    ],
)
def test_an_unusual_stream_that_is_no_quirk_is_one_that_the_sdk_reads(read, case_id, protocol):
    golden = corpus()[case_id]
    assert not golden.case.tolerance
    assert read(protocol, "sse", golden.files[f"{protocol}.response.sse"]) == as_authored(golden.case.answer, protocol)


@pytest.mark.parametrize("protocol", ir.Protocol)
def test_the_sdk_raises_each_generated_error_with_its_message(read, protocol):
    goldens = generated(f"{protocol}.error.json")
    assert len(goldens) > 10
    for golden in goldens:
        error = json.loads(golden.files[f"{protocol}.error.json"])
        with pytest.raises(SDK_ERRORS) as raised:
            read(protocol, "json", json.dumps(error["body"]).encode(), error["status"])
        assert golden.case.answer.error.message[:7] in str(raised.value), golden.id


@pytest.mark.parametrize("protocol", [CHAT, ANTHROPIC, GEMINI, BEDROCK])
def test_the_sdk_raises_a_generated_error_in_mid_stream(read, protocol):
    form = spec_of(protocol).framings[0].name
    name = f"{protocol}.response.{form}"
    failing = [one for one in generated(name) if one.case.answer.error and one.case.answer.error.cause]
    assert failing
    for golden in failing:
        with pytest.raises(SDK_ERRORS, match=golden.case.answer.error.message):
            read(protocol, form, golden.files[name])
