"""The target file of a converter."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from nyro_conformance.file_schemas import validate
from nyro_conformance.harness.converters.driver import converter_target
from nyro_conformance.harness.gateway.target import (
    FORMAT,
    Seconds,
    Target,
    check_routes_and_files,
    place_in_toml,
    working_folder,
)
from nyro_conformance.routes import protocols_named
from nyro_ir import Protocol


class ConverterFile(msgspec.Struct, forbid_unknown_fields=True):
    """How to start a program that converts messages, one on each line of its input."""

    name: str
    converter: Annotated[list[str], msgspec.Meta(min_length=1)]
    format: int = FORMAT
    install: str = ""
    """What to tell a user who lacks the program."""
    timeout: Seconds = 15
    routes: list[str] = []
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    cwd: str = "."
    """The program's working folder, from the folder of the target file."""

    def protocols(self) -> list[Protocol]:
        return protocols_named(self.routes)

    def as_target(self) -> Target:
        return replace(
            converter_target(self.name, self.routes),
            start=self.converter,
            install=self.install,
            timeout=self.timeout,
            env=self.env,
            files=self.files,
            cwd=self.cwd,
        )


def converter_from(path: Path, table: dict[str, object]) -> ConverterFile:
    validate(path, table, ConverterFile, place_in_toml)
    file = msgspec.convert(table, ConverterFile)
    file.cwd = working_folder(path, file.cwd)
    check_routes_and_files(file.as_target())
    return file
