"""The format of a file in `golden/hosts`. `places.py` has the notation of the paths into JSON."""

from typing import Any, Literal

import msgspec

from nyro_ir.protocol import Protocol

Form = Literal[
    "usage-with-finish", "usage-after-finish", "thinking-parts", "short-call-ids", "bare-error", "numbered-error"
]
"""The differences of an answer that no edit can express. `forms.py` has each."""


class Edit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One change to each object at a path. It has one of the five verbs, which names a member of that object."""

    at: str = ""
    add: str = ""
    """Unless it is there already."""
    set: str = ""
    drop: str = ""
    copy: str = ""
    move: str = ""
    to: str = ""
    value: Any = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.add, self.set, self.drop, self.copy, self.move))) != 1:
            raise ValueError("an edit has one of `add`, `set`, `drop`, `copy` and `move`")


class Fact(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    why: str
    source: str


class Endpoints(Fact, frozen=True):
    paths: tuple[str, ...]
    """How a path ends. `{model}` is the model's name, and what follows a `?` is a parameter that must be there."""
    stream_paths: tuple[str, ...] = ()
    key_headers: tuple[str, ...] = ()
    """Where it looks for a key, if it does not look where the vendor does."""


class Envelope(Fact, frozen=True):
    members: dict[str, str]
    """What every body has."""
    without: tuple[str, ...]
    """What the path says in the body's place."""
    headers: dict[str, str]
    """The members that stand for a header of the vendor's."""


class Reading(Fact, frozen=True):
    """The host's own way to write something that the protocol has."""

    edits: tuple[Edit, ...]


class Taken(Fact, frozen=True):
    """What the host takes, and the protocol's rules would not."""

    at: tuple[str, ...] = ()
    only_here: bool = False
    """The vendor's own API refuses what is `at` these paths, though its SDK declares it."""
    asks_to_think: tuple[str, ...] = ()
    """With any of these the model thinks, so they may stand for an effort or a budget."""
    schema_keywords: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    """The protocol's rules that do not hold here."""


class Refusal(Fact, frozen=True):
    """It applies to each value `at` the paths that meets its conditions."""

    name: str
    at: tuple[str, ...]
    remedy: Literal["drop", "rename", "set", "add", "insert", "shorten", "hoist", "decline"]
    """What a gateway can do about it. The judge allows that, and the reference gateway does it."""
    to: Any = None
    needs: str = ""
    """The value lacks what is at this path. The remedy `add` sets the path's first key."""
    pattern: str = ""
    """The value does not match this."""
    after: str = ""
    """The item before the value has this."""
    unless: tuple[str, ...] = ()
    """The request has none of these."""
    header: str = ""
    """The words of this header are held to the `pattern` too."""
    asked_by: tuple[str, ...] = ()
    """The features or fields by which a client asks for it, if the host has no other way to give it."""
    loses: tuple[str, ...] = ()
    """The rows of the carry table that are not owed because of it."""
    rewrites: dict[str, str] = {}
    """The rows of the carry table that may be rewritten because of it, each with its rewrite."""


class Doubt(Fact, frozen=True):
    """Fields that may be dropped or sent: the host's documents lack them, but no refusal is known."""

    fields: tuple[str, ...]


class Carried(Fact, frozen=True):
    """Rows of the carry table that are only a dialect of the protocol, and that this host documents."""

    features: tuple[str, ...]


class Errors(Fact, frozen=True):
    protocol: Protocol


class Difference(Fact, frozen=True):
    """One way in which the host's answers differ. The scripted upstream plays the first four."""

    form: Form | None = None
    edits: tuple[Edit, ...] = ()
    first_event: dict[str, Any] | None = None
    comment: str = ""
    members: tuple[str, ...] = ()
    """What `lint` passes over in the host's answers."""
    breaks: tuple[str, ...] = ()
    """The protocol's rules to which `lint` does not hold the host's answers."""


class Host(msgspec.Struct, frozen=True, forbid_unknown_fields=True, eq=False):
    """One host of one protocol."""

    name: str
    title: str
    protocol: Protocol
    domains: tuple[str, ...]
    endpoints: Endpoints | None = None
    """None if the protocol's own paths serve."""
    envelope: Envelope | None = None
    reads: tuple[Reading, ...] = ()
    takes: tuple[Taken, ...] = ()
    refuses: tuple[Refusal, ...] = ()
    may_refuse: tuple[Doubt, ...] = ()
    carries: tuple[Carried, ...] = ()
    chunk_frames: Fact | None = None
    errors: Errors | None = None
    answers: tuple[Difference, ...] = ()

    @property
    def end(self) -> str:
        """As the upstream of a route."""
        return f"{self.protocol}@{self.name}"

    def has(self, feature: str) -> bool:
        return any(feature in carried.features for carried in self.carries)
