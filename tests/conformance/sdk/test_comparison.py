import pytest

from nyro_conformance.schemas.shapes import KINDS, Document
from nyro_conformance.schemas.store import snapshots
from nyro_conformance.sdk.comparison import differences
from nyro_conformance.sdk.snapshot import committed
from nyro_conformance.sdk.sources import sources

STRING, NUMBER = {"type": "string"}, {"type": "number"}


def record(required=(), **members):
    return {"type": "object", "properties": members, "required": list(required), "additionalProperties": False}


def block(tag, **members):
    return record(["type"], type={"enum": [tag]}, **members)


def blocks(*variants):
    return record(content={"type": "array", "items": {"anyOf": list(variants)}})


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def changes(old, new, **definitions):
    documents = (Document({"$defs": dict.fromkeys(KINDS, STRING) | definitions | {"request": r}}) for r in (old, new))
    return [f"{d.action} {d.what} {d.name} at {d.place} {d.detail}".strip() for d in differences(*documents)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (record(a=STRING), record(b=NUMBER), ["added field b at request number", "removed field a at request string"]),
        (
            record(a=STRING),
            record(a={"anyOf": [STRING, NUMBER]}),
            ["retyped field a at request string → number | string"],
        ),
        (record(a=STRING), record(["a"], a=STRING), ["retyped field a at request string → required string"]),
        (
            record(a=STRING),
            record(a={"type": "array", "items": STRING}),
            ["retyped field a at request string → string[]"],
        ),
        (
            record(a={"enum": ["x", "y"]}),
            record(a={"enum": ["y", "z"]}),
            ["added value z at request.a", "removed value x at request.a"],
        ),
        (record(a={"enum": ["x"]}), record(a=STRING), ["retyped field a at request enum → string"]),
        (blocks(block("x")), blocks(block("x"), block("y", more=STRING)), ["added type y at request.content"]),
        (
            blocks(block("x"), block("y")),
            blocks(block("x"), block("y", more=STRING)),
            ["added field more at request.content[y] string"],
        ),
        (blocks(record(a=STRING)), blocks(block("x", a=STRING)), ["added field type at request.content required enum"]),
    ],
)
def test_each_kind_of_change_is_named_at_its_place(old, new, expected):
    assert changes(old, new) == expected


def test_renaming_reordering_and_nullability_are_no_change():
    old, new = blocks(ref("Old"), block("y")), blocks(block("y"), ref("New"))
    assert changes(old, new, Old=block("x", a=STRING), New=block("x", a={"type": ["string", "null"]})) == []


def test_a_type_that_holds_itself_is_reported_once():
    old, new = record(inner=ref("Old")), record(inner=ref("New"), a=STRING)
    assert changes(ref("Old"), ref("New"), Old=old, New=new) == ["added field a at request string"]


@pytest.mark.parametrize("name", snapshots())
def test_a_snapshot_does_not_differ_from_itself(name):
    snapshot = committed(name)
    parts = [declared.schema_name for source in sources().values() for declared in source.declarations]
    documents = [snapshot.document(part) for part in parts if snapshot.has(part)]
    assert [one for document in documents for one in differences(document, document)] == []
