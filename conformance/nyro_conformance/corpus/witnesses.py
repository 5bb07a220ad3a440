"""Witnesses: literals that were authored with a case, and are looked for in its wire files with no codec."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.corpus.case import Golden
from nyro_conformance.corpus.wire_names import stream_file, wire_names
from nyro_conformance.pointers import nodes, same_json
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.jsonio import dumps_text, loads


def contradictions(golden: Golden) -> Iterator[str]:
    """A sentence for each witness that its wire file does not bear out."""
    for witness in golden.case.witnesses:
        data = golden.files.get(witness.file)
        if data is None:
            yield f"{golden.id}: there is no {witness.file}"
            continue
        body = _json_of(witness.file, data)
        found = [value for pointer, value in nodes(body) if pointer == witness.pointer]
        if not found or not same_json(found[0], witness.value):
            holds = dumps_text(found[0]) if found else "nothing"
            yield f"{golden.id}: {witness.file} has {holds} at {witness.pointer}, not {dumps_text(witness.value)}"


def _json_of(name: str, data: bytes) -> Any:
    """A stream is the list of its events."""
    protocol = wire_names()[name]
    if name == stream_file(protocol):
        return [event.payload for event in spec_of(protocol).framings[0].read(data)]
    return loads(data)
