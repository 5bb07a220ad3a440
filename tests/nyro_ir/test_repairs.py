"""Law 6: across protocols, encoders mend what the target would refuse, and say what that cost."""

from itertools import permutations

import pytest

import nyro_ir as ir
from nyro_conformance.judge.validity.defects import check_request, check_response
from nyro_conformance.protocols.registry import specs
from tests.nyro_ir.golden import golden_exchanges
from tests.nyro_ir.specification import lost, translate
from tests.nyro_ir.traffic import (
    ALL_PROTOCOLS,
    ANTHROPIC,
    CHAT,
    GEMINI,
    PROTOCOLS,
    RESPONSES,
    breaches,
    events_of,
    folded,
    foreign_to,
)

each_target = pytest.mark.parametrize("target", PROTOCOLS)
each_judged_target = pytest.mark.parametrize("target", [spec.protocol for spec in specs()])
ASK = ir.Message("user", [ir.Text("Go.")])
PNG = ir.Image(ir.Source("image/png", "aGk="))


def refusals(target, wire):
    found = check_request(ir.Protocol(target), wire.body, path=wire.path, headers=wire.headers)
    return [violation.rule.id for violation in found if violation.rule.level == "must"]


def sent(target, *messages, **fields):
    """The wire, which must be valid, and what the upstream reads in it."""
    wire = ir.encode_request(target, ir.AiRequest("m", [ASK, *messages], **fields))
    assert refusals(target, wire) == []
    return wire, ir.decode_request(target, wire.content, path=wire.path)


def blocks(request, kind):
    return [node for _, node in ir.walk(request) if isinstance(node, kind)]


def exchange(call_id, name="f", *content):
    result = ir.ToolResult(call_id, list(content) or [ir.Text(f"Of {call_id}")])
    return ir.Message("assistant", [ir.ToolUse(call_id, name, {"id": call_id})]), ir.Message("tool", [result])


def pairs(request):
    results = {result.tool_use_id: result.content[0].text for result in blocks(request, ir.ToolResult)}
    return [(call.input["id"], results[call.id]) for call in blocks(request, ir.ToolUse)]


@each_target
def test_illegal_and_repeated_ids_are_replaced_in_the_call_and_its_result_alike(target):
    ids = ["fn.look:0", "fn:look.0", "c" * 80 + "a", "c" * 80 + "b", "same", "same", ""]
    _, arrived = sent(target, *(message for call_id in ids for message in exchange(call_id)))
    assert pairs(arrived) == [(call_id, f"Of {call_id}") for call_id in ids]
    assert len({call.id for call in blocks(arrived, ir.ToolUse)}) == len(ids)


@each_target
@pytest.mark.parametrize("streamed", [False, True])
def test_a_client_gets_its_own_tool_names_back(target, streamed):
    names = ["x" * 130 + "_a", "x" * 130 + "_b", "my tool", "my_tool"]
    choice = ir.ToolConfig(ir.ToolChoice(ir.ToolChoiceMode.FORCED, names[1]))
    wire, arrived = sent(
        target, *exchange("c1", names[2]), tools=[ir.ToolSpec(name) for name in names], tool_config=choice
    )
    known = [tool.name for tool in arrived.tools]
    assert len(set(known)) == len(names)
    assert (ir.effective_tool_choice(arrived).name, blocks(arrived, ir.ToolUse)[0].name) == (known[1], known[2])
    answer = ir.AiResponse(content=[ir.ToolUse(f"c{number}", name, {}) for number, name in enumerate(known)])
    assert [call.name for call in received(CHAT, answer, streamed, wire.renames).content] == names


@each_target
def test_of_two_tools_with_one_name_the_first_is_declared(target):
    wire, arrived = sent(target, tools=[ir.ToolSpec("f", "First."), ir.ToolSpec("f", "Second.")])
    assert ([tool.description for tool in arrived.tools], "/tools/1" in lost(wire)) == (["First."], True)


def received(client, answer, streamed, renames=None):
    if streamed:
        return folded(client, *ir.encode_stream(client, ir.unfold(answer, piece_length=3), renames=renames))
    return ir.decode_response(client, ir.encode_response(client, answer, renames=renames).content)


@pytest.mark.parametrize("target", [ANTHROPIC, GEMINI])
@pytest.mark.parametrize("streamed", [False, True])
def test_custom_and_namespaced_tools_are_wrapped_and_unwrapped(target, streamed):
    space = {"type": "namespace", "name": "crm", "tools": [{"type": "function", "name": "find"}]}
    wire = translate(RESPONSES, target, tools=[{"type": "custom", "name": "edit"}, space])
    edit, find = ir.decode_request(target, wire.content).tools
    assert (edit.parameters["properties"], refusals(target, wire)) == ({"input": {"type": "string"}}, [])
    answer = ir.AiResponse(content=[ir.ToolUse("c1", edit.name, {"input": 'a "b"\n'}), ir.ToolUse("c2", find.name, {})])
    calls = received(RESPONSES, answer, streamed, wire.renames).content
    assert [(call.kind, call.namespace, call.name, call.input) for call in calls] == [
        ("custom", None, "edit", 'a "b"\n'),
        ("function", "crm", "find", {}),
    ]


@pytest.mark.parametrize("target", [CHAT, ANTHROPIC, GEMINI])
def test_parallel_calls_become_one_turn_with_their_results_after_it(target):
    (first, result), (second, other) = exchange("c1"), exchange("c2")
    _, arrived = sent(target, first, second, other, ir.Message("user", [ir.Text("Well?")]), result)
    assert [call.id for call in arrived.messages[1].content] == ["c1", "c2"]
    assert pairs(arrived) == [("c1", "Of c1"), ("c2", "Of c2")]
    assert arrived.messages[-1].content[-1] == ir.Text("Well?")


def test_gemini_calls_without_ids_are_paired_by_name_and_then_in_order():
    calls = [{"functionCall": {"name": name, "args": {"id": number}}} for number, name in enumerate("fgf")]
    results = [{"functionResponse": {"name": name, "response": {"output": text}}} for name, text in ("g1", "f0", "f2")]
    wire = translate(GEMINI, CHAT, contents=[{"role": "model", "parts": calls}, {"role": "user", "parts": results}])
    assert pairs(ir.decode_request(CHAT, wire.body)) == [(0, "0"), (1, "1"), (2, "2")]


@each_target
def test_a_call_without_a_result_and_a_result_without_a_call_are_mended(target):
    wire, arrived = sent(target, exchange("c1")[0], exchange("c2")[1])
    assert [result.tool_use_id for result in blocks(arrived, ir.ToolResult)] == ["c1"]
    assert ir.Text("Of c2") in arrived.messages[-1].content
    assert {"/messages/1/content/0/id", "/messages/2/content/0/tool_use_id"} <= set(lost(wire))


@each_target
def test_media_in_a_result_stays_media(target):
    (first, result), (second, other) = exchange("c1", "f", ir.Text("Shot."), PNG), exchange("c2")
    _, arrived = sent(target, first, second, result, other)
    assert [image.source for image in blocks(arrived, ir.Image)] == [PNG.source]
    assert pairs(arrived) == [("c1", "Shot."), ("c2", "Of c2")]


@pytest.mark.parametrize("target", [ANTHROPIC, GEMINI])
def test_empty_content_is_left_out(target):
    call, result = exchange("c1")
    call.content.insert(0, ir.Text(""))
    _, arrived = sent(target, ir.Message("assistant", []), ir.Message("user", [ir.Text("")]), call, result)
    assert [text.text for text in blocks(arrived, ir.Text)] == ["Go.", "Of c1"]


@each_target
def test_instructions_all_arrive_in_order(target):
    later = [ir.Message(role, [ir.Text(role)]) for role in ("developer", "system")]
    _, arrived = sent(target, *later, ASK, system=[ir.Text("first")])
    turns = [message.content for message in arrived.messages if message.role in ("system", "developer")]
    assert [block.text for content in (arrived.system, *turns) for block in content] == ["first", "developer", "system"]


@pytest.mark.parametrize(
    ("target", "field", "value", "arrives"),
    [
        (ANTHROPIC, "temperature", 1.5, 1),
        (RESPONSES, "max_tokens", 5, 16),
        (CHAT, "stop", list("abcdef"), list("abcd")),
        (GEMINI, "stop", list("abcdef"), list("abcde")),
        (RESPONSES, "stop", ["a"], None),
    ],
)
def test_a_value_out_of_the_targets_range_is_fitted_and_reported(target, field, value, arrives):
    wire, arrived = sent(target, generation=ir.GenerationConfig(**{field: value}))
    assert (getattr(arrived.generation, field), f"/generation/{field}" in lost(wire)) == (arrives, True)


@pytest.mark.parametrize(("limit", "budget"), [(20000, 16384), (6000, 3000), (1500, 1024), (1024, None)])
def test_a_thinking_budget_fits_under_the_limit_or_thinking_is_off(limit, budget):
    generation = ir.GenerationConfig(max_tokens=limit)
    _, arrived = sent(ANTHROPIC, generation=generation, reasoning=ir.ReasoningConfig(effort="high"))
    assert (arrived.generation.max_tokens, arrived.reasoning.budget_tokens) == (limit, budget)


@pytest.mark.parametrize(
    ("source", "fields"),
    [
        (RESPONSES, {"previous_response_id": "resp_1"}),
        (RESPONSES, {"conversation": "conv_1"}),
        (RESPONSES, {"prompt": {"id": "pmpt_1"}}),
        (RESPONSES, {"input": [{"type": "item_reference", "id": "msg_1"}]}),
        (
            RESPONSES,
            {"input": [{"type": "compaction", "encrypted_content": "c2VhbA=="}, {"role": "user", "content": "On."}]},
        ),
        (RESPONSES, {"input": [{"role": "user", "content": [{"type": "input_file", "file_id": "file-1"}]}]}),
        (GEMINI, {"cachedContent": "cachedContents/1"}),
        (GEMINI, {"continuationToken": "t"}),
        (ANTHROPIC, {"thread": {"type": "continue", "id": "t"}}),
        (ANTHROPIC, {"resumption": {"token": "t"}}),
        (CHAT, {"messages": [{"role": "system", "content": "Only this."}]}),
    ],
)
def test_a_prompt_that_cannot_be_carried_raises(source, fields):
    with pytest.raises(ir.Untranslatable):
        translate(source, GEMINI if source == ANTHROPIC else ANTHROPIC, **fields)


def signed_answer(issuer):
    call = ir.ToolUse("c1", "f", {"id": "c1"})
    if issuer == GEMINI:
        call.signature, call.issuer = "U0lHMQ==", GEMINI
        return [ir.Text("Look.", signature="U0lHMg==", issuer=GEMINI), call]
    first, second = ("rs_1", "rs_2") if issuer == RESPONSES else (None, None)
    return [
        ir.Thinking("Hm.", first, signature="SIG1", issuer=issuer),
        ir.RedactedThinking("ENC2", second, issuer=issuer),
        call,
    ]


def opaque_state(content):
    kept = [block for block in content if block.signature or isinstance(block, ir.RedactedThinking)]
    return [
        (type(block), *(getattr(block, name, None) for name in ("signature", "data", "thinking", "id")))
        for block in kept
    ]


@pytest.mark.parametrize(("client", "upstream"), list(permutations(ALL_PROTOCOLS, 2)))
@pytest.mark.parametrize("streamed", [False, True])
def test_signatures_survive_a_second_turn_and_reach_only_their_issuer(client, upstream, streamed):
    answer = ir.AiResponse("r", "m", signed_answer(upstream), vendor=ir.VendorExtensions(ir.Protocol(upstream)))
    history = [ASK, ir.Message("assistant", received(client, answer, streamed).content), exchange("c1")[1]]
    echoed = ir.encode_request(client, ir.AiRequest("m", history, vendor=ir.VendorExtensions(ir.Protocol(client))))
    second = ir.convert_request(client, upstream, echoed.content, path=echoed.path)
    turns = [message for message in ir.decode_request(upstream, second.content).messages if message.role == "assistant"]
    assert opaque_state([block for turn in turns for block in turn.content]) == opaque_state(answer.content)
    for stranger in set(ALL_PROTOCOLS) - {client, upstream}:
        content = ir.convert_request(client, stranger, echoed.content, path=echoed.path).content
        assert not [mark for mark in (b"SIG1", b"ENC2", b"U0lH", b"nyro1", b"bnlybzE6") if mark in content]


@pytest.mark.parametrize("upstream", [ANTHROPIC, RESPONSES])
def test_a_thought_that_a_gemini_client_sends_back_in_pieces_is_whole_again(upstream):
    thoughts = [ir.Thinking(text, signature=text.upper(), issuer=upstream) for text in ("First this.", "Then that.")]
    deltas = ir.unfold(ir.AiResponse(content=[*thoughts, ir.Text("So.")]), piece_length=4)
    turns = [event["candidates"][0]["content"] for event in events_of(b"".join(ir.encode_stream(GEMINI, deltas)))]
    wire = translate(GEMINI, upstream, contents=[*turns, {"parts": [{"text": "And?"}]}])
    assert blocks(ir.decode_request(upstream, wire.body), ir.Thinking) == thoughts


@pytest.mark.parametrize(
    ("encrypted", "fields", "item_id", "store"),
    [("E", {}, "rs_1", False), ("E", {"store": True}, None, True), (None, {}, None, None)],
)
def test_reasoning_is_not_sent_as_stored_when_its_follower_has_lost_its_id(encrypted, fields, item_id, store):
    answer = ir.AiResponse(content=[ir.Thinking("Hm.", "rs_1", signature=encrypted, issuer=RESPONSES), ir.Text("So.")])
    turn = ir.encode_response(CHAT, answer).body["choices"][0]["message"]
    body = translate(CHAT, RESPONSES, messages=[turn], **fields).body
    item = body["input"][0]
    assert (item.get("id"), item.get("encrypted_content"), body.get("store")) == (item_id, encrypted, store)


@each_judged_target
def test_a_translation_of_an_accepted_request_is_valid(exchanges, wire_requests, target):
    accepted = {record["id"] for record in exchanges if record["response"] and record["response"]["status"] < 400}
    accepted |= {record["id"] for record in golden_exchanges()}

    def faults(item):
        try:
            return refusals(target, item.encode(item.decode(), target))
        except ir.Untranslatable:
            return None

    assert breaches([item for item in foreign_to(target, wire_requests) if item.id in accepted], faults) == {}


@each_judged_target
def test_a_translation_of_an_answer_is_valid(wire_answers, target):
    def faults(item):
        wire = item.encode(item.decode(), target)
        found = check_response(ir.Protocol(target), wire.body) if wire.status == 200 else ()
        return [violation.rule.id for violation in found if violation.rule.level == "must"]

    assert breaches(foreign_to(target, wire_answers), faults) == {}
