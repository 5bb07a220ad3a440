"""The only place that runs Node: SDKs are installed in a scratch folder, and their declarations are read."""

import json
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.sdk.programs import run
from nyro_conformance.sdk.sources import packages
from nyro_ir.jsonio import JsonObject

# Pinned, so that a release of either is never reported as a change in a protocol.
TOOLS = {"ts-json-schema-generator": "2.4.0", "typescript": "5.9.3"}
_SCRIPT = Path(__file__).with_name("declarations.cjs")
# npm would also take a URL, a folder or another package's name here.
_VERSION = re.compile(r"\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?|latest")


def parse_specs(specs: Iterable[str]) -> dict[str, str]:
    """Versions by package, from arguments such as `@google/genai@3.6.1`."""
    versions: dict[str, str] = {}
    for spec in specs:
        name, _, version = spec.strip().rpartition("@")
        if name not in packages():
            raise SetupError(f"{spec!r} is not NAME@VERSION with one of these names: {', '.join(packages())}")
        if not _VERSION.fullmatch(version):
            raise SetupError(f"{spec!r}: the version has to be exact, such as 1.2.3, or `latest`")
        if versions.setdefault(name, version) != version:
            raise SetupError(f"{name} is named with two versions, {versions[name]} and {version}")
    return versions


class Installation:
    """Packages under one `node_modules`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, package: str, file: str) -> bytes:
        return files.read(self._path(package, file))

    def manifest(self, package: str) -> JsonObject:
        return dict(json.loads(self.read(package, "package.json")))

    def licence(self, package: str) -> bytes:
        return self.read(package, "LICENSE")

    def declarations(self, package: str, file: str, types: Iterable[str]) -> JsonObject:
        """The generator's definitions for some types and all that they refer to."""
        done = run(self._folder, "node", str(_SCRIPT), str(self._path(package, file)), *types)
        if done.returncode:
            raise layout_changed(package, done.stderr.strip()[-500:])
        return dict(json.loads(done.stdout))

    def _path(self, package: str, file: str) -> Path:
        path = self._folder / "node_modules" / package / file
        if not path.is_file():
            raise layout_changed(package, f"it has no {file}")
        return path


def layout_changed(package: str, detail: str) -> SetupError:
    return SetupError(f"the layout of {package} is not the one that this release knows: {detail}")


@contextmanager
def installed(versions: Mapping[str, str]) -> Iterator[Installation]:
    with TemporaryDirectory(prefix="nyro-sdk-") as scratch:
        folder = Path(scratch)
        # Without this npm installs into the nearest project above the folder.
        (folder / "package.json").write_text("{}")
        specs = [f"{name}@{version}" for name, version in (TOOLS | dict(versions)).items()]
        flags = ("--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--json")
        done = run(folder, "npm", "install", *flags, *specs)
        if done.returncode:
            raise SetupError(f"npm could not install the SDKs: {_complaint(done)}")
        yield Installation(folder)


def _complaint(done: subprocess.CompletedProcess[str]) -> str:
    try:
        return str(json.loads(done.stdout)["error"]["summary"])
    except (ValueError, KeyError, TypeError):
        return done.stderr.strip()[-500:]
