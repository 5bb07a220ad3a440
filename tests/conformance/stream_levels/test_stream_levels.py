"""The level of each stream rule is held to what the official SDKs make of the streams that break it."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest

from nyro_conformance.framing import JSON_ARRAY
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.validity.defects import stream_defects
from nyro_conformance.protocols.shared.stream_forms import BY_MEANING
from nyro_conformance.rules import MUST, Feature
from nyro_conformance.sdk.snapshot import committed
from nyro_conformance.sdk.sources import packages
from nyro_ir.protocol import GEMINI
from tests.conformance.judge.valid_wire import STREAMS
from tests.conformance.stream_levels import inputs
from tests.conformance.stream_levels.answers import differences
from tests.conformance.stream_levels.readers import PythonSdks, install_node_sdks, read_with_node

PAGE = Path(__file__).parents[3] / "docs" / "streams.md"
STREAM_RULES = {
    rule.id: rule
    for rule in rules_by_id().values()
    if rule.id.startswith("stream.") and rule.feature in (Feature.STREAM, Feature.SHAPE, Feature.TRANSPORT)
    if not rule.id.startswith(("stream.bedrock.", "stream.frame."))
}
"""Those on the framing and grammar of server-sent events, and not on what a stream says."""
UNMEASURED = {"stream.array.unclosed", "stream.ping.lost"}
"""No SDK asks for an array, and a lost ping shows only beside the upstream's stream."""
MUST_THOUGH_READ = {
    "stream.anthropic.block-index at '/4/index'": "The block's start and its deltas name different blocks.",
    "no response.id": "Codex needs it, as the rule's source says.",
    "stream.chat.id-changed at '/1/id'": "The Go SDK leaves such a chunk out.",
    "chat-id-changes": "The Go SDK leaves such a chunk out.",
}


class Measured(NamedTuple):
    input: inputs.Input
    harms: dict[str, dict[str, str]]
    """By language, and then by way of reading. A way that reads what was meant is left out."""

    @property
    def breaks(self):
        return any(self.harms.values())

    def __str__(self):
        return (
            f"{self.input.name} ({self.input.protocol}): {sorted(self.input.musts | self.input.shoulds)} {self.harms}"
        )


def harms_of(protocol, results, intended):
    harms = {}
    for way, result in results.items():
        if "raised" in intended[way]:
            continue
        if "raised" in result:
            harms[way] = f"raises {result['raised'][:100]}"
        elif parts := differences(protocol, way, result["value"], intended[way]["value"]):
            harms[way] = f"misreads {', '.join(parts)}"
    return harms


def measure(some, readers):
    """`readers` has for each language a function from streams to results."""
    streams = list({(one.protocol, body): None for one in some for body in (one.body, one.intended)})
    with ThreadPoolExecutor() as pool:
        pending = {language: pool.submit(read, streams) for language, read in readers.items()}
    results = {language: dict(zip(streams, future.result(), strict=True)) for language, future in pending.items()}
    measured = []
    for one in some:
        stream, intended = (one.protocol, one.body), (one.protocol, one.intended)
        harms = {language: harms_of(one.protocol, read[stream], read[intended]) for language, read in results.items()}
        measured.append(Measured(one, harms))
    return measured


def read_with_python(streams):
    sdks = PythonSdks()
    return [sdks.read(protocol, body) for protocol, body in streams]


def too_lenient(measured):
    return [f"no must, but breaks an SDK: {one}" for one in measured if one.breaks and not one.input.musts]


def rests_on_sdks(rule_id):
    return rule_id in STREAM_RULES and not STREAM_RULES[rule_id].source.startswith(BY_MEANING)


def too_strict(measured):
    read_by_all = [one for one in measured if not one.breaks and one.input.name not in MUST_THOUGH_READ]
    return [f"a must, but all read it: {one}" for one in read_by_all if any(map(rests_on_sdks, one.input.musts))]


def without_evidence(measured):
    """A `must` needs a stream that breaks no other `must`. A `should` needs one that breaks none."""
    shown = set(UNMEASURED)
    for one in measured:
        if len(one.input.musts) <= 1:
            shown |= one.input.musts or one.input.shoulds
    return [f"no input shows {rule}" for rule in STREAM_RULES if rule not in shown]


def cell(harms):
    if not harms:
        return "reads"
    way = "plain" if "plain" in harms else "helper"
    return f"**{harms[way].split()[0]}**" + ("" if way == "plain" else "¹")


def table_rows(measured):
    for name in inputs.FORMS:
        cells = [" / ".join(map(cell, one.harms.values())) for one in measured if one.input.name == name]
        yield f"| {name} | {' | '.join(cells)} |"


def all_inputs():
    return [
        *inputs.forms(),
        *inputs.grammar_examples(),
        *inputs.reorderings(),
        *inputs.without_members(),
        *inputs.self_test_variants(),
        *inputs.shared_inputs(),
    ]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node and npm")
def test_a_stream_rule_is_must_exactly_where_an_sdk_breaks_or_its_source_says_why(cache):
    """One test, so that the SDKs read the streams once however many workers there are."""
    folder = cache.mkdir("node-sdks")
    install_node_sdks(folder, {name: committed().versions[name] for name in packages("npm")})
    readers = {"Python": read_with_python, "Node": lambda streams: read_with_node(folder, streams)}
    measured = measure(all_inputs(), readers)
    rows = PAGE.read_text("utf-8").splitlines()
    stale = [f"docs/streams.md lacks the row {row}" for row in table_rows(measured) if row not in rows]
    disagreements = too_lenient(measured) + too_strict(measured) + without_evidence(measured) + stale
    assert not disagreements, "\n".join(disagreements)


@pytest.mark.skipif(bool(shutil.which("npm")), reason="the test with both languages covers it")
def test_what_breaks_a_python_sdk_is_must():
    assert too_lenient(measure(all_inputs(), {"Python": read_with_python})) == []


def test_an_unclosed_array_is_must_since_no_parser_takes_it():
    whole = json.dumps(STREAMS[GEMINI]).encode()
    assert stream_defects(GEMINI, JSON_ARRAY.read(whole)) == []
    with pytest.raises(json.JSONDecodeError):
        json.loads(whole[:-1])
    [found] = stream_defects(GEMINI, JSON_ARRAY.read(whole[:-1]))
    assert (found.rule.id, found.rule.level) == ("stream.array.unclosed", MUST)
    assert "raised" in PythonSdks().read(GEMINI, whole[:-1])["plain"]
