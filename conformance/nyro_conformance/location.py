"""Where the project's data is."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent

GOLDEN = _PACKAGE / "golden" if (_PACKAGE / "golden").is_dir() else _PACKAGE.parents[1] / "golden"
"""Inside the package once it is installed, and at the root of a checkout."""
PRESETS = _PACKAGE / "presets"


@cache
def served_media() -> dict[str, bytes]:
    """The files that cases name by URL."""
    return {path.name: path.read_bytes() for path in (GOLDEN / "media").iterdir()}
