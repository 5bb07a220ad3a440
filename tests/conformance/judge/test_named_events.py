"""A finding names the event that took place, not a neighbouring one that has the same symptom."""

import pytest

from tests.conformance.judge.test_meaning import GONE
from tests.conformance.judge.test_quotes import findings_on, only_finding


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"output_config": GONE}, "The effort was dropped, so how much to think is left to the model."),
        ({"output_config/effort": "low"}, "The effort was changed."),
    ],
)
def test_a_dropped_effort_is_not_called_changed(edits, message):
    assert only_finding("reasoning/adaptive", "aa", edits).message == message


def test_a_reference_whose_definition_was_dropped_is_named():
    findings = findings_on("schemas/recursive", "cc", {"tools/0/function/parameters/$defs": GONE})
    (finding,) = (one for one in findings if one.rule == "request.tool.schema-changed")
    assert finding.message.endswith("the reference '#/$defs/node' now leads to no definition.")
    assert finding.received_at == "/tools/0/function/parameters/properties/root"
