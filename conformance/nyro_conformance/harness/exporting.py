"""The corpus for other languages, with the files that the harness otherwise makes while it runs."""

import base64
import shutil
from collections.abc import Iterator
from pathlib import Path

from nyro_conformance import files
from nyro_conformance.corpus.case import Golden
from nyro_conformance.corpus.folders import load_corpus
from nyro_conformance.corpus.wire_names import stream_file
from nyro_conformance.exchange import Exchange, Reply, Request
from nyro_conformance.harness.client.second_turn import second_request
from nyro_conformance.harness.upstream.splits import cut
from nyro_conformance.harness.upstream.sse_variants import with_variants
from nyro_conformance.location import GOLDEN
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.jsonio import loads, pretty


def export_corpus(folder: Path) -> None:
    shutil.copytree(GOLDEN, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    manifest = loads(files.read(GOLDEN / "manifest.json"))
    entries = {entry["id"]: entry for entry in manifest["cases"]}
    for golden in load_corpus():
        for name, content in (*_byte_splits(golden), *_second_turns(golden)):
            files.write(folder / entries[golden.id]["folder"] / "wire" / name, content)
            entries[golden.id]["files"].append(f"wire/{name}")
    files.write(folder / "manifest.json", pretty(manifest))


def _byte_splits(golden: Golden) -> Iterator[tuple[str, bytes]]:
    script = golden.case.script
    if script.split == "events" and not script.framing:
        return
    for protocol in golden.case.upstreams:
        if (stream := golden.files.get(stream_file(protocol))) is not None:
            framing = spec_of(protocol).framings[0]
            chunks = cut(with_variants(framing, framing.split(stream), script.framing), script.split)
            yield f"{protocol}.chunks.json", pretty([base64.b64encode(chunk).decode() for chunk in chunks])


def _second_turns(golden: Golden) -> Iterator[tuple[str, bytes]]:
    """As a client sends them after the answer file of its own protocol."""
    sequel = golden.case.sequel
    for protocol in golden.case.clients:
        if sequel is not None and (answer := golden.files.get(f"{protocol}.response.json")) is not None:
            asked = Request("", {}, golden.files[f"{protocol}.request.json"])
            first = Exchange(asked, Reply(200, {"content-type": "application/json"}, answer))
            if second := second_request(protocol, sequel, first):
                yield f"{protocol}.second-request.json", pretty(loads(second.body))
