"""Tools, tool choices and calls, in the names and shapes that a target takes."""

from typing import Any

import msgspec

from nyro_ir import bridges
from nyro_ir.codecs import codec
from nyro_ir.codecs.shared.ids import legal
from nyro_ir.codecs.shared.schema_repair import completed, with_plain_root, without_property_escapes
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import CUSTOM, FUNCTION, SEARCH, ToolKind, ToolUse
from nyro_ir.ext import hosted_tools
from nyro_ir.jsonio import JsonObject, escape
from nyro_ir.renames import CUSTOM_INPUT, ClientTool
from nyro_ir.request import AiRequest, ToolChoice, ToolChoiceMode, ToolConfig, ToolSpec
from nyro_ir.schemas import meets_strict_mode, to_json_schema

# The shortest limits of the built-in protocols, so that a stand-in is the same toward each.
_NAME_LENGTH = 64
_ID_LENGTH = 40
_FORMAT_KEYS = ("type", "syntax", "definition")
GRAMMAR_NOTE = "The text must follow this"


class _Key(msgspec.Struct, frozen=True, gc=False):
    """How the client tells its tools apart. Its search has no name of its own, so a function may have the same."""

    name: str
    namespace: str | None
    is_search: bool

    @property
    def is_plain(self) -> bool:
        return self.namespace is None and not self.is_search


def _key_of(tool: ToolSpec) -> _Key:
    return _Key(tool.name, tool.namespace, tool.kind == SEARCH)


class ToolRepair:
    """A tool has one name in its definition, the choice and every call. `Writer.renames` has the way back."""

    def __init__(self, request: AiRequest, writer: Writer) -> None:
        self._request = request
        self._writer = writer
        self._limits = writer.facts.limits
        self._names: dict[_Key, str] = {}
        """The name on the wire."""
        self._ids: set[str] = set()
        # An Ext that goes back to its protocol is written as it is, so a bridge would say its settings twice.
        native = self._has_native_ext = request.ext is not None and request.ext.owner == writer.target
        declared = request.tools if native else bridges.effective_tools(request)
        self._has_hosted = native and bool(hosted_tools(request.ext))
        self._taken: set[str] = set()
        for tool in declared:
            if tool.namespace is None and tool.kind != SEARCH:
                self._taken.add(tool.name)
        self._bridges = None if native or request.ext is None else codec(request.ext.owner).bridges
        self.specs: list[ToolSpec] = []
        for tool in declared:
            if _key_of(tool) in self._names:
                writer.lose(tool, None, "an earlier tool has its name, so no call could tell them apart")
            else:
                self.specs.append(self._spec(tool))
        self._declared = self._names.copy()
        if "functions" in request.vendor.passthrough_safe and not writer.facts.legacy_functions:
            writer.renames.legacy_functions = True

    def config(self) -> ToolConfig:
        request, writer = self._request, self._writer
        config = request.tool_config
        choice = config.choice if self._has_native_ext else bridges.effective_tool_choice(request)
        if choice is None and config.parallel is None:
            return config
        if not self.specs and not self._has_hosted:
            if choice is not None:
                lose_choice(request, writer, "there is no tool to choose")
            if config.parallel is not None:
                writer.lose(config, "parallel", "there is no tool to call")
            return ToolConfig()
        if choice is not None and choice.mode == ToolChoiceMode.FORCED:
            choice = self._forced(choice)
        return config if choice is config.choice else writer.amend(config, choice=choice)

    def _forced(self, choice: ToolChoice) -> ToolChoice | None:
        for key, wire_name in self._declared.items():
            if key.name == choice.name:
                return self._writer.amend(choice, name=wire_name)
        if self._has_hosted:
            # It may name one of the vendor's tools.
            return choice
        lose_choice(self._request, self._writer, f"{self._writer.target} was not given the tool that it names")
        return None

    def call(self, call: ToolUse) -> ToolUse:
        """A call in the history, with an id of its own."""
        writer = self._writer
        changes: JsonObject = {}
        if call.id in self._ids or not self._limits.call_id.fullmatch(call.id):
            seed = f"{call.id}_{len(self._ids)}" if call.id in self._ids or not call.id else call.id
            changes["id"] = legal(seed, _ID_LENGTH, self._ids)
            writer.lose(call, "id", f"{writer.target} would refuse it, so it became {changes['id']}")
        self._ids.add(changes.get("id", call.id))
        namespace = None if self._limits.namespaces else call.namespace
        if namespace is not None and self._is_of_plain_tool(call):
            namespace = None
        name = self._name(call.name, namespace, call.kind)
        if name != call.name:
            changes |= {"name": name, "namespace": None}
            writer.lose(call, "name", f"it is {name} toward {writer.target}")
        elif call.namespace and not self._limits.namespaces:
            changes["namespace"] = None
            writer.lose(call, "namespace", f"{writer.target} has no place for it")
        if call.kind == CUSTOM and not self._limits.custom_tools:
            changes |= {"kind": FUNCTION, "input": {CUSTOM_INPUT: call.input}, "arguments": None}
        elif call.kind == SEARCH:
            changes["kind"] = FUNCTION
        return writer.amend(call, **changes) if changes else call

    def _is_of_plain_tool(self, call: ToolUse) -> bool:
        """OpenAI gives the call of a deferred tool a namespace, even if the tool is in none."""
        is_search = call.kind == SEARCH
        is_declared = _Key(call.name, call.namespace, is_search) in self._declared
        return not is_declared and _Key(call.name, None, is_search) in self._declared

    def name_of(self, tool: ToolSpec) -> str:
        """The name that the upstream knows a declared tool by."""
        return self._declared.get(_key_of(tool), tool.name)

    def _spec(self, tool: ToolSpec) -> ToolSpec:
        writer = self._writer
        changes: JsonObject = {}
        name = self._name(tool.name, tool.namespace, tool.kind)
        if name != tool.name:
            changes |= {"name": name, "namespace": None}
            writer.lose(tool, "name", f"it is {name} toward {writer.target}")
        if tool.kind == SEARCH:
            changes["kind"] = FUNCTION
        if tool.kind == CUSTOM:
            changes |= self._custom_tool_changes(tool)
        elif (parameters := self._parameters(tool)) is not tool.parameters:
            changes |= {"parameters": parameters, "openapi": False}
        if writer.facts.holds.strict_tools and bridges.effective_strict(self._request, tool):
            if not meets_strict_mode(tool.parameters):
                changes["strict"] = None
                writer.lose(tool, "strict", "the schema does not meet strict mode's rules")
            elif tool.strict is not True:
                changes["strict"] = True
        return writer.amend(tool, **changes) if changes else tool

    def _parameters(self, tool: ToolSpec) -> Any:
        schema = to_json_schema(tool.parameters) if tool.openapi else tool.parameters
        if self._bridges is not None:
            schema = self._bridges.json_schema(schema)
        if type(schema) is dict and not schema.keys().isdisjoint(self._limits.refused_at_tool_root):
            refused = [key for key in self._limits.refused_at_tool_root if key in schema]
            reason = f"{self._writer.target} refuses `{refused[0]}` at the root, so the alternatives were merged"
            self._writer.lose(tool, "parameters", reason)
            schema = with_plain_root(schema, refused)
        if not self._limits.property_escapes and (mended := without_property_escapes(schema)) is not schema:
            self._writer.lose(tool, "parameters", f"{self._writer.target} cannot compile a pattern, so it is in words")
            schema = mended
        return completed(schema) if self._limits.complete_schemas else schema

    def _custom_tool_changes(self, tool: ToolSpec) -> JsonObject:
        writer = self._writer
        if not self._limits.custom_tools:
            return {"kind": FUNCTION, "parameters": _one_string(tool.format), "format": None}
        if tool.format is None:
            return {}
        if tool.format.get("type") not in ("text", "grammar"):
            writer.lose(tool, "format", f"{writer.target} has no such format")
            return {"format": None}
        if writer.source in (None, writer.target):
            return {}
        for key in tool.format:
            if key not in _FORMAT_KEYS:
                writer.lose(tool, f"format/{escape(key)}", f"only {writer.source} knows this key")
        return {"format": {key: value for key, value in tool.format.items() if key in _FORMAT_KEYS}}

    def _name(self, name: str, namespace: str | None, kind: ToolKind) -> str:
        key = _Key(name, namespace, kind == SEARCH)
        known = self._names.get(key)
        if known is not None:
            return known
        wire = name if namespace is None else f"{namespace}__{name}"
        if not self._limits.tool_name.fullmatch(wire) or (not key.is_plain and wire in self._taken):
            wire = legal(wire, _NAME_LENGTH, self._taken)
        self._taken.add(wire)
        self._names[key] = wire
        if wire != name or kind == SEARCH or (kind == CUSTOM and not self._limits.custom_tools):
            self._writer.renames.tools[wire] = ClientTool(name, namespace, kind)
        return wire


def allowed_names(request: AiRequest, writer: Writer) -> list[str]:
    """The wire names that another protocol's choice is held to. `request` is the repaired one."""
    choice = request.tool_config.choice
    if choice is None or request.ext is None or request.ext.owner == writer.target:
        return []
    allowed = bridges.effective_allowed_tools(request)
    if not allowed or choice.mode == ToolChoiceMode.NONE:
        return []
    renamed = {tool.name: wire for wire, tool in writer.renames.tools.items()}
    declared = {tool.name for tool in request.tools}
    return [wire for name in allowed if (wire := renamed.get(name, name)) in declared]


def lose_choice(request: AiRequest, writer: Writer, reason: str) -> None:
    """Report the tool choice at the home that it came from."""
    if request.tool_config.choice is not None:
        writer.lose(request.tool_config, "choice", reason)
    elif "function_call" in request.vendor.passthrough_safe:
        writer.lose(request.vendor, "passthrough_safe/function_call", reason)
    elif request.ext is not None:
        writer.lose(request.ext, codec(request.ext.owner).bridges.choice_field, reason)


def _one_string(form: JsonObject | None) -> JsonObject:
    """Nothing holds the model to a grammar here, but it has to know it, or the client could not parse its text."""
    text = {"type": "string"}
    if definition := bridges.member(form, "definition", str):
        syntax = bridges.member(form, "syntax", str) or "formal"
        text["description"] = f"{GRAMMAR_NOTE} {syntax} grammar:\n{definition}"
    return {
        "type": "object",
        "properties": {CUSTOM_INPUT: text},
        "required": [CUSTOM_INPUT],
        "additionalProperties": False,
    }
