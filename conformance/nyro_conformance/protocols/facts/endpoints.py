"""Where a protocol is served, and how a request says which model and mode it wants."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Endpoints:
    pass
