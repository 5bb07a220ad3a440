"""A difference between two schemas, told as the wire spells it."""

from collections.abc import Iterator
from typing import NamedTuple

from nyro_conformance.judge.request.schema_meaning import NULLABLE_KEPT, Difference, SchemaComparison
from nyro_conformance.judge.request.schema_spelling import last_keyword
from nyro_conformance.judge.request.wire_places import WirePlaces, holder_of
from nyro_conformance.rules import ABSENT, Rule, Violation


class SchemaPlace(NamedTuple):
    places: WirePlaces
    root: str | None

    def follow(self, pointer: str) -> tuple[str | None, bool]:
        """As much of a pointer into the schema as the wire has, and whether that is all of it."""
        return (None, False) if self.root is None else self.places.within_schema(self.root, pointer)

    def name(self, pointer: str | None) -> str:
        return (pointer or "").removeprefix(self.root or "") or "the top level"


class SchemaFindings(NamedTuple):
    subject: str
    """Such as "the output schema"."""
    sent: SchemaPlace
    received: SchemaPlace

    def changed(self, rule: Rule, difference: Difference) -> Violation:
        sent_at, is_in_sent = self.sent.follow(difference.pointer)
        received_at, is_in_received = self.received.follow(difference.pointer)
        if difference.is_dangling:
            reference = difference.received["$ref"]
            message = f"In {self.subject}, the reference {reference!r} now leads to no definition."
            return rule(message, sent_at=self.sent.root, received_at=received_at).at_member("$ref")
        if is_in_sent:
            is_dropped = difference.received is ABSENT and not is_in_received
            what = f"{self.sent.name(sent_at)} was {'dropped' if is_dropped else 'changed'}"
        elif is_in_received and difference.sent is ABSENT:
            what = f"{self.received.name(received_at)} was added"
        elif difference.received is ABSENT and holder_of(difference.pointer) == "/properties":
            # Only the alternatives of a union at the root have it.
            what = f"the property {difference.pointer.rpartition('/')[2]!r} of an alternative was dropped"
            sent_at = self.sent.root
        else:
            # The comparison has a keyword that the client spelt otherwise, such as `enum` for `const`.
            what = f"{self.sent.name(sent_at)} now allows other values"
            received_at = holder_of(received_at) if is_in_received else received_at
        changed = rule(f"In {self.subject}, {what}.", sent_at=sent_at, received_at=received_at)
        keyword = last_keyword(difference.pointer)
        return changed.at_member(keyword) if keyword else changed

    def reordered(self, rule: Rule, difference: Difference) -> Violation:
        before, after = ", ".join(difference.sent), ", ".join(difference.received)
        return rule(
            f"In {self.subject}, the order of properties was {before}, and is now {after}.",
            sent_at=self.sent.follow(difference.pointer)[0],
            received_at=self.received.follow(difference.pointer)[0],
        )

    def of_nullable(self, comparison: SchemaComparison) -> Iterator[Violation]:
        if comparison.nullable:
            node = comparison.nullable.pointer.removesuffix("/nullable")
            yield NULLABLE_KEPT(
                f"In {self.subject}, only `nullable` allows null, and JSON Schema has no such keyword.",
                sent_at=self.sent.follow(node)[0],
                received_at=self.received.follow(comparison.nullable.pointer)[0],
            )
