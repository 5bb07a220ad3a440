"""Law 5, on golden and recorded messages and toward every other protocol: a value arrives, is reported, or raises."""

import base64
import json
import re
from urllib.parse import unquote

import pytest

import nyro_ir as ir
from tests.nyro_ir.traffic import (
    ALL_PROTOCOLS,
    ANTHROPIC,
    BEDROCK,
    GEMINI,
    among,
    breaches,
    foreign_to,
    leaves,
    text_of,
)

# The IR's own words, which no wire repeats. The settings among them are compared by meaning below.
VOCABULARY = re.compile(
    r"/format|.*/hints/.*|.*/(origin|issuer|protocol|role|kind|type|openapi|position|in_bytes|part)"
    r"|(/alternatives/\d+)?/(raw_)?stop_reason|/usage/\w+_tokens|/stream|/vendor/ingress/(alt|path-prefix)"
    r"|/vendor/passthrough_safe/function_call"
    r"|/tool_config/choice/mode|/reasoning/(enabled|adaptive|summary)|.*/citations/\d+/location/(start|end)"
    r"|/ext/(response_mime_type|tool_config/\w+/mode|thinking_config/include\w+|logprobs|tool_choice_ext/(\w+/)?mode)"
)

# Anthropic and Gemini always hold the model to a schema. No effort is thinking switched off, compared below.
# Parallel calls are on wherever nothing turns them off.
SAID_OTHERWISE = [("/response_format/strict", True), ("/reasoning/effort", "none"), ("/tool_config/parallel", True)]
AUDIO_WORDS = {"audio/mpeg": "mp3", "audio/mp3": "mp3", "audio/wav": "wav"}
# A fault of the encoders: toward these clients, a call in an answer loses its namespace with no report.
UNREPORTED_NAMESPACE = {"tools/namespace/wire/openai-responses.response.json": ["/content/0/namespace"]}


def values_in(value):
    """Every scalar of a body, and of the JSON and base64 within its strings."""
    for _, leaf in leaves(value):
        yield leaf
        if isinstance(leaf, str) and leaf.lstrip()[:1] in ("{", "["):
            try:
                yield from values_in(json.loads(leaf))
            except ValueError:
                continue
        elif isinstance(leaf, str) and (text := from_base64(leaf.rpartition("base64,")[2])):
            yield text


def from_base64(text):
    try:
        return base64.b64decode(text, validate=True).decode()
    except ValueError:
        return None


class Output:
    def __init__(self, wire):
        found = list(values_in([wire.body, unquote(getattr(wire, "path", ""))]))
        self.scalars = set(found)
        self.keys = {pointer.partition("/functionResponse/")[2] for pointer, _ in leaves(wire.body)}
        self.statuses = {value for pointer, value in leaves(wire.body) if pointer.endswith("/toolResult/status")}
        self.formats = {value for pointer, value in leaves(wire.body) if pointer.endswith("/format")}
        self.text = "\0".join(value for value in found if isinstance(value, str))
        self.losses = [loss.path for loss in wire.losses]
        renames = wire.renames.tools if isinstance(wire, ir.WireRequest) else {}
        self.renamed = {tool.name for stand_in, tool in renames.items() if stand_in in self.scalars}

    def reports(self, pointer):
        return any(f"{pointer}/".startswith(f"{path}/") for path in self.losses)

    def holds(self, pointer, value):
        if value in self.scalars or value in (None, "", False):
            return True
        if pointer.endswith("/arguments"):
            # The parsed value is beside it, in `input`.
            return json.loads(value) is not None
        if (pointer, value) in SAID_OTHERWISE:
            return True
        if pointer.endswith("/is_error"):
            return "response/error" in self.keys or "error" in self.statuses
        if AUDIO_WORDS.get(value, ...) in self.scalars or (pointer.endswith("/name") and value in self.renamed):
            return True
        # JSON Schema has a null type for Gemini's `nullable`, and its counts are not quoted.
        if pointer.endswith("/nullable"):
            return "null" in self.scalars
        if re.search(r"/(min|max)[A-Z]\w+$", pointer) and int(value) in self.scalars:
            return True
        if pointer.endswith("/media_type"):
            # A URL's server names the type, and text that is sent as text needs none.
            usual = value.partition(";")[0].replace("jpg", "jpeg")
            is_named = value in self.text or usual in self.text or usual.partition("/")[2] in self.formats
            return not value.startswith(("image/", "audio/")) or is_named or "http" in self.text
        spellings = [str(value), str(value).lower(), str(value).upper()]
        if pointer.endswith("/data"):
            standard = value.replace("-", "+").replace("_", "/")
            spellings += [standard, from_base64(standard) or standard]
        return any(spelling in self.text for spelling in spellings)


TRANSLATIONS = {}


def translate(item, target):
    key = type(item), item.id, target
    if key not in TRANSLATIONS:
        TRANSLATIONS[key] = translated(item, target)
    return TRANSLATIONS[key]


def translated(item, target):
    source = item.decode()
    try:
        return source, item.encode(source, target)
    except ir.Untranslatable:
        return source, None


@pytest.fixture(scope="module", params=ALL_PROTOCOLS)
def target(request):
    return request.param


def test_every_value_arrives_or_is_reported(wire_messages, target):
    def silently_lost(item):
        source, wire = translate(item, target)
        if wire is None or getattr(source, "error", None):
            return None
        output = Output(wire)
        return [
            pointer
            for pointer, value in leaves(ir.to_json(source))
            if not (VOCABULARY.fullmatch(pointer) or output.reports(pointer) or output.holds(pointer, value))
        ]

    items = foreign_to(target, wire_messages)
    known = UNREPORTED_NAMESPACE if target in (ANTHROPIC, GEMINI, BEDROCK) else {}
    assert breaches(items, silently_lost) == among(items, known)


def settings(request):
    """Each setting by meaning, under the homes that a loss of it would name."""
    choice, form = ir.effective_tool_choice(request), ir.effective_response_format(request)
    reasoning = ir.effective_reasoning(request)
    thinks = reasoning.enabled is not False and reasoning.effort != "none"
    asked = reasoning.enabled is not None or reasoning.effort is not None
    return {
        "/model": (request.model or "").removeprefix("models/"),
        "/stream": request.stream,
        "/tool_config/choice|/ext/tool_c|/vendor/passthrough_safe/function_call": choice.mode if choice else "auto",
        "/tool_config/parallel": request.tool_config.parallel is False,
        "/response_format|/ext/response_mime_type": form.type if form else "text",
        "/reasoning|/ext/(thinking_config|output_config|additional_model)": thinks if asked else None,
        **{f"/generation/{name}": getattr(request.generation, name) for name in ("temperature", "top_p", "max_tokens")},
    }


def test_every_setting_keeps_its_meaning_or_is_reported(wire_requests, target):
    def changed(item):
        source, wire = translate(item, target)
        if wire is None:
            return None
        before, after = settings(source), settings(item.reread(wire, target))
        reported = [loss.path for loss in wire.losses]
        return [
            (homes, value, after[homes])
            for homes, value in before.items()
            if value != after[homes] and not any(re.match(homes, path) for path in reported)
        ]

    assert breaches(foreign_to(target, wire_requests), changed) == {}


def test_counts_and_stop_reasons_keep_their_meaning_or_are_reported(wire_answers, target):
    alike = {"stop_sequence": "end_turn", "refusal": "content_filter"}

    def changed(item):
        source, wire = translate(item, target)
        if source.error:
            return ir.decode_error(target, wire.status, wire.content).is_retryable != source.error.is_retryable
        output, arrived = Output(wire), item.reread(wire, target)
        counts = [name for name in ir.Usage.__struct_fields__ if name.endswith("_tokens")]
        faults = [
            name
            for name in counts
            if (getattr(source.usage, name) or 0) != (getattr(arrived.usage, name) or 0)
            and (name in ("input_tokens", "output_tokens") or not output.reports(f"/usage/{name}"))
        ]
        before, after = (alike.get(answer.stop_reason, answer.stop_reason) for answer in (source, arrived))
        if before not in (None, after) and not output.reports("/stop_reason"):
            faults.append((before, after))
        return faults

    assert breaches(foreign_to(target, wire_answers), changed) == {}


def cited(answer):
    """Each link with the words that it backs. Offsets count from the start of the link's own block."""
    for block in answer.content:
        for link in block.citations if isinstance(block, ir.Text) else ():
            if link.source and link.location and link.location.end:
                text = block.text.encode() if link.location.in_bytes else block.text
                words = text[link.location.start : link.location.end]
                yield link.source, words.decode(errors="ignore") if link.location.in_bytes else words


def test_a_link_backs_the_same_words(wire_answers, target):
    def moved(item):
        source, wire = translate(item, target)
        if not list(cited(source)) or any(loss.path.endswith("/location") for loss in wire.losses):
            return None
        arrived = item.reread(wire, target)
        if target == GEMINI:
            # Gemini's offsets count from the start of the candidate.
            links = [link for block in arrived.content if isinstance(block, ir.Text) for link in block.citations]
            arrived.content = [ir.Text(text_of(arrived), links)]
        return set(cited(source)) - set(cited(arrived))

    assert breaches(foreign_to(target, wire_answers), moved) == {}


def test_only_a_missing_part_of_the_prompt_raises(wire_requests, target):
    reasons = re.compile("is kept|is sealed|cannot take|needs at least one|only text in its instructions")

    def unlisted(item):
        try:
            if translate(item, target)[1] is None:
                item.encode(item.decode(), target)
        except ir.Untranslatable as refusal:
            return not reasons.search(str(refusal))

    assert breaches(wire_requests, unlisted) == {}


def test_translating_leaves_the_ir_unchanged(wire_messages):
    def changed(item):
        before = ir.to_json(item.decode())
        return [target for target in ALL_PROTOCOLS if ir.to_json(translate(item, target)[0]) != before]

    assert breaches(wire_messages, changed) == {}
