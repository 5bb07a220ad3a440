"""Laws 1 to 4, on every golden and recorded request and response."""

import json
import re
from collections import Counter

import nyro_ir as ir
from nyro_ir.homing import table
from tests.nyro_ir.traffic import ANTHROPIC, BEDROCK, CHAT, GEMINI, RESPONSES, among, breaches, canonical, leaves

# Written from section 7 of the specification, not from the codecs.
BLOCKS_WITH_A_VARIANT = {
    CHAT: "text|image_url|input_audio|file|refusal",
    RESPONSES: "message|(in|out)put_text|input_(image|file|audio)|refusal|reasoning|.*_call(_output)?",
    ANTHROPIC: "text|image|document|search_result|(redacted_)?thinking|.*tool_(use|result)|container_upload",
    GEMINI: "text|(inline|file)data|(function|tool)(call|response)|executablecode|codeexecutionresult",
    BEDROCK: "text|json|image|document|video|audio|tool(use|result)|(reasoning|citations|guard)content|searchresult",
}
KEYS_WITH_A_HOME = {
    ir.Message: "role|content|parts|toolcalls|toolcallid|refusal|reasoningcontent",
    ir.Text: "text|citations|annotations|cachecontrol|thoughtsignature",
    ir.ToolUse: "(function/|functioncall/)?(name|arguments|args|input)|callid|cachecontrol|thoughtsignature"
    "|tooluse/(tooluseid|name|input)",
    ir.ToolResult: "toolresult/(tooluseid|content|status)|"
    "tooluseid|callid|content|output|iserror|cachecontrol|functionresponse/(name|response|id)",
    ir.ToolSpec: "(function/)?(name|description|parameters|strict)|inputschema|cachecontrol",
    ir.Thinking: "thinking|signature|encryptedcontent|summary|thoughtsignature",
}
# `thinking` of a type that the IR cannot say is kept whole.
WITHOUT_A_READING = {"newer-sdks/anthropic-thinking-between-tools/anthropic.request.json": ["/extra/thinking"]}


def test_decoding_then_encoding_gives_the_same_json(wire_messages):
    def differs(item):
        return canonical(item.encode(item.decode()).body) != canonical(item.body)

    assert breaches(wire_messages, differs) == {}


def test_a_same_protocol_encode_reports_no_loss(wire_messages):
    assert breaches(wire_messages, lambda item: item.encode(item.decode()).losses) == {}


def test_the_json_form_is_all_that_exactness_needs(wire_messages):
    def differs(item):
        decoded = item.decode()
        stored = ir.from_json(type(decoded), json.dumps(ir.to_json(decoded)))
        return canonical(item.encode(stored).body) != canonical(item.body)

    assert breaches(wire_messages, differs) == {}


def test_dropping_hints_changes_only_the_spelling(wire_messages):
    def changes_meaning(item):
        plain = item.decode()
        ir.drop_hints(plain)
        return item.reread(item.encode(plain)) != item.decode()

    assert breaches(wire_messages, changes_meaning) == {}


def edit(root):
    """Give a new value to each field that a gateway might change. Returns the old texts and the new ones."""
    old, new = [], []

    def rewrite(node, field):
        old.append(getattr(node, field))
        new.append(f"edited{len(new)}x")
        setattr(node, field, new[-1])

    fields = {
        ir.Text: ["text"],
        ir.Thinking: ["thinking", "signature"],
        ir.RedactedThinking: ["data"],
        ir.Refusal: ["refusal"],
        ir.ToolUse: ["name", "signature"],
        ir.ToolSpec: ["name", "description"],
        ir.Source: ["data", "url", "text", "file_id"],
        ir.Citation: ["source", "title"],
        ir.AiRequest: ["model"],
        ir.AiResponse: ["id", "model"],
    }
    for _, node in ir.walk(root):
        for field in fields.get(type(node), ()):
            if getattr(node, field):
                rewrite(node, field)
        if isinstance(node, ir.ToolUse) and isinstance(node.input, dict):
            node.input["edited"] = len(new)
        elif isinstance(node, ir.GenerationConfig):
            node.temperature, node.top_p, node.max_tokens = 0.123, 0.456, 789
        elif isinstance(node, ir.Usage) and node.output_tokens:
            node.output_tokens += 1000
    return old, new


def test_an_edit_shows_on_the_wire_and_the_old_value_does_not(wire_messages):
    def fault(item):
        edited = item.decode()
        old, new = edit(edited)
        wire = item.encode(edited)
        written = getattr(wire, "path", "") + wire.content.decode()
        # An old text may also stand in a place that was not edited, which the IR then shows.
        elsewhere = Counter(value for _, value in leaves(ir.to_json(edited)))
        on_wire = Counter(value for _, value in leaves(wire.body))
        stale = [text for text in old if len(text) > 24 and on_wire[text] > elsewhere[text]]
        return [text for text in new if text not in written] or stale or not same_edits(item.reread(wire), edited)

    assert breaches(wire_messages, fault) == {}


def same_edits(reread, edited):
    if isinstance(edited, ir.AiRequest) and reread.generation != edited.generation:
        return False
    if isinstance(edited, ir.AiResponse) and reread.usage != edited.usage:
        return False
    inputs = [[node.input for _, node in ir.walk(root) if isinstance(node, ir.ToolUse)] for root in (reread, edited)]
    return inputs[0] == inputs[1]


def folded_key(path):
    return path.replace("_", "").lower()


def extra_paths(extra, prefix=""):
    for key, value in extra.items():
        yield folded_key(prefix + key)
        if isinstance(value, dict) and not prefix:
            yield from extra_paths(value, f"{key}/")


def test_no_field_with_a_home_hides_in_extra(wire_messages):
    def hidden(item):
        root, rows = item.decode(), table(item.protocol)
        own = rows.request if isinstance(root, ir.AiRequest) else rows.response
        homed = {type(root): own, ir.Usage: rows.usage, ir.GenerationConfig: [p.rpartition("/")[2] for p in own]}
        patterns = KEYS_WITH_A_HOME | {kind: "|".join(map(folded_key, paths)) for kind, paths in homed.items()}
        return [
            f"{pointer}/extra/{path}"
            for pointer, node in ir.walk(root)
            for path in extra_paths(node.extra)
            if re.fullmatch(patterns.get(type(node), ""), path)
        ]

    assert breaches(wire_messages, hidden) == among(wire_messages, WITHOUT_A_READING)


def test_no_block_with_a_variant_is_opaque(wire_messages):
    def opaque(item):
        blocks = [node.data for _, node in ir.walk(item.decode()) if isinstance(node, ir.Opaque)]
        if item.protocol in (GEMINI, BEDROCK):
            kinds = [folded_key(key) for block in blocks for key in block]
        else:
            kinds = [block.get("type", "") for block in blocks]
        return [kind for kind in kinds if re.fullmatch(BLOCKS_WITH_A_VARIANT[item.protocol], kind)]

    assert breaches(wire_messages, opaque) == {}


def test_hints_hold_no_value_of_the_users(wire_messages):
    def values(item):
        spellings = [node.hints for _, node in ir.walk(item.decode()) if node.hints]
        texts = [
            value for hints in spellings for _, value in leaves([hints.blank, hints.omitted]) if type(value) is str
        ]
        structural = {"", "{}", "user", "model", "assistant", "message", "completed", "function", "custom", "ephemeral"}
        return set(texts) - structural - {"chat.completion", "response", "tool_use"}

    assert breaches(wire_messages, values) == {}
