"""Recorded traffic, saved as case folders."""

import dataclasses
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.hosts.replies import unframed
from nyro_conformance.hosts.requests import unwrapped
from nyro_conformance.reports.wording import count
from nyro_conformance.traffic.drafting import Draft, draft
from nyro_conformance.traffic.entries import Damage, Entry
from nyro_conformance.traffic.recognition import recognise, recognise_host
from nyro_conformance.traffic.rehearsal import rehearse
from nyro_conformance.traffic.secrets import Secrets
from nyro_conformance.traffic.survey import survey
from nyro_ir import NyroError, Protocol
from nyro_ir.protocol import protocols

_BATCH = 100
"""Cases that are held in memory, and rehearsed with one start of the reference gateway."""


class Fate(StrEnum):
    WRITTEN = "written"
    KEPT = "kept"
    """The case was there already."""
    SKIPPED = "skipped"
    DAMAGED = "damaged"


class Imported(NamedTuple):
    fate: Fate
    name: str
    """Of the case, or of an entry that gave none."""
    notes: list[str]


def import_traffic(
    paths: Iterable[Path], root: Path, *, protocol: Protocol | None, force: bool, rehearsal: bool
) -> list[Imported]:
    imported = []
    steps = _drafts(paths, root, protocol, force)
    while batch := list(islice(steps, _BATCH)):
        drafts = [step for step in batch if isinstance(step, Draft)]
        if drafts and rehearsal:
            rehearse(drafts)
        imported += [_save(step, root / step.id) if isinstance(step, Draft) else step for step in batch]
    return imported


def _drafts(paths: Iterable[Path], root: Path, given: Protocol | None, force: bool) -> Iterator[Draft | Imported]:
    seen, secrets = set(), Secrets()
    for found in survey(paths, secrets, conversations=True):
        name = secrets.from_text(found.name)
        try:
            if isinstance(entry := found.entry, Damage):
                raise entry
            protocol = recognise(entry, given)
            made = draft(protocol, _as_at_vendor(entry, protocol), found.record_id, secrets) if protocol else None
        except (Damage, NyroError) as damage:
            yield Imported(Fate.DAMAGED, name, [secrets.from_text(str(damage))])
            continue
        if made is None:
            yield Imported(Fate.SKIPPED, name, [])
        elif made.id in seen:
            yield Imported(Fate.KEPT, made.id, [f"{name} repeats an earlier exchange"])
        elif not force and (root / made.id / "case.json").exists():
            yield Imported(Fate.KEPT, made.id, ["it is there already; --force writes it again"])
        else:
            seen.add(made.id)
            yield made


def _save(made: Draft, folder: Path) -> Imported:
    """`case.json` comes last, so that a folder is a case only once it is whole."""
    wanted = made.files()
    try:
        for pattern in ("wire/*.*.*", *(f"{protocol}.*.*" for protocol in protocols())):
            for stale in list(folder.glob(pattern)):
                stale.unlink()
    except OSError as error:
        raise SetupError(f"{folder}: {error.strerror}") from None
    for name, data in wanted.items():
        files.write(folder / name, data)
    routes = len(made.case.clients) * len(made.case.upstreams)
    return Imported(Fate.WRITTEN, made.id, [count(routes, "route"), *made.notes])


def _as_at_vendor(entry: Entry, protocol: Protocol) -> Entry:
    """Out of a cloud's envelope and frames. The path is left out of that, since it may name an account."""
    host = recognise_host(entry, protocol, "")
    if host is None or host.envelope is None:
        return entry
    request = entry.request and unwrapped(host, replace(entry.request, path=""))
    return dataclasses.replace(entry, request=request, reply=entry.reply and unframed(host, entry.reply))
