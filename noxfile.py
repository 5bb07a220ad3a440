"""The project's jobs. `nox --list` describes them."""

from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|venv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["lint", "tests", "conformance"]


@nox.session
def conformance(session: nox.Session) -> None:
    """Run the golden cases on all 16 routes. Arguments after -- go to `nyro-conformance run`."""
    session.install("-e", ".")
    session.run("nyro-conformance", "run", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after -- go to pytest."""
    session.install("-e", ".[test]")
    session.run("pytest", *(session.posargs or ["-q", "-n", "auto", "--maxprocesses", "4"]))


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, types, the direction of imports, and that generated files are current."""
    session.install("-e", ".[lint]")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")
    session.run("nyro-conformance", "regen", "--check")


@nox.session
def selftest(session: nox.Session) -> None:
    """Score the judge on faulty and benign variants of the reference gateway."""
    session.install("-e", ".")
    session.run("nyro-conformance", "selftest", *session.posargs)


@nox.session
def bump(session: nox.Session) -> None:
    """Snapshot newer SDKs and regenerate what depends on them: nox -s bump -- openai@latest"""
    session.install("-e", ".[test]")
    session.run("nyro-conformance", "bump", *session.posargs)
    session.run("nyro-conformance", "regen")
    pinned = sorted({str(path.parents[1] / f"{path.stem}.py") for path in Path("tests").glob("**/__snapshots__/*")})
    session.run("pytest", "-q", "--snapshot-update", *pinned)
    session.run("pytest", "-q", "--tb=short", "tests/conformance/sdk/test_homes.py")
