"""What a known-failures file holds."""

import tomllib
from itertools import product
from typing import Annotated

import msgspec

from nyro_conformance.exceptions import SetupError
from nyro_conformance.results import KnownFailure

FORMAT = 2
_Text = Annotated[str, msgspec.Meta(min_length=1)]


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    """It names one cause, or as in format 1 a whole rule. Lists stand for every pair of a case and a route."""

    cause: _Text | None = None
    rule: _Text | None = None
    reason: _Text | None = None
    case: str | list[str] = "*"
    route: str | list[str] | None = None
    mode: str = "*"
    seen_in: str | tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.cause is None) == (self.rule is None):
            raise ValueError("an entry needs either `cause` or `rule`")

    def failures(self) -> list[KnownFailure]:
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
