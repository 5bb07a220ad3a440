"""Shared code asks a protocol's spec or codec for a named fact. It never asks which protocol it has."""

import ast
from pathlib import Path

import pytest

from nyro_ir import Protocol

ROOT = Path(__file__).parents[1]
SOURCES = ("nyro_ir", "conformance", "generators", "benchmarks")
FOLDERS = {protocol.name.lower() for protocol in Protocol}
CONSTANTS = {"CHAT", "RESPONSES", "OPENAI", *(protocol.name for protocol in Protocol)}
EXTS = {"AnthropicExt", "BedrockExt", "GoogleExt", "OpenAIChatExt", "OpenAIResponsesExt"}
ALLOWED = {
    "nyro_ir/protocol.py": "the names",
    "nyro_ir/codecs/__init__.py": "the registry of codecs",
    "nyro_ir/ext.py": "the union of the Exts",
    "conformance/nyro_conformance/protocols/registry.py": "the registry of specs",
    "conformance/nyro_conformance/routes.py": "what format 1 means where it names no protocols",
    "conformance/nyro_conformance/agents/programs.py": "the protocol that each agent speaks",
    "benchmarks/converters.py": "the peers' names for them",
}


def mentions(source):
    """The lines that name a protocol, by its constant, its string, its Ext or its folder."""
    lines = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in CONSTANTS | EXTS:
                lines.add(node.lineno)
            case ast.Constant(value=str(text)) if text in tuple(Protocol):
                lines.add(node.lineno)
            case ast.ImportFrom(module=str(module)) if FOLDERS & {
                *module.split("."),
                *(one.name for one in node.names),
            }:
                lines.add(node.lineno)
    return sorted(lines)


def test_only_the_registries_name_a_protocol():
    found = {}
    for path in (path for source in SOURCES for path in (ROOT / source).rglob("*.py")):
        name = path.relative_to(ROOT)
        if FOLDERS.isdisjoint(name.parts) and (lines := mentions(path.read_text())):
            found[name.as_posix()] = lines
    unlisted = [f"{name}: {lines}" for name, lines in sorted(found.items()) if name not in ALLOWED]
    assert not unlisted, "\n".join(unlisted)
    assert found.keys() == ALLOWED.keys()


@pytest.mark.parametrize(
    "source",
    [
        "leg.target == GEMINI",
        "{Protocol.OPENAI_CHAT: 4}",
        'name == "anthropic"',
        "isinstance(ext, GoogleExt)",
        "from nyro_conformance.protocols import gemini",
    ],
)
def test_each_way_to_name_a_protocol_is_seen(source):
    assert mentions(source) == [1]
