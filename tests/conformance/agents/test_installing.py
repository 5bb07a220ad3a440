import asyncio

import pytest

from nyro_conformance.agents.installing import default_cache, parse_choices, program_of
from nyro_conformance.agents.programs import AGENTS
from nyro_conformance.exceptions import SetupError

INSTALLS = """
[ "$1" = view ] && echo 9.9.9 && exit
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/node_modules/@openai/codex/bin" && touch "$2/node_modules/@openai/codex/bin/codex.js"
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """With an npm that notes its arguments in `calls`, and then runs `script`."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def run(choice, script=INSTALLS):
        if script is not None:
            (tmp_path / "npm").write_text(f'#!/bin/sh\nPATH=/usr/bin:/bin\necho "$@" >> {tmp_path}/calls\n{script}')
            (tmp_path / "npm").chmod(0o755)
        return asyncio.run(program_of(*parse_choices([choice]), tmp_path / "cache", print))

    return run


def test_the_pinned_version_is_installed_once_and_without_scripts(install, tmp_path):
    version = AGENTS["codex"].version
    assert install("codex") == install("codex")
    assert install("codex").is_relative_to(tmp_path / "cache/agents" / f"codex-{version}")
    (call,) = (tmp_path / "calls").read_text().splitlines()
    assert {"--ignore-scripts", f"@openai/codex@{version}", str(tmp_path / "cache/npm")} <= set(call.split())


def test_a_tag_is_kept_under_its_version(install):
    assert install("codex@latest") == install("codex@9.9.9")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "npm is not on PATH"),
        (f"{INSTALLS}\necho No matching version >&2; exit 1", r"npm install failed.*\n  \| No matching version"),
        ("", "has no program for this platform"),
    ],
    ids=["no npm", "npm fails", "no program"],
)
def test_a_failed_install_is_named_and_leaves_nothing(install, tmp_path, script, message):
    with pytest.raises(SetupError, match=f"codex cannot be installed: .*{message}"):
        install("codex", script)
    assert list((tmp_path / "cache/agents").iterdir()) == []


def test_the_cache_is_in_xdg_cache_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert default_cache() == tmp_path / "nyro-conformance"
