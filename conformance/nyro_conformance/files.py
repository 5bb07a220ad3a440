"""Reading and writing users' files, with errors that name the file."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nyro_conformance.exceptions import SetupError
from nyro_ir.jsonio import MAX_BYTES

_USUAL_BYTES = 1 << 16


def read(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            # Asking for the whole limit at once would allocate as much for every small file.
            data = file.read(min(_USUAL_BYTES, limit + 1))
            if len(data) == _USUAL_BYTES:
                data += file.read(limit + 1 - len(data))
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None
    if len(data) > limit:
        raise SetupError(f"{path}: larger than the limit of {limit >> 20} MiB")
    return data


def read_text(path: Path) -> str:
    try:
        return read(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SetupError(f"{path}: not UTF-8 text") from None


def write(path: Path, data: bytes) -> None:
    """In place, so that the file keeps its mode, and whoever has it open still has the same file."""
    try:
        if (descriptor := _standard_stream(path)) is not None:
            # Opening it anew would cut off what the shell or this process has already written there.
            sys.stdout.flush()
            with suppress(BrokenPipeError), open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuses, before the work is done, an output that cannot be written or that would overwrite another file."""
    taken = {_identity(path) for path in inputs if path is not None}
    for path in outputs:
        if path is None:
            continue
        try:
            if path.exists() and not (path.is_file() or path.is_dir()):
                continue  # Trying a pipe would end its reader's input.
            if _standard_stream(path) is not None:
                continue
            if _identity(path) in taken:
                raise SetupError(f"{path}: it is named twice, and would be overwritten")
            taken.add(_identity(path))
            _try_writing(path)
        except OSError as error:
            raise SetupError(f"{path}: cannot be written: {error.strerror}") from None


def _try_writing(path: Path) -> None:
    existed = path.exists()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.open("ab").close()
    if not existed:
        path.resolve().unlink()


def _identity(path: Path) -> object:
    """Equal for two names of one file."""
    if not path.exists():
        return os.path.realpath(path)
    return path.stat().st_dev, path.stat().st_ino


def _standard_stream(path: Path) -> int | None:
    """The descriptor of standard output or error, if the path is a name for it."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None
