"""A fault that plays a bug report fires on the report's trigger, and on nothing else."""

import asyncio
import json

import pytest

from nyro_conformance.reference.messages import Call, HttpResponse
from nyro_conformance.selftest.variants.scripted import read_faults
from nyro_ir import Protocol

SCHEMA = {
    "type": "object",
    "properties": {"link": {"type": "string", "format": "uri"}, "day": {"type": "string", "format": "date"}},
}
REQUEST = {
    "model": "openai-chat",
    "messages": [{"role": "user", "content": " [1] "}],
    "tools": [{"type": "function", "function": {"name": "visit", "parameters": SCHEMA}}],
}


def sent_by(tmp_path, lines):
    path = tmp_path / "fault.toml"
    path.write_text(f'[fault]\nrule = "any"\non = "* * *"\n{lines}')
    (fault,) = read_faults(path)
    sent = []

    async def send(call):
        sent.append(json.loads(call.body))
        return HttpResponse(500, {}, b"")

    asyncio.run(
        fault.gateway(Call(Protocol.OPENAI_CHAT, "/v1/chat/completions", {}, json.dumps(REQUEST).encode()), send)
    )
    return sent[0]


def test_a_path_finds_a_value_at_any_depth_by_its_members(tmp_path):
    body = sent_by(tmp_path, 'request = [["remove", "/body/**/?format=uri/format"]]')
    properties = body["tools"][0]["function"]["parameters"]["properties"]
    assert properties == {"link": {"type": "string"}, "day": {"type": "string", "format": "date"}}


@pytest.mark.parametrize(
    ("step", "content"),
    [('["parse", "/body/messages/0/content"]', [1]), ('["replace", "/body/messages/0/content", "^ +", ""]', "[1] ")],
)
def test_a_string_is_parsed_or_rewritten(tmp_path, step, content):
    assert sent_by(tmp_path, f"request = [{step}]")["messages"][0]["content"] == content


@pytest.mark.parametrize(("role", "fires"), [("user", True), ("tool", False)])
def test_a_fault_waits_for_its_trigger(tmp_path, role, fires):
    body = sent_by(tmp_path, f'when = "/body/messages/role={role}"\nrequest = [["remove", "/body/tools"]]')
    assert ("tools" not in body) == fires
