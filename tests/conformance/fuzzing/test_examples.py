import re
from functools import cache
from hashlib import sha256

import pytest

from nyro_conformance.fuzzing.examples import Example, as_case, example
from nyro_conformance.pointers import nodes
from nyro_conformance.routes import all_routes
from nyro_ir import Text, ToolResult, ToolUse
from nyro_ir.jsonio import dumps
from tests.golden_corpus import golden_cases

TEXTS = {
    "astral": "[\U00010000-\U0010ffff]",
    "combining": "[\u0300-\u036f]",
    "line separator": "\u2028",
    "nul": "\0",
    "quote": '"',
    "backslash": r"\\",
    "carriage return": "\r",
    "leading whitespace": r"\A\s",
    "trailing whitespace": r"\s\Z",
    "json": r'\A\{".*\}\Z',
    "event": r"\Adata: ",
    "done": r"\A\[DONE\]\Z",
}
VALUES = {
    "false": lambda value: value is False,
    "zero": lambda value: type(value) is int and value == 0,
    "null": lambda value: value is None,
    "empty list": lambda value: value == [],
    "empty object": lambda value: value == {},
    "fraction": lambda value: type(value) is float and not value.is_integer(),
    "big integer": lambda value: type(value) is int and abs(value) > 2**53,
    "type key": lambda value: type(value) is dict and "type" in value,
    "prototype key": lambda value: type(value) is dict and "__proto__" in value,
}


@cache
def places(seed):
    """The values in each place of 300 examples, each with its pointer."""
    found = {}
    for number in range(300):
        case = as_case(example(seed, all_routes()[0], number), all_routes()[:1], ())
        request, answer = case.request, case.answer
        later = [(message.role, block) for message in request.messages[1:] for block in message.content]
        for place, value in {
            "instructions": [block.text for block in request.system],
            "user": [block.text for role, block in later if role == "user"],
            "assistant": [block.text for role, block in later if role == "assistant" and type(block) is Text],
            "results": [block.content[0].text for _, block in later if type(block) is ToolResult],
            "descriptions": [tool.description for tool in request.tools],
            "stops": request.generation.stop,
            "answer": [block.text for block in answer.content if type(block) is Text],
            "schemas": [tool.parameters["properties"] for tool in request.tools],
            "old arguments": [block.input for _, block in later if type(block) is ToolUse],
            "new arguments": [block.input for block in answer.content if type(block) is ToolUse],
        }.items():
            found.setdefault(place, []).extend(nodes(value))
    return found


@pytest.mark.parametrize("seed", [0, 1])
def test_300_examples_put_each_awkward_text_in_each_place(seed):
    for place, found in places(seed).items():
        texts = {value for _, value in found if type(value) is str}
        assert [name for name, pattern in TEXTS.items() if not any(map(re.compile(pattern).search, texts))] == [], place
        assert place == "stops" or max(map(len, texts)) > 65_536, place


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("place", ["schemas", "old arguments", "new arguments"])
def test_300_examples_put_each_awkward_value_in_each_place(seed, place):
    inner = [(pointer, value) for pointer, value in places(seed)[place] if pointer.count("/") > 1]
    assert [name for name, is_one in VALUES.items() if not any(is_one(value) for _, value in inner)] == []
    assert max(pointer.count("/") for pointer, _ in inner) > 32


def test_an_example_depends_on_its_seed_route_and_number_alone():
    assert example(3, all_routes()[1], 7) == example(3, all_routes()[1], 7)
    others = [example(4, all_routes()[1], 7), example(3, all_routes()[2], 7), example(3, all_routes()[1], 9)]
    assert example(3, all_routes()[1], 7) not in others


def test_a_framing_is_tolerated_as_the_corpus_tolerates_it():
    cases = [
        golden.case for golden in golden_cases() if golden.id.startswith("framing/") and golden.case.script.framing
    ]
    assert {case.tolerance for case in cases} == {True, False}
    for case in cases:
        made = as_case(Example(framing=list(case.script.framing)), all_routes(), case.modes)
        assert made.tolerance == case.tolerance, case.script.framing


def test_a_seed_gives_the_examples_that_it_gave_in_the_first_release():
    """A replay line names only the seed, so a change to the order of the rolls would make old ones show nothing."""
    route = all_routes()[0]
    digest = sha256(b"".join(dumps(example(0, route, number)) for number in range(60))).hexdigest()
    assert digest[:16] == "aaac1ecd59ba554a"
