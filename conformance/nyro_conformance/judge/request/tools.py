"""The tools that a request offers."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.calls import full_name, namespace_of
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.compaction import BY_SUMMARY
from nyro_conformance.judge.normalisations import holds
from nyro_conformance.judge.pairing import Match, pair_up, unpaired
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.quotes import what_happened
from nyro_conformance.judge.request.schema_findings import SchemaFindings, SchemaPlace
from nyro_conformance.judge.request.schema_meaning import compare_schemas
from nyro_conformance.judge.request.schema_root import flattened
from nyro_conformance.judge.request.schema_spelling import can_be_strict, plain, schemas_within
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.judge.request.wire_places import holder_of
from nyro_conformance.pointers import dig
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.content import ToolKind, ToolResult, ToolUse
from nyro_ir.request import AiRequest, ToolChoiceMode, ToolSpec

RULES = RuleSet(Side.REQUEST, Feature.TOOL, Harm.MEANING, source=sources.TOOLS)
LOST = RULES.add(
    "request.tool.lost",
    MUST,
    Change.LOST,
    "Every tool that the client offers is offered to the model.",
    title="A tool is not offered to the model",
)
INVENTED = RULES.add(
    "request.tool.invented",
    MUST,
    Change.INVENTED,
    "The model is offered no tool that the client cannot run.",
    title="The model is offered a tool that the client does not have",
)
CHANGED = RULES.add(
    "request.tool.changed",
    MUST,
    Change.CHANGED,
    "A tool keeps its description, and its name where the target takes it. A new name is one of its own.",
    title="A tool's definition is changed",
)
SCHEMA_CHANGED = RULES.add(
    "request.tool.schema-changed",
    MUST,
    Change.CHANGED,
    "A tool's parameters allow the same arguments.",
    title="A tool's parameters are changed",
)
STRICT_CHANGED = RULES.add(
    "request.tool.strict-changed",
    MUST,
    Change.CHANGED,
    "Strict mode stays on or off. Left out, it is on in Responses and off elsewhere.",
    "FunctionTool.strict and FunctionDefinition.strict in openai",
    title="A tool's strict mode is switched",
)
RENAMED = RULES.tolerance(
    "renamed-tool",
    "A tool may get another name if an end would refuse its own, or has no namespaces or free-text tools.",
)
FREE_TEXT_AS_FUNCTION = RULES.tolerance(
    "free-text-as-function", "A tool that takes free text may become a function with a string parameter."
)
NAMESPACE_DESCRIPTION = RULES.tolerance(
    "namespace-description", "A tool that leaves its namespace may take the namespace's description with it."
)
WITHHELD = RULES.tolerance("withheld-tools", "A tool that the model may not call need not be offered.")
DECLARED_TWICE = RULES.tolerance("declared-twice", "A tool that is declared twice in the same way may be offered once.")
UNFOUND = RULES.tolerance("deferred-tools", "A deferred tool need not be offered until the client's search finds it.")
FOR_HISTORY = RULES.tolerance(
    "tools-for-history", "Where calls in a history are refused without tools, a request that offers none may gain some."
)
ROOT_FLATTENED = RULES.tolerance(
    "schema-root-flattened", "Where a union is refused at the root of a tool's schema, its alternatives may be merged."
)
NOT_STRICT = RULES.tolerance(
    "unfit-for-strict", "Strict mode may be off for a schema, or for a number of tools, that it would refuse."
)


def fits_both_ends(name: str, leg: Leg) -> bool:
    return all(end.requests.tool_name.fullmatch(name) for end in leg.ends)


def _is_plain(tool: ToolSpec) -> bool:
    return tool.kind == ToolKind.FUNCTION and not tool.namespace


class ToolComparison:
    def __init__(self, sent: RequestView, received: RequestView, leg: Leg) -> None:
        self.sent, self.received, self.leg = sent, received, leg
        ours, theirs = sent.settings.tools, received.settings.tools
        namespaces = {tool.namespace for tool in ours}
        self._pairs = pair_up(
            ours,
            theirs,
            Match(full_name),
            Match(lambda tool: (tool.name, tool.description)),
            Match(lambda tool: tool.name),
            Match(lambda tool: tool.description or None),
            # A tool that has the name of a namespace stands for all of it, and for none of its tools.
            Match(self._may_rename, received_key=lambda tool: tool.name not in namespaces or None),
        )
        self.added = [theirs[index] for index in unpaired(theirs, self._pairs)]
        self.names = {ours[index].name: theirs[other].name for index, other in self._pairs.items()}
        """Each tool's name at the upstream."""
        self._qualified = {(ours[i].namespace, ours[i].name): theirs[other].name for i, other in self._pairs.items()}

    def name_for(self, call: ToolUse) -> str | None:
        """The name of its tool at the upstream, if that is offered. Two namespaces may have tools of one name."""
        return self._qualified.get((call.namespace, call.name)) or self.names.get(call.name)

    def is_summary(self) -> bool:
        """The client asks for a compaction, which the upstream does not have."""
        return self.sent.settings.is_compaction is not None and not self.leg.is_native

    def history_needs_tools(self) -> bool:
        """The upstream would refuse the conversation if it were offered no tool."""
        blocks = (item.block for item in self.received.items)
        has_calls = any(isinstance(block, ToolUse | ToolResult) for block in blocks)
        return has_calls and self.leg.receiver.requests.history_needs_tools

    def of_another_kind(self) -> set[str]:
        """The names of the tools that were turned into another kind, as a free-text tool into a function."""
        ours, theirs = self.sent.settings.tools, self.received.settings.tools
        return {ours[index].name for index, other in self._pairs.items() if ours[index].kind != theirs[other].kind}

    def compare_definitions(self, format_tool: ToolSpec | None) -> Iterator[Violation]:
        """`format_tool` is the added tool that stands for the output schema."""
        settings, theirs = self.sent.settings, self.received.settings.tools
        if self._need_not_match():
            return
        allowed = set(settings.allowed_tools)
        unfound = settings.deferred_tools.difference(*settings.found_tools.values())
        keeps_plain = all(index in self._pairs for index, tool in enumerate(settings.tools) if _is_plain(tool))
        for index, tool in enumerate(settings.tools):
            if index in self._pairs:
                yield from self._compare_tool(tool, theirs[self._pairs[index]])
            elif self.leg.tolerates(UNFOUND, tool.name in unfound and not self.leg.is_native):
                continue
            elif not (self._is_repeat(index) or self.leg.tolerates(WITHHELD, allowed and tool.name not in allowed)):
                message = f"The tool {tool.name!r} never reached the upstream."
                lost = LOST(message, sent=tool.name, sent_at=self.sent.places.of_tool(tool))
                title = "A tool that is no plain function never reaches the upstream"
                yield lost.about("other-kind", title) if keeps_plain else lost
        yield from self._shared_names()
        # A hosted tool that became a function is reported as lost.
        if self.leg.is_native or not settings.has_hosted_tools:
            for tool in self.added:
                if tool is not format_tool:
                    name = repr(tool.name) if tool.name else "with no name"
                    message = f"The model is offered a {tool.kind} tool {name} that the client did not declare."
                    yield INVENTED(message, received_at=self.received.places.of_tool(tool))

    def _is_repeat(self, index: int) -> bool:
        tools = self.sent.settings.tools
        return self.leg.tolerates(DECLARED_TWICE, tools[index] in tools[:index])

    def _shared_names(self) -> Iterator[Violation]:
        """An upstream that takes two tools of one name still cannot say which of them it calls."""
        first_with_name: dict[str, ToolSpec] = {}
        for index, other_index in self._pairs.items():
            tool, other = self.sent.settings.tools[index], self.received.settings.tools[other_index]
            first = first_with_name.setdefault(full_name(other), tool)
            if full_name(first) != full_name(tool):
                yield CHANGED(
                    f"The tools {full_name(first)!r} and {full_name(tool)!r} now have the same name.",
                    sent_at=_member_at(self.sent, tool, "name"),
                    received_at=_member_at(self.received, other, "name"),
                ).about("shared-name", "Different tools arrive under one name")
                return

    def _need_not_match(self) -> bool:
        """None of the client's tools arrived, and the model was not meant to call one."""
        settings = self.sent.settings
        is_forbidden = settings.tool_choice.mode == ToolChoiceMode.NONE
        if self.received.settings.tools:
            offers_none = not settings.tools or is_forbidden or self.is_summary()
            return self.leg.tolerates(FOR_HISTORY, offers_none and not self._pairs and self.history_needs_tools())
        if is_forbidden:
            self.leg.tolerates(WITHHELD, settings.tools)
            return True
        return self.leg.tolerates(BY_SUMMARY, self.is_summary())

    def _compare_tool(self, tool: ToolSpec, other: ToolSpec) -> Iterator[Violation]:
        if other.name != tool.name and not self.leg.tolerates(RENAMED, self._may_rename(tool)):
            yield self._changed("The name of {} was changed.", "name", tool, other)
        elif self.leg.is_native and namespace_of(tool) != namespace_of(other):
            yield self._changed(
                f"The namespace of {{}} {what_happened(tool.namespace, other.namespace)}.", "namespace", tool, other
            )
        is_search_as_function = tool.kind == ToolKind.SEARCH and other.kind == ToolKind.FUNCTION
        if tool.kind != other.kind and (self.leg.is_native or not is_search_as_function):
            yield from self._compare_kinds(tool, other)
            return
        if tool.format and not self.leg.is_native and not holds(other.format, tool.format):
            yield self._changed("The grammar of {} changed.", "format", tool, other)
        description, other_description = tool.description or "", other.description or ""
        if description != other_description:
            is_moved = tool.namespace != other.namespace or tool.kind != other.kind
            is_extended = is_moved and description in other_description
            if not self.leg.tolerates(NAMESPACE_DESCRIPTION, is_extended):
                how = what_happened(description, other_description)
                yield self._changed(f"The description of {{}} {how}.", "description", tool, other)
        yield from self._compare_parameters(tool, other)
        yield from self._compare_strictness(tool, other)

    def _compare_kinds(self, tool: ToolSpec, other: ToolSpec) -> Iterator[Violation]:
        """A free-text tool that became a function has its schema, and some of its description, from the gateway."""
        if tool.kind == ToolKind.FUNCTION or self.leg.is_native:
            yield self._changed(f"The kind of {{}} was {tool.kind}, and is now {other.kind}.", "type", tool, other)
        elif (tool.description or "") not in (other.description or ""):
            yield self._changed("The description of {} is gone.", "description", tool, other)
        elif not self.leg.tolerates(FREE_TEXT_AS_FUNCTION, _has_string_parameter(other)):
            yield SCHEMA_CHANGED(
                f"No parameter of the tool {tool.name!r} takes its free text.",
                received=other.parameters,
                sent_at=self.sent.places.of_tool(tool),
                received_at=_schema_at(self.received, other),
            )

    def _compare_parameters(self, tool: ToolSpec, other: ToolSpec) -> Iterator[Violation]:
        is_enforced = self.received.is_strict(other)
        flat = flattened(tool.parameters, other.parameters, self.leg)
        parameters = flat if self.leg.tolerates(ROOT_FLATTENED, flat) else tool.parameters
        comparison = compare_schemas(parameters, other.parameters, self.leg, is_enforced=is_enforced)
        comparison.record(self.leg)
        if not (comparison.difference or comparison.nullable):
            return
        findings = SchemaFindings(
            f"the parameters of the tool {tool.name!r}",
            SchemaPlace(self.sent.places, _schema_at(self.sent, tool)),
            SchemaPlace(self.received.places, _schema_at(self.received, other)),
        )
        if comparison.difference:
            changed = findings.changed(SCHEMA_CHANGED, comparison.difference)
            is_empty = _says_something(tool.parameters) and not _says_something(other.parameters)
            yield self._emptied(changed, tool) if is_empty else changed
        else:
            yield from findings.of_nullable(comparison)

    def _emptied(self, changed: Violation, tool: ToolSpec) -> Violation:
        """Where functions keep their parameters, a tool of another kind has gone through other code."""
        ours, theirs = self.sent.settings.tools, self.received.settings.tools
        functions = (theirs[other] for index, other in self._pairs.items() if ours[index].kind == ToolKind.FUNCTION)
        if tool.kind != ToolKind.FUNCTION and any(_says_something(other.parameters) for other in functions):
            return changed.about("all.other-kind", "A tool that is no plain function loses all its parameters")
        return changed.about("all", "A tool loses all its parameters")

    def _compare_strictness(self, tool: ToolSpec, other: ToolSpec) -> Iterator[Violation]:
        is_strict = self.sent.is_strict(tool)
        if is_strict == self.received.is_strict(other):
            return
        sent_at, received_at = _member_at(self.sent, tool, "strict"), _member_at(self.received, other, "strict")
        if not is_strict:
            how = "`strict` is left out or null, which turns it on" if other.strict is None else "`strict` is on"
            message = f"The client did not make the tool {tool.name!r} strict, but at the upstream {how}."
            turned_on = STRICT_CHANGED(message, sent_at=sent_at, received_at=received_at)
            yield turned_on.about("on", "A tool is made strict unasked")
        elif not self.leg.tolerates(NOT_STRICT, not self._can_stay_strict(tool)):
            message = f"Strict mode was turned off for the tool {tool.name!r}."
            turned_off = STRICT_CHANGED(message, sent_at=sent_at, received_at=received_at)
            yield from self.leg.missed("tool.strict", turned_off.about("off", "A strict tool is no longer strict"))

    def _can_stay_strict(self, tool: ToolSpec) -> bool:
        facts = self.leg.receiver.requests
        if not can_be_strict(tool.parameters):
            return False
        if self.leg.is_native or facts.max_strict_tools is None or facts.schema_subset is None:
            return True
        if sum(map(self.sent.is_strict, self.sent.settings.tools)) > facts.max_strict_tools:
            return False
        nodes = [plain(node, tool.parameters) for _, node in schemas_within(tool.parameters)]
        return all(facts.schema_subset.accepts(key, value) for node in nodes for key, value in node.items())

    def _changed(self, template: str, member: str, tool: ToolSpec, other: ToolSpec) -> Violation:
        return CHANGED(
            template.format(f"the tool {tool.name!r}"),
            sent_at=_member_at(self.sent, tool, member),
            received_at=_member_at(self.received, other, member),
        ).about(member, f"A tool's {member} is dropped or changed")

    def _may_rename(self, tool: ToolSpec) -> bool:
        is_plain_function = tool.namespace is None and tool.kind == ToolKind.FUNCTION
        return not fits_both_ends(tool.name, self.leg) or not (is_plain_function or self.leg.is_native)


def _says_something(schema: Any) -> bool:
    return type(schema) is dict and any(value for key, value in schema.items() if key != "type")


def _has_string_parameter(tool: ToolSpec) -> bool:
    properties = dig(tool.parameters, "properties")
    return type(properties) is dict and any(dig(schema, "type") == "string" for schema in properties.values())


def _member_at(view: RequestView, tool: ToolSpec, member: str) -> str | None:
    """It stands beside the tool's name, or in the object round that. If in neither, the pointer is the tool's own."""
    at = view.places.of_tool(tool)
    return view.places.of_path(member, below=at) or view.places.of_path(member, below=holder_of(at)) or at


def _schema_at(view: RequestView, tool: ToolSpec) -> str | None:
    at = view.places.of_tool(tool)
    return view.places.of_path(*view.places.paths.tool_schema, below=at) or at


def has_too_many_tools(request: AiRequest, leg: Leg) -> bool:
    most = leg.receiver.requests.most_tools
    return most is not None and len(request.tools or ()) > most
