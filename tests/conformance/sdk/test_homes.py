"""After a bump these fail until someone has decided where each new thing lives, and has written a case for it."""

from itertools import pairwise, product

import pytest

import nyro_ir as ir
from nyro_conformance.corpus.wire_names import stream_file
from nyro_conformance.pointers import nodes
from nyro_conformance.schemas.store import document, has_document, snapshots
from nyro_conformance.sdk.comparison import differences
from nyro_conformance.sdk.drift import drift
from nyro_conformance.sdk.homes import decisions, steps_of, subject
from nyro_conformance.sdk.snapshot import committed
from nyro_conformance.sdk.sources import sources
from nyro_ir.homing import table
from tests.golden_corpus import golden_cases


@pytest.fixture(scope="module")
def corpus():
    return {golden.id: golden for golden in golden_cases()}


@pytest.fixture(scope="module")
def added(corpus):
    reports = (drift(old, new, list(corpus.values())) for old, new in pairwise(map(committed, snapshots())))
    return [change for report in reports for change in report.changes if change.action == "added"]


def label(change):
    return f"{change.protocol}: {change.what} {change.name} at {change.places[0]}"


def test_everything_that_a_bump_added_has_a_home(added):
    assert added
    homeless = [f"{label(change)}; suggested {change.suggestion}" for change in added if change.is_undecided]
    assert not homeless, "no home:\n" + "\n".join(homeless)


def test_everything_that_needed_a_home_has_a_case(added):
    untested = [label(change) for change in added if not change.inherited and not change.cases]
    assert not untested, "in no case:\n" + "\n".join(untested)


@pytest.mark.parametrize(
    ("snapshot", "protocol"), [pair for pair in product(snapshots(), ir.Protocol) if has_document(*pair)]
)
def test_every_field_of_a_request_has_a_row(snapshot, protocol):
    [request] = document(snapshot, protocol).roots["request"].records
    config = request.members.get("generationConfig")
    paths = [*request.members, *(f"generationConfig/{key}" for key in (config.records[0].members if config else ()))]
    rows = {*table(protocol).request, *(path.partition("/")[0] for path in table(protocol).request)}
    # Anthropic's own API has headers for these two.
    assert set(paths) - rows <= {"anthropic_version", "anthropic_beta"}


def decoded(golden, protocol):
    for name, data in golden.files.items():
        if name == f"{protocol}.request.json":
            yield ir.decode_request(protocol, data)
        elif name == f"{protocol}.response.json":
            yield ir.decode_response(protocol, data)
        elif name == stream_file(protocol):
            deltas = list(ir.decode_stream(protocol, [data]))
            yield from (*deltas, ir.fold(deltas))


def is_in_its_home(change, document):
    owner, _, name = change.home.partition(".")
    found = [node for _, node in ir.walk(document)] if isinstance(document, ir.Node) else [document]
    if owner in ("extra", "drop"):
        kept = [entry for node in found for entry in nodes(getattr(node, "extra", {}))]
        return any(pointer.endswith(f"/{change.name}") or value == change.name for pointer, value in kept)
    if owner == "StopReason":
        return getattr(document, "stop_reason", None) == ir.StopReason[name]
    if owner == "bag":
        return isinstance(document, ir.Node) and name in document.vendor.passthrough_safe
    if owner in ("ext", "usage"):
        holder = getattr(document, owner, None)
        return bool(getattr(holder, name, None) if name else holder)
    return any(type(node).__name__ == owner for node in found)


def test_the_codecs_put_each_new_thing_where_it_was_decided(added, corpus):
    def is_found(change):
        documents = (document for case in change.cases for document in decoded(corpus[case], change.protocol))
        return any(is_in_its_home(change, document) for document in documents)

    decided = [change for change in added if change.home and change.cases and not change.inherited]
    assert decided
    assert [f"{label(c)} is not in {c.home}" for c in decided if is_found(c) == (c.home == "drop")] == []


def test_every_decision_is_about_something_that_changed():
    paths = {protocol: set() for protocol in ir.Protocol}
    for old, new in pairwise(snapshots()):
        for protocol, source in sources().items():
            for name in (
                declared.schema_name for declared in source.declarations if has_document(old, declared.schema_name)
            ):
                paths[protocol] |= set(map(subject, differences(document(old, name), document(new, name))))
    stale = [
        f"{protocol}: {entry}"
        for protocol, decided in decisions().items()
        for entry in (entry for decision in decided for entry in decision.of)
        if not any(f" {' '.join(steps_of(entry))} " in f" {' '.join(path)} " for path in paths[protocol])
    ]
    assert stale == []
