"""What a known-failures file holds."""

import tomllib
from itertools import product
from typing import Annotated

import msgspec
from msgspec.structs import replace

from nyro_conformance.exceptions import SetupError
from nyro_conformance.results import KnownFailure

FORMAT = 2
_Text = Annotated[str, msgspec.Meta(min_length=1)]


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    """It names causes, or as in format 1 a whole rule. Lists stand for every combination of their items."""

    cause: _Text | Annotated[list[_Text], msgspec.Meta(min_length=1)] | None = None
    rule: _Text | None = None
    reason: _Text | None = None
    case: str | list[str] = "*"
    route: str | list[str] | None = None
    mode: str = "*"
    seen_in: str | tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.cause is None) == (self.rule is None):
            raise ValueError("an entry needs either `cause` or `rule`")

    def one_for_each_cause(self) -> list["Entry"]:
        return [replace(self, cause=cause) for cause in self.cause] if isinstance(self.cause, list) else [self]

    def failures(self) -> list[KnownFailure]:
        if isinstance(self.cause, list):
            return [failure for entry in self.one_for_each_cause() for failure in entry.failures()]
        rule = self.rule or (self.cause or "").partition(":")[0]
        seen_in = (self.seen_in,) if isinstance(self.seen_in, str) else self.seen_in
        return [
            KnownFailure(rule, self.reason or "", case, route, self.mode, self.cause or "", seen_in)
            for case, route in product(_listed(self.case), _listed(self.route))
        ]


class File(msgspec.Struct, forbid_unknown_fields=True):
    format: int = 1
    routes: list[str] = []
    """The routes that worked when the file was updated."""
    known: list[Entry] = []


def parse(text: str, name: object) -> File:
    try:
        table = tomllib.loads(text)
        if table.get("format", 1) not in range(1, FORMAT + 1):
            raise ValueError(f"this release reads format 1 and {FORMAT} of known failures, not {table['format']!r}")
        return msgspec.convert(table, File)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise SetupError(f"{name}: {str(error).replace('`$.', '`')}") from None


def _listed(globs: str | list[str] | None) -> list[str]:
    if globs is None:
        return ["*"]
    return [globs] if isinstance(globs, str) else globs
