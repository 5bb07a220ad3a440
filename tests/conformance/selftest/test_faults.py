"""A fault is a few lines of TOML, and a mistake in them is named."""

import pytest

from nyro_conformance.corpus.selection import expand
from nyro_conformance.exceptions import SetupError
from nyro_conformance.selftest.names import refuse_unknown_names
from nyro_conformance.selftest.trials import checks_for
from nyro_conformance.selftest.variants import gateway_of
from nyro_conformance.selftest.variants.scripted import read_faults
from tests.golden_corpus import golden_cases

FAULT = """
[text-dropped]
rule = "response.text.lost"
on = "text/hello anthropic:openai-* json"
response = [["remove", "/body/content/0"]]
"""


@pytest.fixture(scope="module")
def checks():
    return expand(golden_cases())


def read(tmp_path, text):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    return read_faults(path)


def test_a_fault_is_run_on_the_checks_that_it_names(tmp_path, checks):
    (fault,) = read(tmp_path, FAULT)
    refuse_unknown_names([fault], checks)
    assert [(check.golden.id, str(check.route), check.mode) for check in checks_for(fault, checks, 23)] == [
        ("text/hello", "anthropic:openai-chat", "json"),
        ("text/hello", "anthropic:openai-responses", "json"),
    ]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("response =", "answer =", r"mine.toml: \[text-dropped\]: there is no key 'answer'; use one of rule, on"),
        ("rule =", "kind =", "missing required field `rule`"),
        ("response =", "# response =", "it edits no message"),
        ('[["remove", "/body/content/0"]]', '["remove", "/body/content/0"]', r"Expected `array`.*response\[0\]"),
        ('"remove"', '"delete"', "does not start with one of remove, null"),
        ('"remove"', '"set"', "must have 3 items"),
        ("/body/content", "/content", "'/content/0' does not start with one of /status, /headers, /body, /events"),
        (" json", "", "`on` is 'CASES ROUTES MODES'"),
        ("[text-dropped]", "", "mine.toml: not a TOML file with one table for each fault"),
        ("[text-dropped]", "[text-dropped", "mine.toml: not a TOML file"),
        (
            "text.lost",
            "txt.lost",
            "text-dropped: no rule matches 'response.txt.lost'; did you mean 'response.text.lost'",
        ),
        ("text/hello", "tools/*,text/helo", "no case matches 'text/helo'; did you mean 'text/hello'"),
        ("openai-*", "openai", "no route matches 'anthropic:openai'"),
        (" json", " streaming", "no mode matches 'streaming'; did you mean 'stream'"),
    ],
)
def test_a_mistake_in_a_fault_is_named(tmp_path, checks, right, wrong, message):
    with pytest.raises(SetupError, match=message):
        refuse_unknown_names(read(tmp_path, FAULT.replace(right, wrong)), checks)


def test_an_unknown_variant_is_not_served():
    with pytest.raises(SetupError, match="there is no variant 'nothing'"):
        gateway_of("nothing")
