"""Bedrock requests: the path, the settings of each model, and the repairs."""

import base64

import pytest

import nyro_ir as ir
from tests.nyro_ir.bedrock.official import refusals
from tests.nyro_ir.specification import lost
from tests.nyro_ir.traffic import ANTHROPIC, BEDROCK, CHAT, GEMINI

CLAUDE, NEW_CLAUDE = "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "global.anthropic.claude-opus-4-7"
ARN = "arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/abc"
FIELDS = "additionalModelRequestFields"
HELLO = [{"role": "user", "content": [{"text": "Hi"}]}]
POINT = {"cachePoint": {"type": "default"}}
ASK = ir.Message("user", [ir.Text("Go.")])
CALL = ir.Message("assistant", [ir.ToolUse("c1", "f", {})])
PDF = ir.Source("application/pdf", "aGk=")


def sent(*messages, model=CLAUDE, **fields):
    wire = ir.encode_request(BEDROCK, ir.AiRequest(model, list(messages or [ASK]), **fields))
    assert refusals(wire) == []
    return wire


def contents(wire):
    return [message["content"] for message in wire.body["messages"]]


def marked(text, ttl="auto"):
    return ir.Text(text, cache_control=ir.CacheControl(ir.CacheTtl(ttl)))


@pytest.mark.parametrize(
    ("path", "model", "stream"),
    [
        ("/model/amazon.nova-micro-v1%3A0/converse", "amazon.nova-micro-v1:0", False),
        (f"/model/{ARN.replace(':', '%3A').replace('/', '%2F')}/converse-stream", ARN, True),
        ("/bedrock/model/a%2Fmodel%2Fb/converse", "a/model/b", False),
    ],
)
def test_the_model_and_the_mode_are_in_the_path(path, model, stream):
    request = ir.decode_request(BEDROCK, {"messages": HELLO}, path=path)
    assert (request.model, request.stream, ir.encode_request(BEDROCK, request).path) == (model, stream, path)


def test_an_arn_need_not_be_encoded_and_may_stand_in_the_body():
    assert ir.decode_request(BEDROCK, {"messages": HELLO}, path=f"/model/{ARN}/converse?x=1").model == ARN
    body = {"modelId": ARN, "messages": HELLO}
    assert ir.convert_request(BEDROCK, BEDROCK, body).body == body
    assert ir.convert_request(BEDROCK, CHAT, body).body["model"] == ARN


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        (CLAUDE, {"thinking": {"type": "enabled", "budget_tokens": 16384}}),
        (ARN, {"thinking": {"type": "enabled", "budget_tokens": 16384}}),
        (NEW_CLAUDE, {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}),
        ("openai.gpt-oss-120b-1:0", {"reasoning_effort": "high"}),
        ("qwen.qwen3-32b-v1:0", {"reasoning_config": "high"}),
        ("us.amazon.nova-2-lite-v1:0", {"reasoningConfig": {"type": "enabled", "maxReasoningEffort": "high"}}),
    ],
)
def test_an_effort_goes_to_each_model_in_its_own_words_and_back(model, fields):
    wire = sent(model=model, reasoning=ir.ReasoningConfig(effort="high"))
    assert wire.body[FIELDS] == fields
    assert ir.convert_request(BEDROCK, CHAT, wire.body).body["reasoning_effort"] == "high"


def test_a_model_without_reasoning_is_sent_none():
    wire = sent(model="meta.llama3-70b-instruct-v1:0", reasoning=ir.ReasoningConfig(effort="high"))
    assert (FIELDS in wire.body, lost(wire)) == (False, ["/reasoning/effort"])


def test_a_budget_gets_a_limit_above_it_and_no_sampling():
    wire = sent(reasoning=ir.ReasoningConfig(True, budget_tokens=5000), generation=ir.GenerationConfig(0.2))
    assert wire.body["inferenceConfig"] == {"maxTokens": 9096}


def test_what_no_bridge_reads_of_the_models_fields_is_reported():
    fields = {"thinking": {"type": "adaptive", "novel": 1}, "anthropic_beta": ["b"]}
    wire = ir.convert_request(
        BEDROCK, ANTHROPIC, {"messages": HELLO, "inferenceConfig": {"maxTokens": 9}, FIELDS: fields}
    )
    assert wire.body["thinking"] == {"type": "adaptive"}
    home = "/ext/additional_model_request_fields"
    assert sorted(lost(wire)) == [f"{home}/anthropic_beta", f"{home}/thinking/novel"]


@pytest.mark.parametrize(
    ("model", "fields"),
    [(CLAUDE, {"top_k": 5}), ("amazon.nova-pro-v1:0", {"inferenceConfig": {"topK": 5}}), (NEW_CLAUDE, None)],
)
def test_top_k_goes_to_the_models_that_take_it_and_back(model, fields):
    body = {"model": model, "max_tokens": 9, "top_k": 5, "messages": [{"role": "user", "content": "Hi"}]}
    wire = ir.convert_request(ANTHROPIC, BEDROCK, body)
    assert (wire.body.get(FIELDS), lost(wire)) == (fields, [] if fields else ["/ext/top_k"])
    back = ir.convert_request(BEDROCK, ANTHROPIC, wire.body)
    assert (back.body.get("top_k"), lost(back)) == (5 if fields else None, [])


def test_an_output_schema_keeps_its_layout_until_it_is_edited():
    form = {"type": "json_schema", "structure": {"jsonSchema": {"schema": '{ "type": "string" }'}}}
    body = {"messages": HELLO, "outputConfig": {"textFormat": form}}
    request = ir.decode_request(BEDROCK, body)
    assert ir.encode_request(BEDROCK, request).body == body
    request.response_format.schema["type"] = "null"
    assert b"string" not in ir.encode_request(BEDROCK, request).content


def test_a_cache_point_marks_what_stands_before_it():
    long = {"cachePoint": {"type": "default", "ttl": "1h"}}
    tools = [{"toolSpec": {"name": "f", "inputSchema": {"json": {"type": "object"}}}}, long]
    body = {"toolConfig": {"tools": tools}, "system": [{"text": "Be brief."}, POINT], "messages": HELLO}
    claude = ir.convert_request(BEDROCK, ANTHROPIC, body).body
    assert claude["tools"][0]["cache_control"] == {"type": "ephemeral", "ttl": "1h"}
    back = ir.convert_request(ANTHROPIC, BEDROCK, claude).body
    assert {key: back[key] for key in body} == body


def test_cache_points_are_four_at_most_and_none_is_inside_a_result():
    result = ir.Message("tool", [ir.ToolResult("c1", [marked("R")])])
    wire = sent(ir.Message("user", [marked(text) for text in "abcd"]), CALL, result)
    assert [block == POINT for block in contents(wire)[0]] == [False, False, True, False, True, False, True]
    assert contents(wire)[2] == [{"toolResult": {"toolUseId": "c1", "content": [{"text": "R"}]}}, POINT]
    assert "/messages/0/content/0/cache_control" in lost(wire)


def test_a_model_without_a_cache_is_sent_no_cache_point():
    wire = sent(ir.Message("user", [marked("a")]), model="mistral.mistral-large-2407-v1:0")
    assert (contents(wire), lost(wire)) == ([[{"text": "a"}]], ["/messages/0/content/0/cache_control"])


def test_documents_get_legal_names_of_their_own_and_a_text_beside_them():
    files = [ir.File(PDF, filename=name) for name in ("a  b.pdf", "a b_pdf", None, None, "x" * 300)]
    *documents, text = contents(sent(ir.Message("user", files)))[0]
    names = [block["document"]["name"] for block in documents]
    assert names == ["a b-pdf", "a b-pdf (2)", "Document", "Document (2)", "x" * 200]
    assert text["text"].strip()


def test_plain_text_is_sent_as_bytes_unless_it_is_to_be_cited():
    source = ir.Source("text/plain", text="é")
    plain, cited, _ = contents(
        sent(ir.Message("user", [ir.Document(source), ir.Document(source, citations={"enabled": True})]))
    )[0]
    assert base64.b64decode(plain["document"]["source"]["bytes"]).decode() == cited["document"]["source"]["text"] == "é"


@pytest.mark.parametrize(
    "blocks",
    [
        [ir.File(PDF)] * 6,
        [ir.Image(ir.Source("image/png", "aGk="))] * 21,
        [ir.Image(ir.Source(url="https://example.com/a.png"))],
        [ir.Image(ir.Source("image/heic", "aGk="))],
        [ir.File(ir.Source("application/zip", "aGk="))],
    ],
)
def test_media_that_bedrock_refuses_raises(blocks):
    with pytest.raises(ir.Untranslatable, match="bedrock cannot take"):
        sent(ir.Message("user", blocks))


def test_a_file_in_s3_and_a_stored_prompt_go_to_no_other_vendor():
    image = {"image": {"format": "png", "source": {"s3Location": {"uri": "s3://b/k"}}}}
    for body in ({"messages": [{"role": "user", "content": [image]}]}, {"promptVariables": {"a": {"text": "b"}}}):
        with pytest.raises(ir.Untranslatable, match=r"only Amazon|is kept"):
            ir.convert_request(BEDROCK, GEMINI, body)


def test_guarded_text_is_part_of_the_prompt():
    body = {"messages": [{"role": "user", "content": [{"guardContent": {"text": {"text": "Hi"}}}]}]}
    wire = ir.convert_request(BEDROCK, CHAT, body)
    assert wire.body["messages"] == [{"role": "user", "content": "Hi"}]
    assert lost(wire) == ["/messages/0/content/0/extra/guardContent/text"]


def test_turns_alternate_and_the_user_speaks_first_except_to_claude():
    turns = ir.Message("assistant", [ir.Text("Hello.")]), ASK, ASK, ir.Message("assistant", [ir.Text("So ")])
    assert contents(sent(*turns))[0] == [{"text": "Hello."}]
    wire = sent(*turns, model=ARN)
    assert [message["role"] for message in wire.body["messages"]] == ["user", "assistant"] * 2
    assert contents(wire)[2:] == [[{"text": "Go."}] * 2, [{"text": "So"}]]


def test_calls_in_the_history_get_their_tools_and_a_failure_a_text():
    wire = sent(ASK, CALL, ir.Message("tool", [ir.ToolResult("c1", is_error=True)]))
    assert [tool["toolSpec"]["name"] for tool in wire.body["toolConfig"]["tools"]] == ["f"]
    assert contents(wire)[2] == [{"toolResult": {"toolUseId": "c1", "content": [{"text": "Error"}], "status": "error"}}]


def test_audio_follows_its_result():
    result = ir.ToolResult("c1", [ir.Audio(ir.Source("audio/x-wav", "aGk="))])
    blocks = contents(sent(ASK, CALL, ir.Message("tool", [result])))[2]
    assert blocks[1:] == [{"audio": {"format": "wav", "source": {"bytes": "aGk="}}}]


def test_a_choice_of_no_tool_leaves_the_tools_out_unless_the_history_needs_them():
    fields = {"tools": [ir.ToolSpec("f", "")], "tool_config": ir.ToolConfig(ir.ToolChoice(ir.ToolChoiceMode.NONE))}
    assert "toolConfig" not in sent(**fields).body
    wire = sent(ASK, CALL, **fields)
    assert list(wire.body["toolConfig"]) == ["tools"]
    assert "/tool_config/choice" in lost(wire)
