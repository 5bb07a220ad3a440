"""Decorators that make a `Rewrite` of a function. They register nothing: a protocol lists its rewrites."""

from collections.abc import Callable, Sequence
from functools import partial

from nyro_conformance.protocols.facts.variants import Draft, End, Events, Places, ResponseEdit, Rewrite
from nyro_ir.jsonio import JsonObject

DONE = b"[DONE]"

_DraftEdit = Callable[[Draft], ResponseEdit | None]
_PayloadEdit = Callable[[Places, JsonObject], None]
_StreamEdit = Callable[[Places, Events], Events]


def name_of(function: Callable[..., object]) -> str:
    """A variant is named for its function."""
    return function.__name__.replace("_", "-")


def toward_upstream(cases: str, *, peers: str = "*", modes: str = "json") -> Callable[[_DraftEdit], Rewrite]:
    """Edits the request that the gateway sends. It may return an edit of the upstream's response."""
    return lambda edit: Rewrite(name_of(edit), End.UPSTREAM, edit, peers, cases, modes)


def from_client(cases: str, *, peers: str = "*", modes: str = "*") -> Callable[[_DraftEdit], Rewrite]:
    """Reads or edits the client's request. It may return an edit of the response that the client gets."""
    return lambda edit: Rewrite(name_of(edit), End.CLIENT, edit, peers, cases, modes)


def of_response(cases: str, *, peers: str = "*", modes: str = "*") -> Callable[[_PayloadEdit], Rewrite]:
    """Edits each body and each event that the client gets."""

    def rewrite(edit: _PayloadEdit) -> Rewrite:
        def choose(draft: Draft) -> ResponseEdit:
            return each_payload(partial(edit, draft.places))

        return Rewrite(name_of(edit), End.CLIENT, choose, peers, cases, modes)

    return rewrite


def of_stream(cases: str) -> Callable[[_StreamEdit], Rewrite]:
    """Passes the events that the client gets through a generator."""

    def rewrite(edit: _StreamEdit) -> Rewrite:
        def choose(draft: Draft) -> ResponseEdit:
            return ResponseEdit(events=partial(edit, draft.places))

        return Rewrite(name_of(edit), End.CLIENT, choose, "*", cases, "stream")

    return rewrite


def each_payload(edit: Callable[[JsonObject], None]) -> ResponseEdit:
    """The same edit of a body, and of each event of a stream."""

    async def each_event(events: Events) -> Events:
        async for event in events:
            if type(event) is dict:
                edit(event)
            yield event

    return ResponseEdit(body=edit, events=each_event)


def all_at_once(*rewrites: Rewrite) -> tuple[Rewrite, ...]:
    """Several rewrites in turn, as a real gateway makes them. Undoing one must not get in the way of another."""
    combined = []
    for end in End:
        edit = partial(_in_turn, [rewrite for rewrite in rewrites if rewrite.end == end])
        combined.append(Rewrite("many-rewrites-at-once", end, edit, "*", "*", "*"))
    return tuple(combined)


def _in_turn(rewrites: Sequence[Rewrite], draft: Draft) -> ResponseEdit | None:
    edits = [edit for rewrite in rewrites if (edit := rewrite.edit(draft)) is not None]

    def edit_body(body: JsonObject) -> None:
        for edit in edits:
            if edit.body is not None:
                edit.body(body)

    def edit_events(events: Events) -> Events:
        for edit in edits:
            if edit.events is not None:
                events = edit.events(events)
        return events

    return ResponseEdit(body=edit_body, events=edit_events) if edits else None
