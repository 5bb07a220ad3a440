"""The tools that a request offers, the choice among them, and the format that it asks for."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import holds
from nyro_conformance.judge.pairing import Match, pair_up, unpaired
from nyro_conformance.judge.request.schema_meaning import (
    Difference,
    SchemaPair,
    fits_anthropic,
    fits_gemini,
    gemini_spelling,
    with_small_types,
)
from nyro_conformance.pointers import dig
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import bridges
from nyro_ir.content import ToolKind
from nyro_ir.ext import GoogleExt, OpenAIChatExt, hosted_tools
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol
from nyro_ir.request import AiRequest, ResponseFormat, ToolChoice, ToolChoiceMode, ToolSpec
from nyro_ir.schemas import meets_strict_mode

RULES = RuleSet(Side.REQUEST, Feature.TOOL, Harm.MEANING)
LOST = RULES.add("request.tool.lost", MUST, Change.LOST, "Every tool that the client offers is offered to the model.")
INVENTED = RULES.add(
    "request.tool.invented", MUST, Change.INVENTED, "The model is offered no tool that the client cannot run."
)
CHANGED = RULES.add(
    "request.tool.changed",
    MUST,
    Change.CHANGED,
    "A tool keeps its description, and its name where the target takes it.",
)
SCHEMA_CHANGED = RULES.add(
    "request.tool.schema-changed", MUST, Change.CHANGED, "A tool's parameters allow the same arguments."
)
STRICT_CHANGED = RULES.add(
    "request.tool.strict-changed",
    MUST,
    Change.CHANGED,
    "Strict mode stays on or off. Left out, it is on in Responses and off elsewhere.",
    "FunctionTool.strict and FunctionDefinition.strict in openai",
)
CHOICE_CHANGED = RULES.add(
    "request.tool-choice.changed",
    MUST,
    Change.CHANGED,
    "The model stays free, bound or forbidden to call tools.",
    feature=Feature.TOOL_CHOICE,
)
PARALLEL_CHANGED = RULES.add(
    "request.tool-choice.parallel-changed",
    MUST,
    Change.CHANGED,
    "A limit of one call at a time is kept.",
    feature=Feature.TOOL_CHOICE,
)
FORMAT_LOST = RULES.add(
    "request.format.lost",
    MUST,
    Change.LOST,
    "A request for JSON, or for a schema, reaches the upstream.",
    feature=Feature.FORMAT,
)
FORMAT_CHANGED = RULES.add(
    "request.format.changed",
    MUST,
    Change.CHANGED,
    "The answer is held to the format that the client asked for.",
    feature=Feature.FORMAT,
)

_NAMES = {
    CHAT: re.compile(r"[a-zA-Z0-9_-]{1,64}"),
    RESPONSES: re.compile(r"[a-zA-Z0-9_-]{1,64}"),
    ANTHROPIC: re.compile(r"[a-zA-Z0-9_-]{1,64}"),
    GEMINI: re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}"),
}
"""Names that every model of a protocol takes, which no gateway has reason to change."""
_SUBSETS = {ANTHROPIC: fits_anthropic, GEMINI: fits_gemini}
_MAX_FORMAT_TOOLS = 16
"""How many added tools are held against the output schema. All but one are a finding in any case."""
_FREE = ToolChoice(ToolChoiceMode.AUTO)


def fits_all(name: str, protocols: Iterable[Protocol] = Protocol) -> bool:
    return all(_NAMES[protocol].fullmatch(name) for protocol in protocols)


def has_hosted_tools(request: AiRequest) -> bool:
    searches = isinstance(request.ext, OpenAIChatExt) and request.ext.web_search_options is not None
    return searches or any(not bridges.is_namespace(tool.spec) for tool in hosted_tools(request.ext))


class ToolComparison:
    def __init__(self, sent: AiRequest, received: AiRequest, leg: Leg) -> None:
        self._sent, self._received, self._leg = sent, received, leg
        self._ours, self._theirs = bridges.effective_tools(sent), bridges.effective_tools(received)
        self._pairs = pair_up(
            self._ours,
            self._theirs,
            Match(lambda tool: tool.name),
            Match(lambda tool: tool.description or None),
            Match(self._may_rename, received_key=lambda tool: True),
        )
        self._spare = [self._theirs[index] for index in unpaired(self._theirs, self._pairs)]
        self._format = bridges.effective_response_format(sent)
        self._format_tool = self._find_format_tool()
        self.names = {self._ours[one].name: self._theirs[other].name for one, other in self._pairs.items()}
        """Each tool's name at the upstream."""

    def violations(self) -> Iterator[Violation]:
        choice = bridges.effective_tool_choice(self._sent) or _FREE
        # Offering no tools is one way to forbid them.
        if self._theirs or choice.mode != ToolChoiceMode.NONE:
            yield from self._definitions()
            if self._ours and self._theirs and self._format_tool is None:
                yield from self._choice(choice)
            elif self._ours and self._format_tool and _is_forced(self._received):
                yield CHOICE_CHANGED("A tool that stands for the output schema is forced, so no other can be called.")
        if has_hosted_tools(self._sent) and not has_hosted_tools(self._received) and not self._leg.is_native:
            yield LOST("A tool that the vendor runs was dropped, and the request was not refused.")
        elif has_hosted_tools(self._received) and not has_hosted_tools(self._sent):
            yield INVENTED("A tool that the vendor runs was added.")
        yield from self._output_format()

    def _definitions(self) -> Iterator[Violation]:
        allowed = set(bridges.effective_allowed_tools(self._sent))
        for index, tool in enumerate(self._ours):
            if index in self._pairs:
                yield from self._definition(tool, self._theirs[self._pairs[index]])
            elif not allowed or tool.name in allowed:
                yield LOST(f"The tool {tool.name!r} never reached the upstream.", sent=tool.name)
        # A hosted tool that became a function is reported as lost.
        if not self._leg.is_native and has_hosted_tools(self._sent):
            return
        for tool in self._spare:
            if tool is not self._format_tool:
                yield INVENTED("A tool was added.", received=tool.name)

    def _definition(self, tool: ToolSpec, other: ToolSpec) -> Iterator[Violation]:
        label = f"the tool {tool.name!r}"
        if other.name != tool.name and not self._may_rename(tool):
            yield CHANGED(f"The name of {label} was changed.", sent=tool.name, received=other.name)
        elif self._leg.is_native and tool.namespace != other.namespace:
            yield CHANGED(f"The namespace of {label} was changed.", sent=tool.namespace, received=other.namespace)
        if tool.kind != other.kind:
            # A free-text tool in a function's clothes has a schema, and some of its words, from the gateway.
            if tool.kind == ToolKind.FUNCTION or self._leg.is_native:
                yield CHANGED(f"The kind of {label} was changed.", sent=tool.kind, received=other.kind)
            elif (tool.description or "") not in (other.description or ""):
                yield CHANGED(f"The description of {label} is gone.", sent=tool.description, received=other.description)
            elif not any(dig(member, "type") == "string" for member in _members(other.parameters)):
                yield SCHEMA_CHANGED(f"No parameter of {label} takes its free text.", received=other.parameters)
            return
        if tool.format and not self._leg.is_native and not holds(other.format, tool.format):
            yield CHANGED(f"The grammar of {label} changed.", sent=tool.format, received=other.format)
        # A tool that leaves its namespace may take the namespace's description with it.
        is_told_more = tool.namespace != other.namespace and (tool.description or "") in (other.description or "")
        if (tool.description or "") != (other.description or "") and not is_told_more:
            yield CHANGED(f"The description of {label} changed.", sent=tool.description, received=other.description)
        strict, other_strict = (
            bridges.effective_strict(self._sent, tool),
            bridges.effective_strict(self._received, other),
        )
        if difference := self._difference(tool.parameters, other.parameters, closed=other_strict):
            yield SCHEMA_CHANGED(
                f"In the parameters of {label}, {difference}.", sent=difference.sent, received=difference.received
            )
        if other_strict and not strict:
            how = "`strict` is left out, which turns it on" if other.strict is None else "`strict` is on"
            yield STRICT_CHANGED(f"The client did not make {label} strict, but at the upstream {how}.")
        elif strict and not other_strict and self._leg.carry("tool.strict").owed and meets_strict_mode(tool.parameters):
            yield STRICT_CHANGED(f"Strict mode was turned off for {label}.")

    def _choice(self, choice: ToolChoice) -> Iterator[Violation]:
        other = bridges.effective_tool_choice(self._received) or _FREE
        wanted = _choice_words(choice, self.names.get(choice.name or "", choice.name), self._theirs)
        if wanted != (found := _choice_words(other, other.name, self._theirs)):
            yield CHOICE_CHANGED(f"The tool choice was {wanted}, and is now {found}.")
        elif choice.mode in (ToolChoiceMode.AUTO, ToolChoiceMode.REQUIRED):
            yield from self._allowed(choice)
        single, other_single = self._sent.tool_config.parallel is False, self._received.tool_config.parallel is False
        if single != other_single and choice.mode != ToolChoiceMode.NONE:
            if other_single and choice.mode != ToolChoiceMode.FORCED:
                yield PARALLEL_CHANGED("The model may now make only one call at a time.")
            elif single and self._leg.carry("tool.parallel").owed:
                yield PARALLEL_CHANGED("The limit of one call at a time never reached the upstream.")

    def _allowed(self, choice: ToolChoice) -> Iterator[Violation]:
        """Leaving the other tools out is as good as a list of the allowed ones."""
        listed, other = (bridges.effective_allowed_tools(request) for request in (self._sent, self._received))
        ours = {self.names.get(name, name) for name in listed} or set(self.names.values())
        theirs = set(other) or set(self.names.values())
        # Gemini takes a list only with a demand for a call, or in a mode that also validates.
        is_owed = self._leg.carry("tool.allowed").owed and (self._leg.target != GEMINI or choice.mode != "auto")
        if ours != theirs and (other or is_owed or self._leg.is_native):
            yield CHOICE_CHANGED("Other tools may now be called.", sent=sorted(ours), received=sorted(theirs))

    def _output_format(self) -> Iterator[Violation]:
        form, other = self._format or ResponseFormat("text"), _output_format(self._received)
        if self._format_tool is not None:
            return
        if form.type == "text":
            if other.type != "text":
                yield FORMAT_CHANGED("The client asked for free text.", received=other.type)
        elif form.schema is None:
            if other.type not in ("json_object", "json_schema") and self._leg.carry("format.json").owed:
                yield FORMAT_LOST("The request for JSON never reached the upstream.")
            elif dig(other.schema, "properties"):
                yield FORMAT_CHANGED("The client asked for any JSON, not for a schema.", received=other.schema)
        elif other.schema is None:
            yield FORMAT_LOST("The output schema is not where the upstream reads one.", sent=form.schema)
        elif difference := self._difference(form.schema, other.schema, closed=True):
            yield FORMAT_CHANGED(
                f"In the output schema, {difference}.", sent=difference.sent, received=difference.received
            )
        elif form.strict and not other.strict and self._leg.carry("format.strict").owed:
            yield FORMAT_CHANGED("The output schema is no longer strict.")
        elif self._leg.carry("format.name").owed:
            for name in ("name", "description") if self._leg.is_native else ("description",):
                if (value := getattr(form, name)) and value != (found := getattr(other, name)):
                    yield FORMAT_CHANGED(f"The output schema has another {name}.", sent=value, received=found)

    def _find_format_tool(self) -> ToolSpec | None:
        """A forced tool whose parameters are the output schema holds the model to it just as well."""
        choice = bridges.effective_tool_choice(self._received) or _FREE
        if self._format is None or self._format.type == "text" or choice.mode in ("auto", "none"):
            return None
        schema, spare = self._format.schema, self._spare[:_MAX_FORMAT_TOOLS]
        fits = (tool for tool in spare if not (schema and self._difference(schema, tool.parameters, closed=True)))
        return next(fits, None)

    def _difference(self, sent: Any, received: Any, *, closed: bool) -> Difference | None:
        leg = self._leg
        rewrites = Leg(leg.target, leg.target).carry("schema.enforced" if closed else "schema.keywords").rewrites
        subset = _SUBSETS.get(leg.target) if "lowered" in rewrites and not leg.is_native else None
        if leg.target == GEMINI:
            received = with_small_types(received)
        elif (misspelt := gemini_spelling(received)) and not (leg.source != GEMINI and gemini_spelling(sent)):
            return misspelt
        return SchemaPair(sent, received, subset=subset, closed=closed).difference()

    def _may_rename(self, tool: ToolSpec) -> bool:
        if self._leg.is_native:
            return not _NAMES[self._leg.target].fullmatch(tool.name)
        is_plain = tool.namespace is None and tool.kind == ToolKind.FUNCTION
        return not is_plain or not fits_all(tool.name, self._leg)


def _members(schema: Any) -> list[Any]:
    properties = dig(schema, "properties")
    return list(properties.values()) if type(properties) is dict else []


def _is_forced(request: AiRequest) -> bool:
    return (bridges.effective_tool_choice(request) or _FREE).mode == ToolChoiceMode.FORCED


def _choice_words(choice: ToolChoice, name: str | None, offered: list[ToolSpec]) -> str:
    """Requiring a call where there is one tool is forcing that tool."""
    if choice.mode == ToolChoiceMode.REQUIRED and len(offered) == 1:
        return f"the tool {offered[0].name!r}"
    return f"the tool {name!r}" if choice.mode == ToolChoiceMode.FORCED else repr(str(choice.mode))


def _output_format(request: AiRequest) -> ResponseFormat:
    # Gemini reads a schema only beside a media type that can follow one.
    if isinstance(request.ext, GoogleExt) and request.ext.response_mime_type not in (bridges.JSON_MIME, "text/x.enum"):
        return ResponseFormat("text")
    return bridges.effective_response_format(request) or ResponseFormat("text")
