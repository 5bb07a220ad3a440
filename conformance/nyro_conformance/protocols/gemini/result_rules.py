"""What Gemini reads into the JSON of a function's response."""

from collections.abc import Iterator

from nyro_conformance.pointers import nodes, string
from nyro_conformance.protocols.gemini.protobuf_json import camel, repeated
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject

RULES = RuleSet(Side.REQUEST, Feature.TOOL_CALL, Harm.BREAKAGE)
REFERENCE = RULES.add(
    "api.gemini.result-reference",
    MUST,
    Change.INVALID,
    "In a function's response, a lone `$ref` names one of its files. So a schema goes there as text.",
    'FunctionResponseBlob.displayName in google-genai, and the refusal "does not match to a display_name" in '
    "router-for-me/CLIProxyAPI#6065",
    title="A tool result has a `$ref` that Gemini takes for a file",
)


def check_result_references(pointer: str, result: JsonObject) -> Iterator[Violation]:
    files = [part.get("inlineData") or part.get("fileData") for _, part in repeated(result, "parts")]
    names = {string(camel(file), "displayName") for file in files}
    for place, node in nodes(result.get("response"), f"{pointer}/response"):
        if type(node) is dict and len(node) == 1 and (name := string(node, "$ref")) and name not in names:
            message = f"The `$ref` at {place} is taken for the name of a file, and the result has none of that name."
            yield REFERENCE(message, received=name, received_at=f"{place}/$ref")
            return
