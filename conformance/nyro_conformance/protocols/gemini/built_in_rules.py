"""What Gemini refuses in a request that has its built-in tools."""

from collections.abc import Iterator

from nyro_conformance.protocols.gemini.protobuf_json import camel, repeated
from nyro_conformance.rules import MUST, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject

RULES = RuleSet(Side.REQUEST, Feature.TOOL, Harm.BREAKAGE)
MIXED_TOOLS = RULES.add(
    "api.gemini.mixed-tools",
    MUST,
    Change.INVALID,
    "A built-in tool stands beside functions only with `includeServerSideToolInvocations`.",
    'the refusal "Please enable tool_config.include_server_side_tool_invocations", in ag2ai/ag2#3145',
    title="A built-in tool is sent to Gemini beside functions, without the switch for that",
    follows=[FaultKind(Feature.TOOL, Change.INVENTED)],
)
NO_FUNCTIONS = RULES.add(
    "api.gemini.choice-without-functions",
    MUST,
    Change.INVALID,
    "A request that has only built-in tools has no `functionCallingConfig`.",
    'the refusal "Function calling config is set without function_declarations", in maximhq/bifrost#4959',
    title="A choice among functions is sent to Gemini with only built-in tools",
    follows=[FaultKind(Feature.TOOL, Change.LOST)],
)

_BUILT_IN = ("googleSearch", "googleSearchRetrieval", "googleMaps", "urlContext", "codeExecution", "fileSearch")


def check_built_in_tools(body: JsonObject) -> Iterator[Violation]:
    """`body` has its own keys in camelCase."""
    tools, config = list(repeated(body, "tools")), camel(body.get("toolConfig"))
    built_in = [f"{pointer}/{key}" for pointer, tool in tools for key in _BUILT_IN if tool.get(key) is not None]
    # With the switch, the Gemini API has also accepted a mode and no functions.
    if not built_in or config.get("includeServerSideToolInvocations"):
        return
    if any(tool.get("functionDeclarations") for _, tool in tools):
        message = f"The tool at {built_in[0]} stands beside functions, and `includeServerSideToolInvocations` is off."
        yield MIXED_TOOLS(message, received_at=built_in[0])
    elif choice := config.get("functionCallingConfig"):
        message = "`functionCallingConfig` is set, and no function is declared."
        yield NO_FUNCTIONS(message, received=choice, received_at="/toolConfig/functionCallingConfig")
