"""SDKs from PyPI. Their wheels are unpacked in a scratch folder, and none of their code runs."""

import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.sdk.npm import layout_changed
from nyro_conformance.sdk.programs import run
from nyro_ir.jsonio import JsonObject


class Wheels:
    """Packages in one folder, as in `site-packages`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, package: str, file: str) -> bytes:
        path = self._folder / package / file
        if not path.is_file():
            raise layout_changed(package, f"it has no {file}")
        return files.read(path)

    def manifest(self, package: str) -> JsonObject:
        metadata = self._distribution(package).metadata
        licences = metadata.get_all("License-Expression") or metadata.get_all("License") or [""]
        return {"version": metadata["Version"], "license": licences[0]}

    def licence(self, package: str) -> bytes:
        """With its notice, if it has one."""
        listed = self._distribution(package).files or ()
        paths = [path for path in listed if path.stem in ("LICENSE", "NOTICE") and ".dist-info" in path.parts[0]]
        if not paths:
            raise layout_changed(package, "it has no licence file")
        return b"\n".join(path.read_binary() for path in sorted(paths))

    def _distribution(self, package: str) -> Distribution:
        return next(iter(distributions(name=package, path=[str(self._folder)])))


@contextmanager
def unpacked(versions: Mapping[str, str]) -> Iterator[Wheels]:
    specs = [name if version == "latest" else f"{name}=={version}" for name, version in versions.items()]
    with TemporaryDirectory(prefix="nyro-sdk-") as scratch:
        flags = ("--quiet", "--no-deps", "--only-binary", ":all:", "--target", scratch)
        done = run(Path(scratch), *_installer(), *flags, *specs)
        if done.returncode:
            raise SetupError(f"pip could not install the SDKs: {done.stderr.strip()[-500:]}")
        yield Wheels(Path(scratch))


def _installer() -> list[str]:
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", "--no-compile"]
    if shutil.which("uv"):
        return ["uv", "pip", "install", "--python", sys.executable]
    raise SetupError("reading an SDK from PyPI needs pip in this environment, or uv on PATH")
