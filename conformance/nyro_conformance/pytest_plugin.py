"""The pytest plugin. It adds no test, and loads nothing more, until an option or its fixture asks it to."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from nyro_conformance.testing.mocked_upstream import MockedUpstream


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("nyro-conformance")
    group.addoption("--nyro-target", metavar="PRESET|FILE", help="Add a test for each check of this gateway.")
    group.addoption("--nyro-case", metavar="GLOB", action="append", default=[], help="Only these cases.")
    group.addoption("--nyro-route", metavar="GLOB", action="append", default=[], help="Only these routes.")
    group.addoption(
        "--nyro-profile", metavar="AGENT", action="append", default=[], help="Only what matters to this coding agent."
    )
    group.addoption("--nyro-corpus", metavar="DIR", action="append", default=[], help="Add the cases in this folder.")
    group.addoption("--nyro-known", metavar="FILE", help="Known failures, which are reported as xfailed.")
    group.addoption("--nyro-strict", action="store_true", help="Fail on `should` findings too.")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("nyro_target"):
        from nyro_conformance.testing.collection import Checks

        config.addinivalue_line("markers", "nyro: a check of nyro-conformance")
        config.pluginmanager.register(Checks(config), "nyro-checks")


@pytest.fixture
def nyro_upstream() -> "Iterator[MockedUpstream]":
    """Answers httpx and httpx2 calls to any of the APIs, in process: `nyro_upstream.serve("tools/one-call")`."""
    from nyro_conformance.testing.mocked_upstream import mocked_upstream

    with mocked_upstream() as upstream:
        yield upstream
