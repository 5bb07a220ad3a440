"""The interfaces that docs/compatibility.md promises, as plain data. Run it under a release to snapshot that one."""

import enum
import inspect
import json
from importlib import import_module

import typer.main

from nyro_conformance import cli, pytest_plugin
from nyro_conformance.pages.rules import all_rules
from nyro_conformance.results import Outcome
from nyro_conformance.routes import all_routes

MODULES = {
    "nyro_ir": None,
    "nyro_ir.opentrans": None,
    "nyro_generators.laws": None,
    "nyro_generators.strategies": None,
    "nyro_generators.properties": ["Subject", "prove"],
    "nyro_generators.wire": ["Request", "Answer"],
    "nyro_conformance.harness.library": ["Library"],
    "nyro_conformance.pytest_plugin": ["nyro_upstream"],
}


def surface():
    commands = typer.main.get_command(cli.app).commands
    return {
        "names": {
            f"{module}.{name}": _shape(getattr(import_module(module), name))
            for module, names in MODULES.items()
            for name in names or _exported(import_module(module))
        },
        "commands": {
            name: sorted(opt for one in command.params for opt in one.opts) for name, command in commands.items()
        },
        "pytest options": _pytest_options(),
        "routes": [str(route) for route in all_routes()],
        "outcomes": [outcome.value for outcome in Outcome],
        "rules": sorted(rule.id for rule in all_rules()),
    }


def _exported(module):
    if hasattr(module, "__all__"):
        return module.__all__
    members = inspect.getmembers(module, inspect.isfunction)
    return [name for name, value in members if value.__module__ == module.__name__ and not name.startswith("_")]


def _shape(value):
    """Arguments are written as in a signature: `name=` has a default, and `*name` can only be given by name."""
    shape = {}
    if inspect.isclass(value):
        if issubclass(value, enum.Enum):
            return {"members": [f"{member.name}={member.value}" for member in value]}
        own = (base for base in value.__mro__ if base.__module__.startswith("nyro_"))
        shape["members"] = sorted({name for base in own for name in vars(base) if not name.startswith("_")})
    if inspect.isfunction(value) or (inspect.isclass(value) and _has_signature(value)):
        shape["arguments"] = [
            ("*" if one.kind is one.KEYWORD_ONLY else "") + one.name + ("" if one.default is one.empty else "=")
            for one in inspect.signature(value).parameters.values()
        ]
    return shape


def _has_signature(kind):
    return not issubclass(kind, Exception) or inspect.isfunction(kind.__init__)


def _pytest_options():
    options = []

    class Parser:
        def getgroup(self, _):
            return self

        def addoption(self, name, **_):
            options.append(name)

    pytest_plugin.pytest_addoption(Parser())
    return options


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
