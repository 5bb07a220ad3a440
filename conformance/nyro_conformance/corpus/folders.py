"""Cases on disk. A wire file beside `case.json` is authored, and stands in for the generated one in `wire/`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nyro_conformance import files
from nyro_conformance.corpus.case import FORMAT, Case, Golden
from nyro_conformance.corpus.generation import generate
from nyro_conformance.corpus.manifest import manifest
from nyro_conformance.corpus.wire_names import wire_names
from nyro_conformance.corpus.witnesses import contradictions
from nyro_conformance.exceptions import SetupError
from nyro_conformance.file_schemas import Steps, schema_of, validate
from nyro_conformance.location import GOLDEN
from nyro_conformance.pointers import dig
from nyro_ir import NyroError, Protocol
from nyro_ir.jsonform import typed
from nyro_ir.jsonio import escape, loads, pretty

_OWN_PROTOCOLS = [protocol.value for protocol in Protocol]


@dataclass(eq=False)
class _StoredFiles(Mapping[str, bytes]):
    """The wire files of one of the project's cases. Most commands need few cases, so they are read on first use."""

    case_id: str
    folder: Path
    case: Case
    authored: dict[str, bytes]

    @cached_property
    def _files(self) -> dict[str, bytes]:
        wire = _wire_files(self.folder / "wire") or _generated(self.case_id, self.folder, self.case)
        return wire | self.authored

    def __getitem__(self, name: str) -> bytes:
        return self._files[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def load_corpus(root: Path = GOLDEN) -> list[Golden]:
    """The cases in a folder at any depth, or in its `cases`."""
    goldens = []
    for case_id, folder, case in _cases(root):
        authored = _wire_files(folder)
        if root == GOLDEN:
            goldens.append(Golden(case_id, case, _StoredFiles(case_id, folder, case, authored), frozenset(authored)))
        else:
            # Nothing keeps a user's `wire` folder in step with an edited case, so only the project's own is read.
            goldens.append(Golden(case_id, case, _generated(case_id, folder, case) | authored, frozenset(authored)))
            _check_witnesses(goldens[-1], folder)
    return goldens


def _check_witnesses(golden: Golden, folder: Path) -> None:
    """The project's own cases are held to theirs by its tests, so that a run need not parse them all."""
    try:
        false = list(contradictions(golden))
    except NyroError as error:
        raise SetupError(f"{folder}: a wire file that a witness names cannot be read: {error}") from None
    if false:
        raise SetupError(f"{folder / 'case.json'}: a witness is false: {'; '.join(false)}")


def load_corpora(folders: Iterable[Path]) -> list[Golden]:
    """The golden cases and a user's own. A user's case stands in for a golden one of the same name."""
    return list({golden.id: golden for root in (GOLDEN, *folders) for golden in load_corpus(root)}.values())


def generated_files(root: Path, snapshots: Sequence[str]) -> dict[Path, bytes]:
    wanted, goldens, authored = {root / "case.schema.json": pretty(schema_of(Case))}, [], {}
    for case_id, folder, case in _cases(root):
        generated, own = _generated(case_id, folder, case), _wire_files(folder)
        wanted |= {folder / "wire" / name: data for name, data in generated.items() if name not in own}
        goldens.append(Golden(case_id, case, generated | own))
        authored[case_id] = list(own)
    return wanted | {root / "manifest.json": manifest(goldens, authored, snapshots)}


def _cases(root: Path) -> Iterator[tuple[str, Path, Case]]:
    paths = sorted(_case_files(root))
    if not paths:
        raise SetupError(f"{root}: {'no folder here holds a case.json' if root.is_dir() else 'not a folder'}")
    for path in paths:
        name = path.parent.relative_to(root).as_posix().removeprefix("cases/")
        yield root.resolve().name if name == "." else name, path.parent, _read_case(path, is_users=root != GOLDEN)


def _case_files(root: Path) -> Iterator[Path]:
    for folder, below, names in os.walk(root):
        yield from (Path(folder, name) for name in names if name.lower() == "case.json")
        if root == GOLDEN and "wire" in below:
            # Most of the project's files are there.
            below.remove("wire")


def _read_case(path: Path, *, is_users: bool) -> Case:
    """The project's own cases are held to the schema by its tests, so that a run starts sooner."""
    try:
        value = loads(files.read(path))
        if dig(value, "format") not in (None, FORMAT):
            raise SetupError(f"{path}: this release reads format {FORMAT} of a case, not {value['format']!r}")
        if is_users:
            validate(path, value, Case, _pointer)
        else:
            # The project's own cases are kept in step with its protocols. A user's must ask for a later one.
            value = {"clients": _OWN_PROTOCOLS, "upstreams": _OWN_PROTOCOLS} | value
        return typed(value, Case)
    except NyroError as error:
        raise SetupError(f"{path}: {error}") from None


def _pointer(steps: Steps) -> str:
    return "".join(f"/{escape(str(step))}" for step in steps)


def _generated(case_id: str, folder: Path, case: Case) -> dict[str, bytes]:
    try:
        return generate(case_id, case)
    except NyroError as error:
        raise SetupError(f"{folder / 'case.json'}: {error}; leave that protocol out of `clients`") from None


def _wire_files(folder: Path) -> dict[str, bytes]:
    names = wire_names().keys() & os.listdir(folder) if folder.is_dir() else ()
    return {name: files.read(folder / name) for name in sorted(names)}
