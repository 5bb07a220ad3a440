from contextlib import suppress

import pytest

from nyro_conformance.fuzzing.examples import Example, example
from nyro_conformance.fuzzing.shrinking import Shrinker
from nyro_conformance.routes import all_routes
from nyro_conformance.sampling.sketch import Call, Sketch


def shrunk(start, holds):
    """The smallest example, and how many were tried."""
    steps, best, trials = Shrinker(start, Example).steps(), start, 0
    with suppress(StopIteration):
        candidate = next(steps)
        while True:
            trials += 1
            best = candidate if holds(candidate.sketch) else best
            candidate = steps.send(holds(candidate.sketch))
    return best.sketch, trials


def depth(value):
    inner = value.values() if type(value) is dict else value if type(value) is list else None
    return 0 if inner is None else 1 + max(map(depth, inner), default=0)


@pytest.fixture
def busy():
    return example(0, all_routes()[0], 0)


def test_one_character_is_found_in_a_long_text_of_a_busy_example(busy):
    busy.sketch.texts = ["first", "word " * 5000 + "\0" + "word " * 3000]
    sketch, trials = shrunk(busy, lambda sketch: "\0" in "".join(sketch.texts))
    assert sketch == Sketch(texts=["\0"])
    assert trials < 100


def test_a_text_that_matters_for_its_length_ends_at_that_length(busy):
    busy.sketch.instructions = ["many words " * 6000]
    sketch, trials = shrunk(busy, lambda sketch: any(len(text) > 10_000 for text in sketch.instructions))
    assert sketch == Sketch(instructions=["a" * 10_001])
    assert trials < 250


def test_nesting_is_undone_as_far_as_it_can_be():
    value = None
    for level in range(60):
        value = {"in": value, "beside": level}
    start = Example(Sketch(calls=[Call(arguments=value)]))
    sketch, _ = shrunk(start, lambda sketch: any(depth(call.arguments) > 5 for call in sketch.calls))
    assert depth(sketch.calls[0].arguments) == 6


def test_a_text_never_becomes_blank_since_an_api_would_refuse_it():
    sketch, _ = shrunk(Example(Sketch(question=["Hello,\r there"])), lambda sketch: "\r" in "".join(sketch.question))
    assert sketch.question[0] in ("a\r", "\ra")
