"""From installed SDKs to the files of a snapshot. The same versions always give the same bytes."""

import json
from collections.abc import Mapping

from nyro_conformance.schemas.shapes import KINDS, REF
from nyro_conformance.schemas.store import FORMAT, MANIFEST
from nyro_conformance.sdk import gemini_body
from nyro_conformance.sdk.corrections import correct, fingerprint
from nyro_conformance.sdk.npm import TOOLS, Installation, layout_changed
from nyro_conformance.sdk.sources import GEMINI_SDK, PACKAGES, SOURCES, Source
from nyro_conformance.sdk.tidying import allow_null, reachable, tidy
from nyro_ir.jsonio import JsonObject, pretty


def derive(installation: Installation, packages: list[str], base: Mapping[str, bytes]) -> dict[str, bytes]:
    """A snapshot's files by name. Those of the other packages are taken from `base`."""
    snapshot = dict(base)
    sdks = json.loads(base[MANIFEST])["sdks"] if base else {}
    for package in packages:
        manifest = installation.manifest(package)
        licence = f"LICENSE.{package.lstrip('@').replace('/', '-')}.txt"
        snapshot[licence] = installation.read(package, "LICENSE")
        credit = {"version": manifest["version"], "license": manifest.get("license", ""), "notice": licence}
        sdks[package] = credit | {"corrections": fingerprint()}
        for name, source in SOURCES.items():
            if source.package == package:
                comment = f"Derived from the types of {package} {manifest['version']}, with corrections. See {licence}."
                snapshot[f"{name}.json"] = _document(comment, _definitions(installation, name, source))
    ordered = {package: sdks[package] for package in PACKAGES if package in sdks}
    return snapshot | {MANIFEST: pretty({"format": FORMAT, "sdks": ordered, "generator": TOOLS})}


def _definitions(installation: Installation, name: str, source: Source) -> JsonObject:
    types = dict.fromkeys((*source.roots.values(), *source.also))
    definitions = tidy(installation.declarations(source.package, source.file, types), source.prefix)
    roots = {kind: root.removeprefix(source.prefix) for kind, root in source.roots.items()}
    if source.package == GEMINI_SDK:
        code = installation.read(GEMINI_SDK, gemini_body.CONVERTERS_FILE).decode()
        roots["request"] = gemini_body.rebuild(definitions, code)
    definitions |= {kind: {"$ref": REF + root} for kind, root in roots.items()}
    try:
        correct(name, definitions)
        definitions = reachable(definitions, iter(KINDS))
    except KeyError as error:
        raise layout_changed(source.package, f"the corrections need a type {error.args[0]}, and it has none") from None
    allow_null(definitions)
    return {kind: definitions[kind] for kind in KINDS} | definitions


def _document(credit: str, definitions: JsonObject) -> bytes:
    """One definition to a line: small, and still of use in a diff."""
    lines = (f"{json.dumps(name)}:{json.dumps(schema, separators=(',', ':'))}" for name, schema in definitions.items())
    head = (
        f'{{"$schema":"https://json-schema.org/draft/2020-12/schema",\n"$comment":{json.dumps(credit)},\n"$defs":{{\n'
    )
    return (head + ",\n".join(lines) + "\n}}\n").encode()
