"""nyro_ir as a converter program: adapter.py [FAULT]. A fault strikes at requests that name Oslo."""

import base64
import json
import os
import sys
import time

import nyro_ir as ir

FAULT = "".join(sys.argv[1:])


def convert(message):
    op, source, target = message["op"], message["source"], message["target"]
    if op == "stream":
        chunks = ir.convert_stream(source, target, map(base64.b64decode, message["chunks"]))
        return {"chunks": [base64.b64encode(chunk).decode() for chunk in chunks]}
    if op == "request":
        wire = ir.convert_request(source, target, message["body"], path=message["path"], headers=message["headers"])
        return {"path": wire.path, "headers": wire.headers, "body": wire.content.decode()}
    if op == "response":
        wire = ir.convert_response(source, target, message["body"])
    else:
        error = ir.decode_error(source, message["status"], message["body"], headers=message["headers"])
        wire = ir.encode_error(target, error)
    return {"status": wire.status, "headers": wire.headers, "body": wire.content.decode()}


def reply(message):
    if FAULT == "no-streams" and message["op"] == "stream":
        return {"unsupported": True}
    if FAULT == "only-from-anthropic" and message["op"] == "request" and message["source"] != "anthropic":
        return {"unsupported": True}
    try:
        converted = convert(message)
    except ir.NyroError as error:
        return {"refused": str(error)}
    if FAULT == "bodies-alone":
        return {"body": converted.get("body"), "chunks": converted.get("chunks"), "id": 7}
    return converted


for line in sys.stdin:
    message = json.loads(line)
    if "Oslo" in message.get("body", "") and message["op"] == "request":
        if FAULT == "dies":
            sys.exit(f"panicked, with {os.environ.get('ADAPTER_KEY')}")
        time.sleep(600 if FAULT == "hangs" else 0)
        if FAULT.startswith("says="):
            print(FAULT.removeprefix("says="))
    print("\ufeff" + json.dumps(reply(message)) + "\r\n" if FAULT == "windows" else json.dumps(reply(message)))
