"""The format that a request asks of the response."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import LABELS
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.quotes import what_happened
from nyro_conformance.judge.request.schema_findings import SchemaFindings, SchemaPlace
from nyro_conformance.judge.request.schema_meaning import compare_schemas
from nyro_conformance.judge.request.tools import ToolComparison
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.judge.request.wire_places import holder_of
from nyro_conformance.pointers import dig, nodes, same_json, string
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.request import ResponseFormat, ToolChoiceMode, ToolSpec

_WORDS_FOR_JSON = ("json_object", "application/json")
RULES = RuleSet(Side.REQUEST, Feature.FORMAT, Harm.MEANING, source=sources.FORMAT)
LOST = RULES.add(
    "request.format.lost",
    MUST,
    Change.LOST,
    "A request for JSON, or for a schema, reaches the upstream.",
    title="A request for JSON output, or for a schema, is lost",
)
CHANGED = RULES.add(
    "request.format.changed",
    MUST,
    Change.CHANGED,
    "The answer is held to the format that the client asked for.",
    title="The output format is changed",
)
REORDERED = RULES.add(
    "request.format.reordered",
    SHOULD,
    Change.MOVED,
    "An output schema's properties keep their order, in which the model writes them: reasons before the verdict.",
    "Schema.propertyOrdering in @google/genai, and process_schema in google-genai, which sets it from the keys' order",
    title="The properties of an output schema are reordered",
)
LABELS_IN_SCHEMA = RULES.tolerance(
    "labels-in-schema", "The name and description of an output format may go in its schema's title and description."
)
FORMAT_AS_TOOL = RULES.tolerance(
    "format-as-tool", "A forced tool whose parameters are the output schema holds the model to it just as well."
)

_MAX_FORMAT_TOOLS = 16
"""How many added tools are held against the output schema. All but one are a finding in any case."""


def find_format_tool(tools: ToolComparison) -> ToolSpec | None:
    """The added tool that stands for the output format, if the gateway chose that way to ask for it."""
    form, mode = tools.sent.settings.output_format, tools.received.settings.tool_choice.mode
    if form.type == "text" or mode in (ToolChoiceMode.AUTO, ToolChoiceMode.NONE):
        return None
    for tool in tools.added[:_MAX_FORMAT_TOOLS]:
        if form.schema:
            comparison = compare_schemas(
                form.schema, _without_labels(tool.parameters, form), tools.leg, is_enforced=True
            )
            if comparison.difference:
                continue
            comparison.record(tools.leg)
        tools.leg.tolerates(FORMAT_AS_TOOL)
        return tool
    return None


def compare_format(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    form = sent.settings.output_format
    other = ResponseFormat("text") if received.settings.is_format_ignored else received.settings.output_format
    if form.type == "text":
        if other.type != "text":
            yield CHANGED("The client asked for free text.", received=other.type, received_at=_at(received))
    elif form.schema is None:
        if other.type not in ("json_object", "json_schema"):
            lost = LOST(
                "The request for JSON never reached the upstream.", sent_at=_at(sent), received_at=_at(received)
            )
            is_elsewhere = any(node in _WORDS_FOR_JSON for _, node in nodes(received.places.document))
            yield from leg.missed("format.json", _misplaced(lost, leg) if is_elsewhere else lost)
        elif dig(other.schema, "properties"):
            message = "The client asked for any JSON, not for a schema."
            yield CHANGED(message, received=other.schema, sent_at=_at(sent), received_at=_schema_at(received))
    elif other.schema is None:
        is_elsewhere = any(same_json(node, form.schema) for _, node in nodes(received.places.document))
        how = "is not where the upstream reads one" if is_elsewhere else "is not set in the upstream's request"
        lost = LOST(f"The output schema {how}.", sent_at=_schema_at(sent), received_at=_at(received))
        yield _misplaced(lost, leg) if is_elsewhere else lost
    else:
        yield from _compare_schema(sent, received, leg)


def _misplaced(lost: Violation, leg: Leg) -> Violation:
    """The gateway has read the format, so the fault is its writer's."""
    title = f"A request for JSON output is written where {leg.receiver.title} does not read it"
    return lost.about(f"misplaced.to-{leg.target}", title)


def _compare_schema(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    form, other = sent.settings.output_format, received.settings.output_format
    schema = _without_labels(other.schema, form)
    leg.tolerates(LABELS_IN_SCHEMA, schema != other.schema)
    comparison = compare_schemas(form.schema, schema, leg, is_enforced=True)
    comparison.record(leg)
    findings = SchemaFindings(
        "the output schema",
        SchemaPlace(sent.places, _schema_at(sent)),
        SchemaPlace(received.places, _schema_at(received)),
    )
    if comparison.difference:
        yield findings.changed(CHANGED, comparison.difference)
        return
    if comparison.reordered:
        yield findings.reordered(REORDERED, comparison.reordered)
    yield from findings.of_nullable(comparison)
    # This is no loss where it is not owed: a protocol with no such flag always holds the model to the schema.
    if form.strict and not other.strict and leg.carry("format.strict").owed:
        loosened = CHANGED("The output schema is no longer strict.", sent_at=_at(sent), received_at=_at(received))
        yield loosened.about("strict", "A strict output schema is no longer strict")
    else:
        yield from _compare_labels(sent, received, leg)


def _without_labels(schema: Any, form: ResponseFormat) -> Any:
    """The received schema, less the client's own name and description of the format at its top level."""
    if type(schema) is not dict:
        return schema
    bare = dict(schema)
    for key in ("title", "description"):
        own, found = string(form.schema, key), string(schema, key)
        rest = found
        for known in sorted(filter(None, (own, form.name, form.description)), key=len, reverse=True):
            rest = rest.replace(known, "", 1)
        if found == own or own not in found or any(map(str.isalnum, rest)):
            continue
        if own:
            bare[key] = own
        else:
            bare.pop(key)
    return bare


def _compare_labels(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    for member in ("name", "description"):
        value, found = getattr(sent.settings.output_format, member), getattr(received.settings.output_format, member)
        if not value or value == found or not leg.carry("format.name").sent:
            continue
        is_in_schema = value in string(received.settings.output_format.schema, member)
        if leg.tolerates(LABELS_IN_SCHEMA, is_in_schema and found is None):
            continue
        if not leg.tolerates(LABELS, member == "name" and not leg.is_native):
            changed = CHANGED(
                f"The output schema's {member} {what_happened(value, found)}.",
                sent=value,
                received=found,
                sent_at=_beside_schema(sent, member),
                received_at=_beside_schema(received, member),
            ).about("label", "The name or description of an output format is dropped or changed")
            yield from leg.missed("format.name", changed)


def _at(view: RequestView) -> str | None:
    return view.places.of_path(*view.places.paths.output_format)


def _schema_at(view: RequestView) -> str | None:
    return view.places.of_path(*view.places.paths.output_schema)


def _beside_schema(view: RequestView, member: str) -> str | None:
    return view.places.toward(holder_of(_schema_at(view)), f"/{member}")
