"""Reading and writing users' files, with errors that name the file."""

import os
from pathlib import Path

from nyro_conformance.exceptions import SetupError
from nyro_ir.jsonio import MAX_BYTES


def read(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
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
    """Replaces a file in one step, so that nobody reads half of it. A pipe or a device is written in place."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            return
        real = path.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        draft = real.with_name(f".{real.name}.{os.getpid()}")
        try:
            draft.write_bytes(data)
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None
