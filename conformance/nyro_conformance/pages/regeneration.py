"""Every file that is generated and committed."""

from pathlib import Path

from nyro_conformance import files
from nyro_conformance.corpus.folders import generated_files
from nyro_conformance.file_schemas import schema_of
from nyro_conformance.harness.converters.file import ConverterFile
from nyro_conformance.harness.gateway.target import Target
from nyro_conformance.hosts.table import hosts
from nyro_conformance.location import GOLDEN
from nyro_conformance.pages import homing, rules
from nyro_conformance.pages.hosts import render as render_hosts
from nyro_conformance.schemas.store import snapshots
from nyro_ir.jsonio import JsonObject, pretty
from nyro_ir.protocol import protocols


def outdated(root: Path = GOLDEN) -> dict[Path, bytes | None]:
    """Those that differ from what they should be, each with its right content, or None if it is stale."""
    wanted: dict[Path, bytes | None] = dict.fromkeys(root.glob("cases/**/wire/*"))
    wanted |= generated_files(root, snapshots())
    wanted[root / "target.schema.json"] = pretty(_target_schema())
    wanted[root / "converter.schema.json"] = pretty(schema_of(ConverterFile))
    # An installed package has no docs.
    if (docs := root.parent / "docs").is_dir():
        wanted |= {docs / "homing.md": homing.render().encode(), docs / "rules.md": rules.render().encode()}
        wanted[docs / "host-facts.md"] = render_hosts().encode()
    return {path: data for path, data in sorted(wanted.items()) if not path.exists() or files.read(path) != data}


def _target_schema() -> JsonObject:
    schema = schema_of(Target)
    tables = [*map(str, protocols()), *(host.end for host in hosts())]
    schema["$defs"]["Target"]["properties"]["upstreams"]["propertyNames"] = {"enum": tables}
    return schema
