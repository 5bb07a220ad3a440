"""The index of the corpus, from which a program in any language finds the cases and their files."""

from collections.abc import Mapping, Sequence

from nyro_conformance.corpus.case import Golden
from nyro_conformance.exchange import CallKind
from nyro_ir.jsonio import JsonObject, dumps

FORMAT = 1


def describe(golden: Golden) -> JsonObject:
    case = golden.case
    described: JsonObject = {
        "id": golden.id,
        "why": case.why,
        "tags": case.tags,
        "clients": case.clients,
        "upstreams": case.upstreams,
        "modes": case.modes,
    }
    if case.call != CallKind.GENERATION:
        described["call"] = case.call
    return described


def manifest(goldens: Sequence[Golden], authored: Mapping[str, Sequence[str]], snapshots: Sequence[str]) -> bytes:
    """One case on each line, so that a new case is one line of a diff. Its files are named from its folder."""
    head = {"format": FORMAT, "case_schema": "case.schema.json", "snapshots": [f"schemas/{name}" for name in snapshots]}
    lines = [
        describe(golden)
        | {
            "folder": f"cases/{golden.id}",
            "files": [name if name in authored[golden.id] else f"wire/{name}" for name in sorted(golden.files)],
        }
        for golden in goldens
    ]
    return dumps(head).removesuffix(b"}") + b',"cases":[\n' + b",\n".join(map(dumps, lines)) + b"\n]}\n"
