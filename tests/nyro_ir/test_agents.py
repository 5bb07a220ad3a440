"""What coding agents send, and what the loss report says of it."""

import pytest

import nyro_ir as ir
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES

ASK = {"role": "user", "content": "Prune the roses."}
PRUNE = {"type": "function", "name": "prune", "parameters": {"type": "object", "properties": {}}, "strict": False}
SEARCH = {"type": "web_search"}


def responses(*items, **members):
    return {"model": "m", "max_output_tokens": 99, "input": list(items), **members}


def declaring(*tools):
    return {"type": "additional_tools", "role": "developer", "tools": list(tools)}


def losses(wire):
    return {loss.path: loss.reason for loss in wire.losses}


def test_an_item_that_declares_tools_loses_only_what_does_not_arrive():
    wire = ir.convert_request(RESPONSES, ANTHROPIC, responses(declaring(PRUNE, SEARCH), ASK))
    assert [tool["name"] for tool in wire.body["tools"]] == ["prune"]
    assert list(losses(wire)) == ["/messages/0/content/0/data/type", "/messages/0/content/0/data/tools/1"]


@pytest.mark.parametrize(
    ("source", "body", "missing"),
    [
        (RESPONSES, responses(ASK, tools=[PRUNE, SEARCH]), []),
        (RESPONSES, responses(ASK, tools=[SEARCH]), ["/ext/builtin_tools/0"]),
        (RESPONSES, responses(ASK, tools=[SEARCH], tool_choice="none"), []),
        (RESPONSES, responses(ASK, tools=[PRUNE, SEARCH], tool_choice=SEARCH), ["/ext/builtin_tools/0"]),
        (RESPONSES, responses(ASK, tools=[PRUNE, {"type": "apply_patch"}]), ["/ext/builtin_tools/0"]),
        (RESPONSES, responses(declaring(PRUNE, {"type": "local_shell"}), ASK), ["/messages/0/content/0/data/tools/1"]),
        (
            ANTHROPIC,
            {"messages": [ASK], "tools": [{"name": "prune"}, {"type": "bash_20250124", "name": "bash"}]},
            ["/ext/server_tools/0"],
        ),
    ],
)
def test_a_tool_that_the_task_needs_is_missing_and_one_that_is_only_offered_is_not(source, body, missing):
    request = ir.decode_request(source, body)
    request.model = "m"
    assert [loss.path for loss in ir.missing_tools(GEMINI, request)] == missing
    assert set(missing) <= losses(ir.encode_request(GEMINI, request)).keys()
    assert ir.missing_tools(source, request) == []


def test_the_call_of_a_deferred_tool_keeps_the_name_of_its_tool():
    call = {"type": "function_call", "call_id": "c1", "name": "prune", "namespace": "prune", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c1", "output": "Done."}
    wire = ir.convert_request(RESPONSES, ANTHROPIC, responses(ASK, call, result, tools=[PRUNE]))
    assert wire.body["messages"][1]["content"][0]["name"] == "prune"
    assert list(losses(wire)) == ["/messages/1/content/0/namespace"]


@pytest.mark.parametrize(("call_id", "why"), [("c1", "has a result already"), ("c2", "no call before it")])
def test_a_result_that_answers_no_call_is_reported_with_its_reason(call_id, why):
    call = {"type": "function_call", "call_id": "c1", "name": "prune", "arguments": "{}"}
    results = [{"type": "function_call_output", "call_id": one, "output": "Done."} for one in ("c1", call_id)]
    wire = ir.convert_request(RESPONSES, ANTHROPIC, responses(ASK, call, *results, tools=[PRUNE]))
    assert why in losses(wire)["/messages/3/content/0/tool_use_id"]


def test_a_stream_reports_what_its_body_would_lose_and_its_own_events():
    usage = ir.Usage(input_tokens=9, output_tokens=2)
    answer = ir.AiResponse(content=[ir.Text("Cut")], stop_reason=ir.StopReason.STOP_SEQUENCE, usage=usage)
    answer.stop_sequence = "END"
    *events, last = ir.encode_stream(ANTHROPIC, ir.unfold(answer))
    chunks = [*events, b'event: progress\ndata: {"type":"progress","share":1}\n\n', last]
    reported, encoder = [], ir.StreamEncoder(CHAT)
    list(ir.convert_stream(ANTHROPIC, CHAT, chunks, losses=reported))
    for delta in ir.decode_stream(ANTHROPIC, chunks):
        encoder.feed(delta)
    assert [loss.path for loss in reported] == ["/stop_sequence", "/events"]
    assert encoder.losses == reported


@pytest.mark.parametrize(("target", "pings"), [(ANTHROPIC, 2), (CHAT, 0)])
def test_the_pings_of_a_pause_go_on_to_their_own_protocol(target, pings):
    answer = ir.AiResponse(content=[ir.Text("Cut")], usage=ir.Usage(input_tokens=9, output_tokens=2))
    first, *others = ir.encode_stream(ANTHROPIC, ir.unfold(answer))
    chunks, reported = [first, b'event: ping\ndata: {"type":"ping"}\n\n' * 3, *others], []
    written = b"".join(ir.convert_stream(ANTHROPIC, target, chunks, losses=reported))
    assert (written.count(b"event: ping"), reported) == (pings, [])
