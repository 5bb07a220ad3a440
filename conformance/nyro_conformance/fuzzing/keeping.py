"""A counterexample as an ordinary case, named for its rule and its content."""

from hashlib import sha256
from pathlib import Path

import msgspec

from nyro_conformance import files
from nyro_conformance.corpus.case import FORMAT, Case, Golden, Script
from nyro_conformance.corpus.generation import in_memory
from nyro_conformance.fuzzing.counterexamples import Counterexample
from nyro_conformance.fuzzing.examples import as_case
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_ir.jsonio import JsonObject, dumps, pretty


def kept(found: Counterexample) -> Golden:
    why = f"Found by fuzzing, as an example of {found.cause}: {rules_by_id()[found.rule].reason}"
    case = as_case(found.example, {route for route, _ in found.places}, {mode for _, mode in found.places}, why)
    # Two causes under one rule may shrink to the same example.
    digest = sha256(found.cause.removeprefix(found.rule).encode() + dumps(found.example)).hexdigest()
    return in_memory(f"fuzz/{found.rule}-{digest[:8]}", case)


def save(golden: Golden, corpus: Path) -> Path:
    path = corpus / golden.id / "case.json"
    files.write(path, pretty({"format": FORMAT, **_without_defaults(golden.case)}))
    return path


def _without_defaults(case: Case) -> JsonObject:
    written, blank = (msgspec.to_builtins(one) for one in (case, Case("", case.request, case.answer)))
    script = {key: value for key, value in written["script"].items() if value != getattr(Script(), key)}
    members = {key: value for key, value in written.items() if value != blank[key]}
    for part in ("request", "answer"):
        # The IR writes out the parts that it always has, even when they are empty.
        members[part] = {key: value for key, value in written[part].items() if value != {}}
    return members | ({"script": script} if script else {})
