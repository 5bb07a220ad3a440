"""One recorded exchange, whatever kind of file it came from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from nyro_conformance.exchange import Reply, Request
from nyro_ir.protocol import Protocol


class Damage(Exception):
    """Why one entry cannot be used. The text is written for the user."""


@dataclass
class Entry:
    """Either message may be missing. A request whose path was not recorded has an empty one."""

    request: Request | None = None
    reply: Reply | None = None
    protocol: Protocol | None = None
    """As the file states it."""
    gaps: list[str] = field(default_factory=list)
    """What was exchanged but is not in the file, in words."""
    others_expected: bool = False
    """The file logs all traffic, so this may have nothing to do with a model."""
    is_status_assumed: bool = False
    domain: str = ""
    """Of the server, where it was recorded."""


class Found(NamedTuple):
    """What stands at one place in a file."""

    place: str
    """Such as `log.jsonl:12` or `session.har#3`."""
    entry: Entry | Damage
    record_id: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    """Of both messages, with the URL's parameters. An entry that is damaged or skipped may still show a key."""

    @property
    def id(self) -> str:
        return self.record_id or self.place

    @property
    def name(self) -> str:
        return f"{self.record_id} ({self.place})" if self.record_id else self.place
