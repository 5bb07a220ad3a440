"""Bedrock's grammar. Its frames are binary, so the tests of server-sent events leave it out."""

import pytest

from nyro_conformance.framing import EVENT_STREAM
from nyro_conformance.framing.event_stream import write_frame
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.validity.defects import stream_defects
from nyro_conformance.judge.validity.streams import ending
from nyro_ir.protocol import BEDROCK
from tests.conformance.judge.valid_wire import ERRORS, GONE, STREAMS, as_stream, changed

WHOLE = STREAMS[BEDROCK]
TEXT, INPUT = "/1/contentBlockDelta", "/4/contentBlockDelta/delta/toolUse/input"
FAULTS = [
    ("required-member", (f"{TEXT}/contentBlockIndex", GONE)),
    ("required-member", (INPUT, {})),
    ("order", ("/0", GONE)),
    ("order", ("/+7", WHOLE[6])),
    ("early-metadata", ("/7", GONE), ("/+6", WHOLE[7])),
    ("metadata-missing", ("/7", GONE)),
    ("block-index", ("/3", GONE)),
    ("block-index", ("/3/contentBlockStart/contentBlockIndex", 0)),
    ("block-unclosed", ("/5", GONE)),
    ("delta-type", ("/4/contentBlockDelta/delta", {"text": "Hm."})),
    ("tool-input", (INPUT, "{}{}")),
]
HARMLESS = {
    "nothing": [],
    "padding": [(f"{TEXT}/p", "abcd")],
    "a skipped index": [(f"/{n}/{next(iter(WHOLE[n]))}/contentBlockIndex", 2) for n in (3, 4, 5)],
    "an empty text that has only its stop": [("/1", GONE)],
    "a call with no input": [("/4", GONE)],
    "input cut by the limit": [(INPUT, "{"), ("/6/messageStop/stopReason", "max_tokens")],
    "an event of a new type": [("/+1", {"aura": {}})],
}


def read(payloads):
    return EVENT_STREAM.read(as_stream(BEDROCK, payloads))


@pytest.mark.parametrize("row", FAULTS, ids=lambda row: row[0])
def test_one_fault_gives_one_finding_that_quotes_its_event(row):
    rule, *edits = row
    events = read(changed(WHOLE, *edits))
    [found] = stream_defects(BEDROCK, events)
    assert found.rule.id == f"stream.bedrock.{rule}"
    assert found.message.split(" On the wire: ")[1] in events[int(found.received_at.split("/")[1])].data.decode()


def test_every_rule_has_an_example():
    rules = {rule.removeprefix("stream.bedrock.") for rule in rules_by_id() if rule.startswith("stream.bedrock.")}
    assert rules == {row[0] for row in FAULTS}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_real_servers_send_finishes_and_is_no_must(name):
    events = read(changed(WHOLE, *HARMLESS[name]))
    assert [found for found in stream_defects(BEDROCK, events) if found.rule.level == "must"] == []
    assert ending(BEDROCK, events) == (True, False)


def test_a_stream_cut_at_any_byte_before_its_stop_is_unfinished_and_breaks_no_other_rule():
    data = as_stream(BEDROCK, WHOLE[:-1])
    for size in range(0, len(data), 7):
        events = EVENT_STREAM.read(data[:size])
        assert (ending(BEDROCK, events), stream_defects(BEDROCK, events)) == ((False, False), [])


def test_an_exception_is_a_failure_only_in_a_frame_at_which_the_sdk_raises():
    raised = read([WHOLE[0], {"throttlingException": ERRORS[BEDROCK]}])
    assert (ending(BEDROCK, raised), stream_defects(BEDROCK, raised)) == ((False, True), [])
    as_data = write_frame({":event-type": "throttlingException", ":message-type": "event"}, b'{"message":"No."}')
    assert ending(BEDROCK, EVENT_STREAM.read(as_data)) == (False, False)
