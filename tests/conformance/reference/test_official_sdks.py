"""The official SDKs hold a tool-call conversation through the reference gateway, on real sockets."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import anthropic
import openai
import pytest
from google import genai

from nyro_ir import Protocol
from tests.mocked_sdks import bedrock_client

QUESTION, RESULT = "Weather in Oslo?", "Sleet."
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


@pytest.fixture(scope="module")
def gateways():
    """One gateway whose upstream answers with a call, and one whose upstream answers with text."""
    command = [Path(sys.executable).with_name("nyro-conformance"), "serve", "reference", "--case"]
    servers = [
        subprocess.Popen([*command, case], stdout=subprocess.PIPE, text=True)
        for case in ("tools/one-call", "text/hello")
    ]
    try:
        yield [[server.stdout.readline() for _ in range(2)][1].split()[5].rstrip(".") for server in servers]
    finally:
        for server in servers:
            server.terminate()
            server.communicate()


def chat(urls, model, streamed):
    def ask(url):
        completions = openai.OpenAI(api_key="x", base_url=f"{url}/v1", max_retries=0).chat.completions
        if not streamed:
            return completions.create(model=model, messages=messages, tools=tools).choices[0].message
        with completions.stream(model=model, messages=messages, tools=tools) as stream:
            return stream.get_final_completion().choices[0].message

    tools = [{"type": "function", "function": {"name": "get_weather", "parameters": SCHEMA}}]
    messages = [{"role": "user", "content": QUESTION}]
    message = ask(urls[0])
    (call,) = message.tool_calls
    messages += [message, {"role": "tool", "tool_call_id": call.id, "content": RESULT}]
    return call.function.name, json.loads(call.function.arguments), ask(urls[1]).content


def responses(urls, model, streamed):
    def ask(url):
        api = openai.OpenAI(api_key="x", base_url=f"{url}/v1", max_retries=0).responses
        if not streamed:
            return api.create(model=model, input=items, tools=tools)
        with api.stream(model=model, input=items, tools=tools) as stream:
            return stream.get_final_response()

    tools = [{"type": "function", "name": "get_weather", "parameters": SCHEMA, "strict": False}]
    items = [{"role": "user", "content": QUESTION}]
    (call,) = ask(urls[0]).output
    items += [call, {"type": "function_call_output", "call_id": call.call_id, "output": RESULT}]
    return call.name, json.loads(call.arguments), ask(urls[1]).output_text


def messages(urls, model, streamed):
    def ask(url):
        api = anthropic.Anthropic(api_key="x", base_url=url, max_retries=0).messages
        if not streamed:
            return api.create(model=model, max_tokens=99, messages=turns, tools=tools).content
        with api.stream(model=model, max_tokens=99, messages=turns, tools=tools) as stream:
            return stream.get_final_message().content

    tools, turns = [{"name": "get_weather", "input_schema": SCHEMA}], [{"role": "user", "content": QUESTION}]
    (call,) = ask(urls[0])
    result = {"type": "tool_result", "tool_use_id": call.id, "content": RESULT}
    turns += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    return call.name, call.input, ask(urls[1])[0].text


def gemini(urls, model, streamed):
    def ask(url):
        with genai.Client(
            api_key="x", vertexai=False, http_options={"base_url": url, "api_version": "v1beta"}
        ) as client:
            arguments = {"model": model, "contents": contents, "config": config}
            models = client.models
            chunks = models.generate_content_stream(**arguments) if streamed else [models.generate_content(**arguments)]
            return [part for chunk in chunks for part in chunk.parts or []]

    config = {"tools": [{"function_declarations": [{"name": "get_weather", "parameters_json_schema": SCHEMA}]}]}
    contents = [{"role": "user", "parts": [{"text": QUESTION}]}]
    (part,) = (part for part in ask(urls[0]) if part.function_call)
    result = {"function_response": {"name": "get_weather", "response": {"output": RESULT}}}
    contents += [{"role": "model", "parts": [part]}, {"role": "user", "parts": [result]}]
    return part.function_call.name, part.function_call.args, "".join(part.text for part in ask(urls[1]))


_bedrock_client = cache(bedrock_client)


def boto3_converse(urls, model, streamed):
    def ask(url):
        client, arguments = _bedrock_client(url), {"modelId": model, "messages": turns, "toolConfig": config}
        if not streamed:
            (block,) = client.converse(**arguments)["output"]["message"]["content"]
            return block
        events = list(client.converse_stream(**arguments)["stream"])
        deltas = [event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event]
        if start := events[1].get("contentBlockStart"):
            text = "".join(delta["toolUse"]["input"] for delta in deltas)
            return {"toolUse": start["start"]["toolUse"] | {"input": json.loads(text)}}
        return {"text": "".join(delta["text"] for delta in deltas)}

    config = {"tools": [{"toolSpec": {"name": "get_weather", "inputSchema": {"json": SCHEMA}}}]}
    turns = [{"role": "user", "content": [{"text": QUESTION}]}]
    call = ask(urls[0])["toolUse"]
    result = {"toolResult": {"toolUseId": call["toolUseId"], "content": [{"text": RESULT}]}}
    turns += [{"role": "assistant", "content": [{"toolUse": call}]}, {"role": "user", "content": [result]}]
    return call["name"], call["input"], ask(urls[1])["text"]


@pytest.mark.parametrize("streamed", [False, True], ids=["plain", "streamed"])
@pytest.mark.parametrize("upstream", [protocol.value for protocol in Protocol])
@pytest.mark.parametrize("converse", [chat, responses, messages, gemini, boto3_converse])
def test_an_sdk_gets_a_call_sends_its_result_and_gets_the_answer(gateways, converse, upstream, streamed):
    assert converse(gateways, upstream, streamed) == ("get_weather", {"city": "Oslo"}, "Hello there.")


def openai_side_calls(url, model):
    client = openai.OpenAI(api_key="x", base_url=f"{url}/v1", max_retries=0)
    count = client.responses.input_tokens.count(model=model, input=QUESTION, instructions="Be brief.")
    return count.input_tokens, [one.id for one in client.models.list()], client.models.retrieve(model).id


def anthropic_side_calls(url, model):
    client = anthropic.Anthropic(api_key="x", base_url=url, max_retries=0)
    count = client.beta.messages.count_tokens(model=model, messages=[{"role": "user", "content": QUESTION}])
    return count.input_tokens, [one.display_name for one in client.models.list()], client.models.retrieve(model).id


def gemini_side_calls(url, model):
    with genai.Client(api_key="x", vertexai=False, http_options={"base_url": url, "api_version": "v1beta"}) as client:
        count = client.models.count_tokens(model=model, contents=QUESTION)
        names = [one.name.removeprefix("models/") for one in client.models.list()]
        return count.total_tokens, names, client.models.get(model=model).display_name


@pytest.mark.parametrize("upstream", [protocol.value for protocol in Protocol])
@pytest.mark.parametrize("ask", [openai_side_calls, anthropic_side_calls, gemini_side_calls])
def test_an_sdk_counts_tokens_and_lists_the_models(gateways, ask, upstream):
    tokens, names, retrieved = ask(gateways[0], upstream)
    assert (names, retrieved) == (list(Protocol), upstream)
    # Chat has no count, so that one is an estimate. The others are the `input_tokens` of the case.
    assert tokens > len(QUESTION.split()) if upstream == "openai-chat" else tokens == 23


def test_boto3_counts_tokens(gateways):
    prompt = {"converse": {"messages": [{"role": "user", "content": [{"text": QUESTION}]}]}}
    assert _bedrock_client(gateways[0]).count_tokens(modelId="gemini", input=prompt)["inputTokens"] == 23
