"""From installed SDKs to the files of a snapshot. The same versions always give the same bytes."""

import json
from collections.abc import Mapping
from functools import partial

from nyro_conformance.protocols.facts.sdk import Declarations, LayoutChanged, SdkSource
from nyro_conformance.schemas.shapes import KINDS, REF
from nyro_conformance.schemas.store import FORMAT, MANIFEST
from nyro_conformance.sdk.corrections import correct, fingerprint
from nyro_conformance.sdk.npm import TOOLS, Installation, layout_changed
from nyro_conformance.sdk.pypi import Wheels
from nyro_conformance.sdk.sources import packages, sources
from nyro_conformance.sdk.tidying import allow_null, reachable, tidy
from nyro_ir.jsonio import JsonObject, pretty


def derive(installation: Installation | Wheels, changed: list[str], base: Mapping[str, bytes]) -> dict[str, bytes]:
    """A snapshot's files by name. Those of the packages that have not `changed` are taken from `base`."""
    snapshot = dict(base)
    sdks = json.loads(base[MANIFEST])["sdks"] if base else {}
    for package in changed:
        manifest = installation.manifest(package)
        licence = f"LICENSE.{package.lstrip('@').replace('/', '-')}.txt"
        snapshot[licence] = installation.licence(package)
        credit = {"version": manifest["version"], "license": manifest.get("license", ""), "notice": licence}
        sdks[package] = credit | {"corrections": fingerprint(package)}
        comment = f"Derived from the types of {package} {manifest['version']}, with corrections. See {licence}."
        for source in sources().values():
            if source.package == package:
                for declared in source.declarations:
                    definitions = _definitions(installation, source, declared)
                    snapshot[f"{declared.schema_name}.json"] = _document(comment, definitions)
    ordered = {package: sdks[package] for package in packages() if package in sdks}
    return snapshot | {MANIFEST: pretty({"format": FORMAT, "sdks": ordered, "generator": TOOLS})}


def _definitions(installation: Installation | Wheels, source: SdkSource, declared: Declarations) -> JsonObject:
    roots = {kind: root.removeprefix(declared.prefix) for kind, root in declared.roots.items()}
    try:
        definitions = _as_declared(installation, source.package, declared)
        if declared.rebuild_request:
            roots["request"] = declared.rebuild_request(definitions, partial(installation.read, source.package))
    except LayoutChanged as error:
        raise layout_changed(source.package, str(error)) from None
    definitions |= {kind: {"$ref": REF + root} for kind, root in roots.items()}
    try:
        correct(source, definitions)
        definitions = reachable(definitions, iter(KINDS))
    except KeyError as error:
        raise layout_changed(source.package, f"the corrections need a type {error.args[0]}, and it has none") from None
    allow_null(definitions)
    return {kind: definitions[kind] for kind in KINDS} | definitions


def _as_declared(installation: Installation | Wheels, package: str, declared: Declarations) -> JsonObject:
    if declared.read_definitions:
        return declared.read_definitions(installation.read(package, declared.file))
    assert not isinstance(installation, Wheels), "TypeScript comes from npm"
    types = dict.fromkeys((*declared.roots.values(), *declared.also))
    return tidy(installation.declarations(package, declared.file, types), declared.prefix)


def _document(credit: str, definitions: JsonObject) -> bytes:
    """One definition to a line: small, and still of use in a diff."""
    lines = (f"{json.dumps(name)}:{json.dumps(schema, separators=(',', ':'))}" for name, schema in definitions.items())
    head = (
        f'{{"$schema":"https://json-schema.org/draft/2020-12/schema",\n"$comment":{json.dumps(credit)},\n"$defs":{{\n'
    )
    return (head + ",\n".join(lines) + "\n}}\n").encode()
