"""The manual's examples run, and its links and commands exist."""

import fnmatch
import inspect
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from nyro_conformance.cli import app
from nyro_conformance.corpus.folders import load_corpus
from nyro_conformance.corpus.selection import expand
from nyro_conformance.corpus.witnesses import contradictions
from nyro_conformance.harness.gateway.target import load_target
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.known import Known
from nyro_conformance.profiles import profiles
from tests.golden_corpus import golden_cases

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pages_with("python")
def test_python_examples_run_in_order(page, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, f"<{page.name}>", "exec"), names)
    for name, test in list(names.items()):
        if name.startswith("test_"):
            test(*map(request.getfixturevalue, inspect.signature(test).parameters))


@pages_with("sh")
def test_each_command_and_option_exists(page):
    commands = get_command(app).commands
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] == ["nyro-conformance"]:
            options = {name for option in commands[words[1]].params for name in (*option.opts, *option.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= options, line


def test_the_target_files_load(tmp_path):
    for block in blocks(ROOT / "docs/target-files.md", "toml"):
        (tmp_path / "t.toml").write_text(block)
        assert load_target(str(tmp_path / "t.toml")).upstreams


def test_the_known_failure_covers_its_check():
    (block,) = blocks(ROOT / "docs/check-your-gateway.md", "toml")
    assert Known(block).covering(("formats/schema", "anthropic:gemini", "stream"))


def test_the_case_loads_and_its_witness_holds(tmp_path):
    (tmp_path / "case.json").write_text(blocks(ROOT / "docs/golden-format.md", "json")[0])
    (golden,) = load_corpus(tmp_path)
    assert (len(golden.case.witnesses), list(contradictions(golden))) == (1, [])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


def test_the_page_on_claude_code_names_real_rules_and_cases_of_its_profile():
    cases = {check.golden.id for check in expand(golden_cases()) if profiles()["claude-code"].selects(check.key)}
    checked = (ROOT / "docs/claude-code.md").read_text("utf-8").partition("## Not checked")[0]
    rows = [line.split("|")[2:4] for line in checked.splitlines() if line.startswith("| ")][1:]
    assert rows
    for named_cases, named_rules in rows:
        for name in re.findall("`(.+?)`", named_cases):
            assert fnmatch.filter(cases, name if "/" in name else f"agents/claude-code-{name}"), name
        for name in re.findall("`(.+?)`", named_rules):
            assert fnmatch.filter(rules_by_id(), name), name
