"""python mcp_server.py TOOL ARGUMENTS RESULT

An MCP server on standard input and output, with one read-only tool. The tool gives RESULT if it is called with
the ARGUMENTS, which are JSON.
"""

import json
import sys
from typing import Any

_NO_SUCH_METHOD = -32601
# As MCP servers commonly write it: with `$schema`, a closed object, an optional value and a default.
_SCHEMA = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": {
        "account": {"type": "string", "description": "The account's code."},
        "years": {"type": "array", "items": {"type": "integer", "minimum": 1900}},
        "side": {"type": "string", "enum": ["debit", "credit"], "default": "debit"},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    },
    "required": ["account", "years"],
    "additionalProperties": False,
}


def _result(method: str, parameters: dict[str, Any]) -> dict[str, Any] | None:
    name, arguments, text = sys.argv[1:]
    match method:
        case "initialize":
            version, server = parameters["protocolVersion"], {"name": "nyro-conformance", "version": "1"}
            return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server}
        case "ping":
            return {}
        case "tools/list":
            tool = {"name": name, "description": "Looks an account up in the ledger.", "inputSchema": _SCHEMA}
            return {"tools": [tool | {"annotations": {"readOnlyHint": True, "openWorldHint": False}}]}
        case "tools/call" if json.loads(arguments).items() <= parameters.get("arguments", {}).items():
            return {"content": [{"type": "text", "text": text}]}
        case "tools/call":
            return {"content": [{"type": "text", "text": "There is no such account."}], "isError": True}
    return None


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = _result(request.get("method", ""), request.get("params") or {})
            error = {"code": _NO_SUCH_METHOD, "message": "Method not found"}
            body = {"error": error} if result is None else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)


if __name__ == "__main__":
    main()
