"""Chat requests that once broke a law, each cut down to its cause."""

from typing import Any

from nyro_ir.jsonio import JsonObject

_USER = {"role": "user", "content": "Hello."}
_FUNCTION = {"type": "function", "function": {"name": "look_up"}}
_OLD_CALL = {"id": "call_1", "type": "function", "function": {"name": "retired", "arguments": "{}"}}


def _request(*history: JsonObject, **members: Any) -> JsonObject:
    return {"model": "m", "messages": [*history, _USER], **members}


def _after_refusal(**part: Any) -> JsonObject:
    return _request(_USER, {"role": "assistant", "content": [{"type": "refusal", **part}]})


REQUEST_BODIES = {
    "a forced tool that only the history has": _request(
        _USER,
        {"role": "assistant", "tool_calls": [_OLD_CALL]},
        {"role": "tool", "tool_call_id": "call_1", "content": "Found."},
        tools=[_FUNCTION],
        tool_choice={"type": "function", "function": {"name": "retired"}},
    ),
    "an empty refusal": _after_refusal(refusal=""),
    "a blank refusal": _after_refusal(refusal=" "),
    "an unknown key in a refusal": _after_refusal(refusal="No.", x_unknown=1),
    "an unknown key in a deprecated function": _request(
        functions=[{"name": "f", "x_unknown": "zq0001qz"}], function_call={"name": "f", "x_unknown": "zq0002qz"}
    ),
    "one call at a time, and none at all": _request(tools=[_FUNCTION], tool_choice="none", parallel_tool_calls=False),
}
