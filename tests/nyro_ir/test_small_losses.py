"""Laws 2, 5 and 6 in corners that no recording reaches."""

import pytest

import nyro_ir as ir
from tests.nyro_ir import specification as spec
from tests.nyro_ir.specification import lost, translate
from tests.nyro_ir.test_repairs import ASK, exchange, sent
from tests.nyro_ir.traffic import ANTHROPIC, CHAT, GEMINI, PROTOCOLS, RESPONSES

LINK = ir.Citation("https://example.com/")


@pytest.mark.parametrize("target", PROTOCOLS)
def test_a_tool_that_only_the_history_names_cannot_be_forced(target):
    config = ir.ToolConfig(ir.ToolChoice(ir.ToolChoiceMode.FORCED, "gone"))
    wire, arrived = sent(target, *exchange("c1", "gone"), tools=[spec.TOOL], tool_config=config)
    assert ir.effective_tool_choice(arrived) is None
    assert "/tool_config/choice" in lost(wire)


@pytest.mark.parametrize("words", ["", " "])
def test_a_blank_refusal_is_not_sent_to_anthropic(words):
    wire, arrived = sent(ANTHROPIC, ir.Message("assistant", [ir.Refusal(words)]), ASK)
    assert arrived.messages == [ASK, ASK]
    assert "/messages/1/content/0" in lost(wire)


def without_hints(protocol, **fields):
    request = spec.read_request(protocol, **fields)
    ir.drop_hints(request)
    return request, ir.decode_request(protocol, ir.encode_request(protocol, request).content)


def test_an_empty_refusal_part_survives_without_hints():
    before, after = without_hints(
        CHAT, messages=[{"role": "assistant", "content": [{"type": "refusal", "refusal": ""}]}]
    )
    assert after == before


def test_an_unknown_key_on_a_later_summary_survives_without_hints():
    summary = [{"type": "summary_text", "text": "a"}, {"type": "summary_text", "text": "b", "novel": 1}]
    before, after = without_hints(RESPONSES, input=[{"type": "reasoning", "summary": summary}])
    assert after == before


def test_an_unknown_key_in_a_grammar_is_reported_and_not_sent():
    grammar = {"syntax": "lark", "definition": "start: /a/"}
    tool = {"type": "custom", "name": "t", "format": {"type": "grammar", **grammar, "novel": 1}}
    wire = translate(RESPONSES, CHAT, tools=[tool])
    assert wire.body["tools"][0]["custom"]["format"] == {"type": "grammar", "grammar": grammar}
    assert lost(wire) == ["/tools/0/format/novel"]


def test_a_budget_past_every_effort_is_reported_where_it_stood():
    wire = translate(ANTHROPIC, CHAT, max_tokens=50_000, thinking={"type": "enabled", "budget_tokens": 40_000})
    assert (wire.body["reasoning_effort"], lost(wire)) == ("xhigh", ["/reasoning/budget_tokens"])


def test_a_title_that_is_sent_as_text_is_no_loss():
    wire, arrived = sent(GEMINI, ir.Message("user", [ir.Document(ir.Source(), "Title", content=[ir.Text("Body")])]))
    assert (arrived.messages[-1].content, lost(wire)) == ([ir.Text("Title"), ir.Text("Body")], [])


@pytest.mark.parametrize("target", PROTOCOLS)
def test_citations_on_an_empty_text_are_reported(target):
    content = [ir.Text("", [LINK]), ir.Text("Yes.")]
    assert "/messages/1/content/0/citations" in lost(sent(target, ir.Message("assistant", content), ASK)[0])
    assert "/content/0/citations" in lost(ir.encode_response(target, ir.AiResponse("r", "m", content)))


def test_unknown_keys_in_the_deprecated_functions_are_reported():
    wire = translate(CHAT, GEMINI, functions=[spec.FUNCTION | {"a": 1}, 5], function_call={"name": "weather", "b": 2})
    paths = {path.removeprefix("/vendor/passthrough_safe/") for path in lost(wire)}
    assert paths == {"functions/0/a", "functions/1", "function_call/b"}


def test_single_calls_beside_a_choice_of_none_are_reported_toward_anthropic():
    config = ir.ToolConfig(ir.ToolChoice(ir.ToolChoiceMode.NONE), parallel=False)
    assert "/tool_config/parallel" in lost(sent(ANTHROPIC, tools=[spec.TOOL], tool_config=config)[0])


def test_one_gemini_declaration_in_place_of_a_list_adds_no_empty_tool():
    body = {"contents": [{"parts": [{"text": "Hi"}]}], "tools": [{"functionDeclarations": {"name": "f"}}]}
    assert ir.convert_request(GEMINI, GEMINI, body).body == body
    assert ir.convert_request(GEMINI, CHAT, body).losses == []
