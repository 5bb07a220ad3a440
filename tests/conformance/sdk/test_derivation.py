import gzip
import json
import os
from itertools import product
from pathlib import Path

import botocore
import jsonschema
import pytest

from nyro_conformance.exceptions import SetupError
from nyro_conformance.protocols.facts.sdk import LayoutChanged
from nyro_conformance.protocols.gemini import sdk_body
from nyro_conformance.schemas.store import document, has_document, snapshots
from nyro_conformance.sdk.corrections import corrections, fingerprint
from nyro_conformance.sdk.derivation import derive
from nyro_conformance.sdk.npm import Installation
from nyro_conformance.sdk.pypi import Wheels
from nyro_conformance.sdk.snapshot import Snapshot, committed, derived
from nyro_conformance.sdk.sources import packages, sources
from nyro_conformance.sdk.tidying import allow_null, tidy
from tests.conformance.judge.valid_wire import REQUESTS

each_snapshot = pytest.mark.parametrize("name", snapshots())
STRING = {"type": "string"}
CONVERTERS = """
function generateContentConfigToMldev$1(fromObject, parentObject) {
    const fromSeed = getValueByPath(fromObject, ['seed']);
    setValueByPath(toObject, ['batchSeed'], fromSeed);
}
function generateContentConfigToMldev(fromObject, parentObject) {
    if (getValueByPath(fromObject, ['selection']) !== undefined) {
        throw new Error('Not here.');
    }
    const fromTier = getValueByPath(fromObject, [
        'tier',
    ]);
    setValueByPath(parentObject, ['tier'], fromTier);
}
function generateContentConfigToVertex(fromObject, parentObject) {
    const fromSelection = getValueByPath(fromObject, ['selection']);
    setValueByPath(toObject, ['modelConfig'], fromSelection);
}
"""


def test_tidying_keeps_only_what_is_on_the_wire():
    members = {
        "model": {"anyOf": [STRING, {"$ref": "#/definitions/BetaModel"}], "description": "Which one."},
        "effort": {"$ref": "#/definitions/BetaEffort"},
        "mode": {"anyOf": [{"type": "string", "const": "on"}, {"type": "string", "const": "off"}], "deprecated": "No."},
        "betas": {"type": "string", "description": "Header param: which betas."},
    }
    raw = {
        "BetaRequest": {"type": "object", "properties": members, "required": list(members)},
        "BetaModel": {"type": "string", "enum": ["a", "b"]},
        "BetaEffort": {"type": ["string", "null"], "enum": ["low", None]},
    }
    assert tidy(raw, "Beta")["Request"] == {
        "type": "object",
        "properties": {
            "model": STRING,
            "effort": {"$ref": "#/$defs/Effort"},
            "mode": {"enum": ["on", "off"], "deprecated": True},
        },
        "required": ["model", "mode"],
    }


def test_only_an_optional_member_may_be_null():
    members = {"needed": STRING, "text": STRING, "word": {"enum": ["a"]}, "other": {"$ref": "#/$defs/Text"}}
    definitions = json.loads(json.dumps({"Body": {"properties": members, "required": ["needed"]}, "Text": STRING}))
    allow_null(definitions)
    validator = jsonschema.Draft202012Validator({"$defs": definitions, "$ref": "#/$defs/Body"})
    assert [list(error.path) for error in validator.iter_errors(dict.fromkeys(members))] == [["needed"]]


def test_geminis_body_has_what_the_converters_write_where_they_write_it():
    definitions = {
        "GenerateContentConfig": {"properties": dict.fromkeys(("seed", "selection", "tier", "abort"), STRING)}
    }
    root = sdk_body.rebuild(definitions, lambda _: CONVERTERS.encode())
    assert list(definitions[root]["properties"]) == ["contents", "generationConfig", "tier"]
    assert list(definitions["GenerationConfig"]["properties"]) == ["modelConfig"]


class Renamed(Installation):
    def declarations(self, package, file, types):
        return {name: {"type": "object"} for name in types}


@pytest.mark.parametrize(
    ("kind", "complaint"), [(Installation, "it has no resources/chat/"), (Renamed, "the corrections need a type ")]
)
def test_an_sdk_with_another_layout_is_refused_with_what_it_lacks(kind, complaint, tmp_path):
    package = tmp_path / "node_modules" / "openai"
    package.mkdir(parents=True)
    (package / "package.json").write_text('{"version": "99.0.0"}')
    (package / "LICENSE").write_text("Apache")
    with pytest.raises(SetupError, match=f"the layout of openai .*: {complaint}"):
        derive(kind(tmp_path), ["openai"], committed().files)


def test_an_sdk_whose_converters_cannot_be_read_is_refused(tmp_path):
    package = tmp_path / "node_modules" / "@google/genai"
    (package / "dist").mkdir(parents=True)
    (package / "package.json").write_text('{"version": "99.0.0"}')
    (package / "LICENSE").write_text("Apache")
    (package / "dist/index.mjs").write_text(CONVERTERS.replace("ConfigTo", "OptionsTo"))
    with pytest.raises(SetupError, match=r"the layout of @google/genai .*: dist/index\.mjs has no "):
        derive(Renamed(tmp_path), ["@google/genai"], committed().files)


def test_every_correction_is_for_types_that_some_snapshot_has():
    for source in sources().values():
        for correction, declared in product(corrections(source), source.declarations):
            schema_name = declared.schema_name
            having = [snapshot for snapshot in snapshots() if has_document(snapshot, schema_name)]
            known = {name for snapshot in having for name in document(snapshot, schema_name).definitions}
            assert correction.edited <= known, correction.reason


@each_snapshot
def test_a_snapshot_credits_its_sdks_and_has_todays_corrections(name):
    snapshot = committed(name)
    sdks = json.loads(snapshot.files["snapshot.json"])["sdks"]
    # An older one lacks the SDK of a protocol that came after it.
    assert list(sdks) == (packages() if name == snapshots()[-1] else packages()[: len(sdks)])
    assert all(b"Copyright" in snapshot.files[sdk["notice"]] for sdk in sdks.values())
    again = "nox -s bump -- " + " ".join(f"{package}@{version}" for package, version in snapshot.versions.items())
    assert [sdk["corrections"] for sdk in sdks.values()] == list(map(fingerprint, sdks)), f"run `{again}`"


@each_snapshot
@pytest.mark.skipif(not os.environ.get("NYRO_TEST_NPM"), reason="needs Node and npm: set NYRO_TEST_NPM=1")
def test_the_same_versions_give_the_committed_bytes(name):
    snapshot = committed(name)
    assert derived(snapshot.versions, snapshot).files == snapshot.files


def test_the_installed_botocore_gives_a_schema_that_takes_a_valid_request():
    made = Snapshot(None, derive(Wheels(Path(botocore.__file__).parents[1]), ["botocore"], committed().files))
    schema = json.loads(made.files["bedrock.json"]) | {"$ref": "#/$defs/request"}
    validator = jsonschema.Draft202012Validator(schema)
    assert made.versions["botocore"] == botocore.__version__
    assert validator.is_valid(REQUESTS["bedrock"])
    assert not validator.is_valid(REQUESTS["anthropic"])


@pytest.mark.parametrize("content", [b"{}", gzip.compress(b"{}")], ids=["not gzip", "no shapes"])
def test_a_service_model_of_another_layout_is_named(content):
    [declared] = sources()["bedrock"].declarations
    with pytest.raises(LayoutChanged, match="its service model cannot be read"):
        declared.read_definitions(content)
