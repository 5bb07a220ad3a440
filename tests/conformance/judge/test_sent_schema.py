"""A gateway owes the schema that its client sent, which may be less than the case's."""

import nyro_ir as ir
from nyro_conformance.corpus.case import Case, Check
from nyro_conformance.corpus.generation import in_memory, small_talk
from nyro_conformance.judge.verdict import judge
from nyro_conformance.routes import Mode, Route
from tests.conformance.judge.in_process import exchange_of


def test_a_bound_that_the_clients_own_protocol_lacks_is_not_owed():
    schema = {"type": "object", "properties": {"a": {"type": "number", "minimum": 1}}, "required": ["a"]}
    request = ir.AiRequest(
        messages=[ir.Message("user", [ir.Text("A number.")])],
        response_format=ir.ResponseFormat("json_schema", schema=schema | {"additionalProperties": False}),
    )
    golden = in_memory("bound", Case("A bound.", request, small_talk().case.answer))
    assert b'"minimum":' not in golden.files["anthropic.request.json"]
    check = Check(golden, Route(ir.Protocol.ANTHROPIC, ir.Protocol.OPENAI_CHAT), Mode.JSON)
    assert judge(check, exchange_of(check)).findings == []
