"""After a bump these fail until no `none` of the carry table has a place in the SDK's types."""

import json
from dataclasses import replace

import pytest

from nyro_conformance.protocols.shared.carry import carry_table
from nyro_conformance.sdk.contradictions import contradictions, places_for
from nyro_conformance.sdk.drift import drift
from nyro_conformance.sdk.presentation import as_markdown, as_text
from nyro_conformance.sdk.snapshot import committed
from nyro_ir import Protocol

FEATURES, PLACES = carry_table()["features"], carry_table()["places"]


@pytest.fixture(scope="module")
def documents():
    newest = committed()
    return {protocol: newest.document(protocol) for protocol in Protocol}


def with_member(protocol, owner, key, schema):
    newest = committed()
    document = json.loads(newest.files[f"{protocol}.json"])
    document["$defs"][owner]["properties"][key] = schema
    return replace(newest, name=None, files={**newest.files, f"{protocol}.json": json.dumps(document)})


def test_the_newest_snapshot_contradicts_no_entry():
    assert list(contradictions(committed())) == []


def test_every_feature_with_a_none_says_what_a_place_would_look_like():
    assert PLACES.keys() == {feature for feature, row in FEATURES.items() if "none" in row.values()}


def test_each_pattern_finds_the_places_that_the_table_knows_of(documents):
    unfound = [
        (feature, protocol)
        for feature, place in PLACES.items()
        for protocol in Protocol
        # The SDKs leave the codes of errors open, so their types show none.
        if FEATURES[feature][protocol] in ("must", "should") and place["kind"] != "error"
        if not places_for(feature, documents[protocol])
    ]
    assert unfound == []


def test_a_new_word_of_an_enum_can_be_a_place():
    later = with_member("anthropic", "APIErrorObject", "type", {"enum": ["api_error", "content_filter_error"]})
    assert [found.feature for found in contradictions(later)] == ["error.content_filtered"]


def test_drift_names_a_new_field_that_contradicts_the_table():
    report = drift(committed(), with_member("anthropic", "MessageCreateParamsBase", "seed", {"type": "integer"}), [])
    assert "setting.seed is none for anthropic, whose SDK has MessageCreateParamsBase.seed." in as_text(report)
    assert "- `setting.seed` is `none` for anthropic" in as_markdown(report)
