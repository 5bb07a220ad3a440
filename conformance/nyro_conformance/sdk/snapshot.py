"""A snapshot in memory: read from golden/schemas, derived from the SDKs, or on its way to disk."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.schemas.shapes import Document
from nyro_conformance.schemas.store import MANIFEST, SCHEMAS, known_snapshot, snapshots
from nyro_conformance.sdk.derivation import derive
from nyro_conformance.sdk.npm import installed
from nyro_conformance.sdk.pypi import unpacked
from nyro_conformance.sdk.sources import packages

_NAME = re.compile(r"\d{4}-\d\d-\d\d[a-z]?")


@dataclass(frozen=True)
class Snapshot:
    name: str | None
    """None until it is committed."""
    files: Mapping[str, bytes]

    @property
    def versions(self) -> dict[str, str]:
        return {package: sdk["version"] for package, sdk in json.loads(self.files[MANIFEST])["sdks"].items()}

    def has(self, schema_name: str) -> bool:
        return f"{schema_name}.json" in self.files

    def document(self, schema_name: str) -> Document:
        return Document(json.loads(self.files[f"{schema_name}.json"]))


def committed(name: str | None = None) -> Snapshot:
    """The newest, unless another is named."""
    name = snapshots()[-1] if name is None else known_snapshot(name)
    return Snapshot(name, {path.name: files.read(path) for path in sorted((SCHEMAS / name).iterdir())})


def derived(versions: Mapping[str, str], base: Snapshot) -> Snapshot:
    """`base` with some of its SDKs replaced. This is the step that needs Node, or pip."""
    derived_files = base.files
    for registry, install in (("npm", installed), ("pypi", unpacked)):
        if some := {name: version for name, version in versions.items() if name in packages(registry)}:
            with install(some) as installation:
                derived_files = derive(installation, list(some), derived_files)
    return Snapshot(None, derived_files)


def named(snapshot: Snapshot, others: list[Snapshot], wanted: str | None = None) -> Snapshot:
    """The same versions keep their name, so that a second bump changes nothing. Others take today's date."""
    twin = next((other.name for other in others if other.versions == snapshot.versions), None)
    if twin is not None:
        if wanted not in (None, twin):
            raise SetupError(f"these versions are already the snapshot {twin}")
        return replace(snapshot, name=twin)
    if wanted is None and (older := _older_packages(snapshot, others[-1])):
        raise SetupError(
            f"{older[0]} is older than in the snapshot {others[-1].name}; give --name a date before that one"
        )
    name = wanted or datetime.now(UTC).date().isoformat()
    if not _NAME.fullmatch(name):
        raise SetupError(f"a snapshot is named by a date, such as 2026-05-14 or 2026-05-14b, not {name!r}")
    if name in (other.name for other in others):
        raise SetupError(f"the snapshot {name} has other versions; remove it, or pass --name {name[:10]}b")
    return replace(snapshot, name=name)


def _older_packages(snapshot: Snapshot, newest: Snapshot) -> list[str]:
    def numbers(version: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", version)[:3]]

    theirs = newest.versions
    return [name for name, version in snapshot.versions.items() if numbers(version) < numbers(theirs.get(name, ""))]


def save(snapshot: Snapshot, root: Path = SCHEMAS) -> list[Path]:
    """Returns the files that changed. The manifest comes last, since a folder without one is no snapshot."""
    assert snapshot.name is not None
    changed = []
    for name in sorted(snapshot.files, key=lambda name: name == MANIFEST):
        path = root / snapshot.name / name
        if not path.exists() or files.read(path) != snapshot.files[name]:
            files.write(path, snapshot.files[name])
            changed.append(path)
    return changed
