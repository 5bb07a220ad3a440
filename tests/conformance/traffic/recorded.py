"""Valid exchanges, laid out as each recorder would."""

import json
from pathlib import Path

import yaml

from nyro_ir.protocol import CHAT, GEMINI
from tests.conformance.judge.valid_wire import ANSWERS, PATHS, REQUESTS, STREAMS, as_sse, changed

HAR = Path(__file__).with_name("chromium.har")
"""Saved by Chromium's developer tools, from a page that sent the messages of `valid_wire` to a server on loopback."""


def record(protocol=CHAT, *edits, stream=False):
    request = {"path": PATHS[protocol], "headers": {}, "body": REQUESTS[protocol]}
    if stream and protocol == GEMINI:
        request["path"] = request["path"].replace(":generate", ":streamGenerate") + "?alt=sse"
    elif stream:
        request["body"] = {**request["body"], "stream": True}
    body = as_sse(STREAMS[protocol]) if stream else json.dumps(ANSWERS[protocol])
    return changed({"request": request, "response": {"status": 200, "headers": {}, "body": body}}, *edits)


def lines(*records):
    return "".join((each if type(each) is str else json.dumps(each)) + "\n" for each in records)


def interaction(exchange, body=None, **response_headers):
    request, response = exchange["request"], exchange["response"]
    return {
        "request": {
            "method": "POST",
            "uri": "https://api.example" + request["path"],
            "body": json.dumps(request["body"]),
        },
        "response": {
            "status": {"code": response["status"]},
            "headers": {name.replace("_", "-"): [value] for name, value in response_headers.items()},
            "body": {"string": response["body"] if body is None else body},
        },
    }


def cassette(*interactions):
    return yaml.safe_dump({"interactions": list(interactions), "version": 1})


def outcomes(ran):
    return [result["outcome"] for result in ran.results]


def rules(ran):
    return [finding["rule"] for result in ran.results for finding in result["findings"]]
