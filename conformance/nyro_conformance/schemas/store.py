"""The committed snapshots: one folder each, named by its date."""

import json
from functools import cache

from nyro_conformance.exceptions import SetupError
from nyro_conformance.location import GOLDEN
from nyro_conformance.schemas.shapes import Document

SCHEMAS = GOLDEN / "schemas"
MANIFEST = "snapshot.json"
FORMAT = 1


@cache
def _names() -> tuple[str, ...]:
    return tuple(sorted(path.parent.name for path in SCHEMAS.glob(f"*/{MANIFEST}")))


def snapshots() -> list[str]:
    """Their names, oldest first."""
    return list(_names())


def known_snapshot(name: str) -> str:
    if name not in _names():
        raise SetupError(f"there is no snapshot {name!r}; use one of {', '.join(_names())}")
    return name


@cache
def has_document(snapshot: str, schema_name: str) -> bool:
    """A snapshot has none for a protocol that was added after it."""
    return (SCHEMAS / known_snapshot(snapshot) / f"{schema_name}.json").exists()


@cache
def document(snapshot: str, schema_name: str) -> Document:
    return Document(json.loads((SCHEMAS / known_snapshot(snapshot) / f"{schema_name}.json").read_bytes()))
