"""The validity rules that hold for every protocol. A protocol's spec lists the others."""

from nyro_conformance.judge.validity import envelopes, hosts, schemas, side_calls, streams, words
from nyro_conformance.protocols.shared import stream_forms, strict_members

RULE_SETS = (
    envelopes.RULES,
    hosts.RULES,
    schemas.RULES,
    side_calls.RULES,
    streams.RULES,
    stream_forms.RULES,
    strict_members.RULES,
    words.RULES,
)
