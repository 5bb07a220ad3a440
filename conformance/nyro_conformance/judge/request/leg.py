"""The request leg: what the upstream was asked, held against what the case asks."""

from collections.abc import Iterator

from msgspec.structs import replace

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.judge.blocks import is_own
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.compaction import BY_SUMMARY
from nyro_conformance.judge.normalisations import USER_MESSAGE, is_dead_link
from nyro_conformance.judge.request import prompt, sources
from nyro_conformance.judge.request.cache_marks import compare_cache_marks
from nyro_conformance.judge.request.conversation import SYSTEM, USER, collect_texts, counterpart, flatten
from nyro_conformance.judge.request.fields import compare_fields, compare_speakers, has_field_beyond
from nyro_conformance.judge.request.flaws import filled_places, opening_place
from nyro_conformance.judge.request.history import HistoryComparison
from nyro_conformance.judge.request.host_fit import with_host
from nyro_conformance.judge.request.hosted_tools import compare_hosted
from nyro_conformance.judge.request.invention import find_inventions
from nyro_conformance.judge.request.media import MediaComparison, is_plain_image, may_leave_model_turn
from nyro_conformance.judge.request.model_fit import with_model
from nyro_conformance.judge.request.native_blocks import compare_native_blocks, note_dropped_blocks
from nyro_conformance.judge.request.output_format import compare_format, find_format_tool
from nyro_conformance.judge.request.quotes import quoting_the_wire
from nyro_conformance.judge.request.reasoning import compare_reasoning, is_thinking_beyond
from nyro_conformance.judge.request.settings import compare_settings, has_setting_beyond
from nyro_conformance.judge.request.thinking import compare_thinking
from nyro_conformance.judge.request.tool_choice import compare_choice
from nyro_conformance.judge.request.tool_search import compare_found_tools, places_of_found_tools
from nyro_conformance.judge.request.tools import ToolComparison, has_too_many_tools
from nyro_conformance.judge.request.views import RequestView, read_request, settings_of
from nyro_conformance.judge.request.wire_places import WirePlaces
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Tolerance, Violation
from nyro_ir.content import Document, Media, Text
from nyro_ir.exceptions import DecodeError
from nyro_ir.models import UNKNOWN_MODEL, Model
from nyro_ir.request import AiRequest, ToolChoiceMode

RULES = RuleSet(Side.REQUEST, Feature.MESSAGE, Harm.BREAKAGE, source=sources.BODY)
UNREADABLE = RULES.add(
    "request.unreadable",
    MUST,
    Change.INVALID,
    "What the upstream gets is a request of its protocol.",
    title="The upstream gets a request that is not of its protocol",
)
BLOCK_IN_WORDS = RULES.tolerance(
    "block-in-words", "A block or a title that the target has no place for may be put in words in its turn's role."
)
BESIDE_DOCUMENT = RULES.tolerance(
    "text-beside-document", "A turn that has only a document may gain words, where the API demands a text beside one."
)
JSON_IN_WORDS = RULES.tolerance(
    "json-in-words", "Where the target has no JSON mode, or needs the word for it, the prompt may ask for JSON."
)


def judge_request(authored: AiRequest, sent: Request, received: Request, leg: Leg) -> Iterator[Violation]:
    """`authored` is the meaning of what the client `sent`."""
    try:
        arrived = read_request(leg.target, received)
    except DecodeError as error:
        yield unreadable(error, leg)
        return
    expected, written = read_sent(authored, sent, leg)
    yield from compare_requests(expected, written, arrived, leg)


def unreadable(error: DecodeError, leg: Leg) -> Violation:
    return UNREADABLE(f"The upstream's request is not valid {leg.target}: {error}", received_at=error.pointer or None)


def read_sent(authored: AiRequest, wire: Request, leg: Leg) -> tuple[RequestView, RequestView]:
    """The client's request as it was authored, and in the client's terms.

    The two differ for a case that serves several clients: an effort may be written as a budget, and a file with no
    name. Only the bytes that were sent can say so.
    """
    try:
        decoded = read_request(leg.source, wire)
    except DecodeError:
        # A case may bring a wire file that is wrong on purpose.
        view = RequestView(authored, WirePlaces(leg.source, parsed(wire.body), AiRequest()))
        return view, view
    if authored.vendor.protocol == leg.source:
        view = RequestView(authored, decoded.places)
        return view, view
    if leg.sender.carry["schema.enforced"] == "as:lowered":
        authored = _with_schemas_as_sent(authored, decoded)
    return RequestView(authored, decoded.places), decoded


def _with_schemas_as_sent(authored: AiRequest, sent: RequestView) -> AiRequest:
    """A client whose API enforces only part of JSON Schema has lowered its own, and the gateway saw no other."""
    form, sent_schema = authored.response_format, sent.settings.output_format.schema
    if form is not None and form.schema is not None and sent_schema is not None:
        form = replace(form, schema=sent_schema)
    strict = {tool.name: tool.parameters for tool in sent.settings.tools if tool.strict}
    tools = [replace(tool, parameters=strict.get(tool.name, tool.parameters)) for tool in authored.tools]
    return replace(authored, response_format=form, tools=tools)


def compare_requests(sent: RequestView, written: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    """`written` is `sent` in its client's terms."""
    found = with_host(_compare(sent, written, received, leg), written, received, leg)
    for violation in with_model(found, written, received, leg):
        yield quoting_the_wire(violation, sent.places, received.places)


def _compare(sent: RequestView, written: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    if sent.settings.found_tools and not leg.is_native:
        sent = sent.with_plain_blocks()
    texts, tools = collect_texts(received.items), ToolComparison(sent, received, leg)
    history = HistoryComparison(sent, received, leg)
    # Each of these claims the received texts that it can account for, and notes where its items arrived.
    yield from prompt.compare_texts(sent, received, texts, leg)
    yield from MediaComparison(sent, received, texts, leg).violations()
    yield from history.compare_calls(tools)
    yield from history.compare_results(texts)
    yield from compare_found_tools(tools)
    yield from compare_thinking(sent, received, texts, leg)

    open_places = (
        _open_places(sent, received, leg) | places_of_found_tools(tools) | filled_places(written, received, leg)
    )
    yield from prompt.invented_texts(sent, received, texts, open_places, leg)
    yield from prompt.compare_order(sent, received, leg, history.free_to_move())
    yield from compare_cache_marks(sent, received, leg)
    yield from compare_speakers(sent, received, leg)

    format_tool = find_format_tool(tools)
    yield from tools.compare_definitions(format_tool)
    yield from compare_choice(tools, format_tool)
    yield from compare_hosted(tools, format_tool)
    if format_tool is None:
        yield from compare_format(sent, received, leg)

    yield from compare_settings(sent, written.request, received, leg)
    yield from compare_reasoning(written, received, leg)
    yield from compare_fields(written, received, leg)
    yield from find_inventions(written, received, leg)
    if leg.is_native:
        yield from compare_native_blocks(written, received)
    else:
        note_dropped_blocks(written, received, leg)


def may_decline(request: AiRequest, leg: Leg, model: Model = UNKNOWN_MODEL) -> bool:
    """Whether a clean refusal is a right response to this request. With nothing to translate, it seldom is."""
    settings = settings_of(request, leg.source)
    items = flatten(request, settings.plain_block)
    blocks = [item.block for item in items if not (model.takes_images and is_plain_image(item))]
    if any(isinstance(block, Media) and is_dead_link(block.source) for block in blocks):
        return True
    if leg.is_native:
        return False
    blocks = [block for block in blocks if block not in settings.tool_declarations]
    present = {
        "media": any(isinstance(block, Media) for block in blocks),
        "format.schema": settings.output_format.type != "text",
        "tool.hosted": settings.has_hosted_tools or any(map(is_own, blocks)),
        "vendor-state": bool(settings.stored_state),
    }
    forbids_calls = settings.tool_choice.mode == ToolChoiceMode.NONE
    return (
        any(leg.carry(feature).declinable for feature, is_there in present.items() if is_there)
        or (forbids_calls and not leg.receiver.requests.can_forbid_calls)
        or has_too_many_tools(request, leg)
        or has_setting_beyond(request, leg)
        or is_thinking_beyond(request, settings, leg)
        or has_field_beyond(request, leg)
    )


def _lacks_json_word(sent: RequestView, leg: Leg) -> bool:
    """An instruction is not counted, since it may go where the API does not look."""
    if leg.is_native or not leg.receiver.requests.json_mode_needs_word:
        return False
    return not any("json" in (item.text or "").lower() for item in sent.items if item.role != SYSTEM)


def _open_places(sent: RequestView, received: RequestView, leg: Leg) -> dict[int, Tolerance]:
    """The places in the received request at which a rewrite may add words, each with the tolerance that allows it."""
    by_role: dict[str, Tolerance] = {}
    needs_words = not leg.carry("format.json").owed or _lacks_json_word(sent, leg)
    if sent.settings.output_format.type == "json_object" and needs_words:
        by_role = {SYSTEM: JSON_IN_WORDS, USER: JSON_IN_WORDS}
    if sent.settings.is_compaction and not leg.is_native:
        by_role = {SYSTEM: BY_SUMMARY, USER: BY_SUMMARY}
    turns_with_moved_media = set()
    for item in sent.items:
        if not leg.is_native and (is_own(item.block) or getattr(item.block, "title", None)):
            by_role[item.role] = BLOCK_IN_WORDS
        other = counterpart(item, received.items)
        may_move = leg.carry("result.media").rewrites if item.within else may_leave_model_turn(item, leg)
        if may_move and other and other.role == USER:
            turns_with_moved_media.add(other.turn)
    places = {item.place: by_role[item.role] for item in received.items if item.role in by_role}
    for item in received.items:
        if item.role == USER and item.turn in turns_with_moved_media:
            places[item.place] = USER_MESSAGE
    return places | _places_beside_documents(sent, received, leg) | opening_place(sent, received, leg)


def _places_beside_documents(sent: RequestView, received: RequestView, leg: Leg) -> dict[int, Tolerance]:
    if not leg.receiver.requests.documents_need_text:
        return {}
    with_words = {other.turn for item in sent.items if item.text and (other := counterpart(item, received.items))}
    bare = {item.turn for item in received.items if type(item.block) is Document and item.role == USER} - with_words
    return {item.place: BESIDE_DOCUMENT for item in received.items if item.turn in bare and type(item.block) is Text}
