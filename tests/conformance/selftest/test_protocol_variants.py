"""A protocol brings its faults and its rewrites from its own folder, and may bring none."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

from nyro_conformance import protocols
from nyro_conformance.exceptions import SetupError
from nyro_conformance.protocols import registry
from nyro_conformance.protocols.facts.variants import Rewrite, Variants
from nyro_conformance.protocols.gemini.variants.spelling import in_camel_case
from nyro_conformance.protocols.shared.variants.kinds import toward_upstream
from nyro_conformance.selftest.variants import variants
from nyro_conformance.selftest.variants.variant import Scope, is_in
from nyro_ir.protocol import ANTHROPIC

NONE = Variants(faults=None, event_name_key=None, places=None, rewrites=())


@pytest.fixture
def with_variants(monkeypatch):
    def give(part):
        monkeypatch.setitem(registry._SPECS, ANTHROPIC, replace(registry.spec_of(ANTHROPIC), variants=part))
        return variants()

    return give


def test_every_rewrite_that_is_written_is_listed():
    listed = {rewrite for spec in registry.specs() for rewrite in spec.variants.rewrites}
    root = Path(protocols.__file__).parent
    written = set()
    for path in root.glob("*/variants/[a-z]*.py"):
        module = import_module(".".join((protocols.__name__, *path.relative_to(root).with_suffix("").parts)))
        written |= {value for value in vars(module).values() if isinstance(value, Rewrite)}
    assert written
    assert [rewrite.name for rewrite in written - listed] == []


def test_no_protocol_lists_two_rewrites_of_one_name_for_one_end():
    for spec in registry.specs():
        names = [(rewrite.name, rewrite.end) for rewrite in spec.variants.rewrites]
        assert len(set(names)) == len(names), spec.protocol


def test_a_protocol_with_no_variants_is_left_out_of_the_others(with_variants):
    found = with_variants(NONE)
    assert "anthropic-token-limit-missing" not in found
    assert "pings-between-all-events" not in found
    scopes = found["token-limit-added"].on
    assert is_in(scopes, "text/hello", "gemini:openai-chat", "json")
    assert not is_in(scopes, "text/hello", "anthropic:openai-chat", "json")
    assert not is_in(scopes, "text/hello", "openai-chat:anthropic", "json")


def test_a_protocol_brings_a_fault_and_a_rewrite_of_its_own(with_variants, tmp_path):
    @toward_upstream("text/*", peers="gemini")
    def tier_spelt_out(draft):
        draft.body["service_tier"] = "auto"

    fault = '[no-model]\nrule = "a.rule"\non = "text/hello *:anthropic json"\nrequest = [["remove", "/body/model"]]'
    (tmp_path / "api.toml").write_text(fault)
    places = registry.spec_of(ANTHROPIC).variants.places
    found = with_variants(replace(NONE, faults=tmp_path, places=places, rewrites=(tier_spelt_out,)))
    assert found["no-model"].rule == "a.rule"
    assert found["tier-spelt-out"].on == (Scope("text/*", "gemini:anthropic", "json"),)


def test_a_name_that_is_taken_is_refused(with_variants, tmp_path):
    (tmp_path / "api.toml").write_text('[relay]\nrule = "a.rule"\non = "* * *"\nrequest = [["remove", "/body/model"]]')
    with pytest.raises(SetupError, match="two variants are named 'relay'"):
        with_variants(replace(NONE, faults=tmp_path))


def test_rewrites_without_places_are_refused():
    with pytest.raises(TypeError, match="needs `places`"):
        replace(registry.spec_of(ANTHROPIC).variants, places=None)


def test_respelling_gemini_keys_leaves_the_users_own_keys_alone():
    call = {"function_call": {"args": {"file_path": {"is_new": True}}}}
    schema = {"properties": {"max_items": {"max_items": 2}}}
    assert in_camel_case([call, schema]) == [
        {"functionCall": {"args": {"file_path": {"is_new": True}}}},
        {"properties": {"max_items": {"maxItems": 2}}},
    ]
