from dataclasses import replace

from nyro_conformance.protocols import registry
from nyro_conformance.schemas.store import snapshots
from nyro_conformance.sdk.drift import drift
from nyro_conformance.sdk.snapshot import committed
from nyro_conformance.sdk.sources import packages
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES


def test_drift_passes_over_a_protocol_with_no_sdk_and_one_that_the_older_snapshot_lacks(monkeypatch):
    monkeypatch.setitem(registry._SPECS, GEMINI, replace(registry.spec_of(GEMINI), sdk=None))
    old, new = map(committed, snapshots()[:2])
    old = replace(old, files={name: data for name, data in old.files.items() if name != f"{RESPONSES}.json"})
    assert packages() == ["openai", "@anthropic-ai/sdk", "botocore"]
    assert {change.protocol for change in drift(old, new, []).changes} == {CHAT, ANTHROPIC}
