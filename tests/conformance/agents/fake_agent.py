"""python fake_agent.py HABIT ARGUMENT...: a small agent that takes Claude Code's arguments and variables.

Like the real ones, it exits 0 whatever it got. HABIT is a way to misbehave, or "plain".
"""

import base64
import http.client
import json
import os
import subprocess
import sys
import time

HABIT, ARGUMENTS = sys.argv[1], sys.argv[2:]
FULL = 900_000
READ = {"name": "Read", "description": "Reads a file.", "input_schema": {"type": "object", "properties": {}}}


def option(name, default=None):
    return ARGUMENTS[ARGUMENTS.index(name) + 1] if name in ARGUMENTS else default


def call_mcp(method, parameters):
    (server,) = json.loads(option("--mcp-config"))["mcpServers"].values()
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters})
    done = subprocess.run([server["command"], *server["args"]], input=line, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)["result"]


def offered_tools():
    if not json.loads(option("--mcp-config"))["mcpServers"] or HABIT == "ignores-mcp":
        return [READ]
    (tool,) = call_mcp("tools/list", {})["tools"]
    return [READ, {"name": f"mcp__{tool['name']}", "description": "Looks up.", "input_schema": tool["inputSchema"]}]


def post(body):
    connection = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
    headers = {"anthropic-version": "2023-06-01", "content-type": "application/json"}
    connection.request("POST", "/v1/messages?beta=true", json.dumps(body), headers | {"x-api-key": "dummy"})
    response = connection.getresponse()
    try:
        return response.status, response.read()
    except http.client.IncompleteRead as cut:
        return response.status, cut.partial


def gathered(stream):
    """The blocks and the count of input tokens, or None if the stream has no end."""
    blocks, usage = {}, {}
    for line in stream.splitlines():
        event = json.loads(line[5:]) if line.startswith(b"data:") else {"type": None}
        usage |= event.get("message", event).get("usage", {})
        if event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif event["type"] == "content_block_delta":
            for key in event["delta"].keys() - {"type"}:
                blocks[event["index"]][key] = blocks[event["index"]].get(key, "") + event["delta"][key]
        elif event["type"] == "message_stop":
            for block in blocks.values():
                if "partial_json" in block:
                    block["input"] = json.loads(block.pop("partial_json"))
            return list(blocks.values()), sum(count or 0 for key, count in usage.items() if "input_tokens" in key)
    return None


def ask(messages, tools):
    body = {"model": option("--model", "fake"), "max_tokens": 4096, "stream": True, "messages": messages}
    body |= {"thinking": {"type": "enabled", "budget_tokens": 2048}} | ({"tools": tools} if tools else {})
    for _ in range({"never-retries": 1, "loops": 100}.get(HABIT, 4)):
        status, data = post(body)
        if status == 200 and HABIT != "loops" and (answer := gathered(data)):
            return answer
        if status == 400:
            break
    sys.exit(0)


def result_of(call):
    if call["name"] != "Read":
        return call_mcp("tools/call", {"arguments": call["input"]})["content"]
    with open(call["input"]["file_path"], "rb") as file:
        data = file.read()
    if data.startswith(b"\x89PNG") and HABIT != "blind":
        source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(data).decode()}
        return [{"type": "image", "source": source}]
    return [{"type": "text", "text": data.decode("ascii", "ignore")}]


def text_of(blocks):
    return "".join(block.get("text", "") for block in blocks)


def main():
    messages, tools = [{"role": "user", "content": option("-p")}], offered_tools()
    while True:
        blocks, tokens = ask(messages, tools)
        if HABIT == "hangs":
            time.sleep(60)
        calls = [block for block in blocks if block["type"] == "tool_use"]
        if not calls:
            print(json.dumps({"result": text_of(blocks)}))
            return
        if HABIT == "drops-thinking":
            blocks = calls
        results = [{"type": "tool_result", "tool_use_id": call["id"], "content": result_of(call)} for call in calls]
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
        if tokens > FULL:
            summary, _ = ask([{"role": "user", "content": "Sum it up."}], [])
            messages = [{"role": "user", "content": text_of(summary)}]


main()
