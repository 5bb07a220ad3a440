"""A program that was written against a release keeps working."""

import json
from pathlib import Path

import pytest

from tests.compatibility.surface import surface

RELEASED = json.loads((Path(__file__).parent / "release-1/surface.json").read_text())


@pytest.fixture(scope="module")
def today():
    return surface()


def still_callable(then, now):
    """Each argument keeps its name, its place and its default, and a new one has a default."""
    by_place = [[name.rstrip("=") for name in names if not name.startswith("*")] for names in (then, now)]
    old, new = ({name.strip("*="): name.endswith("=") for name in names} for names in (then, now))
    required = {name for name, has_default in new.items() if not has_default}
    return (
        by_place[1][: len(by_place[0])] == by_place[0]
        and old.keys() <= new.keys()
        and all(old.get(name) is False for name in required)
    )


@pytest.mark.parametrize(
    ("now", "holds"),
    [(["a", "b=", "*c=", "*d="], True), (["b=", "a", "*c="], False), (["a", "b", "*c="], False), (["a", "b="], False)],
)
def test_a_changed_signature_is_noticed(now, holds):
    assert still_callable(["a", "b=", "*c="], now) == holds


def test_every_name_keeps_its_members_and_its_arguments(today):
    assert RELEASED["names"].keys() - today["names"].keys() == set()
    for name, then in RELEASED["names"].items():
        now = today["names"][name]
        assert set(then.get("members", ())) <= set(now.get("members", ())), name
        assert still_callable(then.get("arguments", []), now.get("arguments", [])), name


def test_every_command_keeps_its_flags(today):
    for command, flags in RELEASED["commands"].items():
        assert set(flags) <= set(today["commands"][command]), command


@pytest.mark.parametrize("kind", ["pytest options", "routes", "outcomes", "rules"])
def test_no_id_is_withdrawn(today, kind):
    assert set(RELEASED[kind]) - set(today[kind]) == set()


def test_what_the_first_example_of_a_library_imported_still_works():
    from nyro_conformance.routes import MODELS
    from nyro_conformance.transcript import read_events

    assert MODELS["anthropic"].startswith("claude")
    assert [event.payload for event in read_events(b"data: {}\n\ndata: [DONE]\n\n")] == [{}, None]
