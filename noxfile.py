"""The project's jobs. `nox --list` describes them."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Literal, NamedTuple

import nox

nox.options.default_venv_backend = "uv|venv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["lint", "tests", "conformance"]


class Gateway(NamedTuple):
    installer: Literal["uv", "npm", "go", "session"]
    """A Python library goes into the session's own environment, and all else into a folder of its own."""
    package: str
    version: str
    beside: tuple[str, ...] = ()
    python: str | None = None
    """If the session's may be too old."""
    program: str | None = None
    """The name that its preset expects, if the installer gives it another."""
    target: str | None = None
    """If it has no preset."""


GATEWAYS = {
    "llm-rosetta": Gateway("uv", "llm-rosetta[gateway]", "0.13.0"),
    "litellm": Gateway("uv", "litellm[proxy]", "1.108.22"),
    # With a later server package, every stream fails on Node 20.
    "portkey": Gateway("npm", "@portkey-ai/gateway", "1.15.2", beside=("@hono/node-server@1.13.8",)),
    "claude-code-router": Gateway("npm", "@musistudio/claude-code-router", "2.0.0"),
    "cliproxyapi": Gateway(
        "go", "github.com/router-for-me/CLIProxyAPI/v6/cmd/server", "6.9.28", program="cli-proxy-api"
    ),
    "tensorzero": Gateway("uv", "tensorzero", "2026.6.0"),
    "mlflow": Gateway("uv", "mlflow[gateway]", "3.18.0"),
    "ogx": Gateway("uv", "ogx", "1.5.0", python=">=3.12"),
    "llm-babel": Gateway("session", "llm-babel", "0.3.0", target="python:examples.llm_babel:LIBRARY"),
    "lingua": Gateway("npm", "@braintrust/lingua", "0.1.0", target="examples/converters/lingua/target.toml"),
}
USES = [
    "nyro-conformance run --case tools/one-call --case media/image-url --html report.html",
    "nyro-conformance export corpus",
    "nyro-conformance lint corpus/cases/tools/one-call/wire/anthropic.response.sse",
    "nyro-conformance fuzz --examples 3 --route anthropic:gemini",
    "pytest --nyro-target reference --nyro-case text/hello --nyro-route gemini:anthropic",
]


@nox.session
def conformance(session: nox.Session) -> None:
    """Run the golden cases on all routes. Arguments after -- go to `nyro-conformance run`."""
    session.install("-e", ".")
    session.run("nyro-conformance", "run", *session.posargs)
    session.run("python", "-m", "nyro_generators")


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
@nox.parametrize("name", [nox.param(name, id=name) for name in GATEWAYS])
def gateways(session: nox.Session, name: str) -> None:
    """Install a real gateway or library, and check it. Reports go to build/gateways."""
    session.install("-e", ".", "uv")
    gateway, home = GATEWAYS[name], Path(session.create_tmp(), name).resolve()
    _install(session, gateway, home)
    places = {
        "PATH": os.pathsep.join([str(home / "bin"), str(home / "node_modules/.bin"), os.environ["PATH"]]),
        "NODE_PATH": str(home / "node_modules"),
        "TENSORZERO_PYTHON": str(home / "bin/python"),
    }
    known = Path("examples", f"{name}.known.toml")
    arguments = ["--target", gateway.target or name, "--target-version", gateway.version]
    arguments += ["--json", f"build/gateways/{name}.json"]
    arguments += ["--known", str(known)] if known.exists() else []
    # Each of them has faults, so only a gateway with a list of those can fail this session by its findings.
    statuses = [0] if known.exists() else [0, 1]
    session.run("nyro-conformance", "run", *arguments, *session.posargs, env=places, success_codes=statuses)


def _install(session: nox.Session, gateway: Gateway, home: Path) -> None:
    package, version = gateway.package, gateway.version
    match gateway.installer:
        case "session":
            session.install(f"{package}=={version}", *gateway.beside)
        case "uv":
            _environment(session, home, f"{package}=={version}", *gateway.beside, python=gateway.python)
        case "npm":
            options = ["--prefix", str(home), "--ignore-scripts", "--silent"]
            session.run("npm", "install", *options, f"{package}@{version}", *gateway.beside, external=True)
        case "go":
            session.run("go", "install", f"{package}@v{version}", env={"GOBIN": str(home / "bin")}, external=True)
    if gateway.program:
        shutil.copy(home / "bin" / Path(package).name, home / "bin" / gateway.program)


@nox.session
def agents(session: nox.Session) -> None:
    """Run real coding agents through a gateway. Arguments after -- go to `nyro-conformance agents`."""
    session.install("-e", ".")
    session.run("nyro-conformance", "agents", *session.posargs)


@nox.session
def package(session: nox.Session) -> None:
    """Install a wheel, an sdist and the last commit outside the checkout, and use each."""
    session.install("uv")
    checkout = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        session.run("uv", "build", "--quiet", "--python", f"{session.bin}/python", "--out-dir", folder)
        sources = {"wheel": next(Path(folder).glob("*.whl")), "sdist": next(Path(folder).glob("*.tar.gz"))}
        urls = {name: path.as_uri() for name, path in sources.items()} | {"git": f"git+{checkout.as_uri()}"}
        for name, url in urls.items():
            programs = _environment(session, Path(folder, name), f"nyro-conformance[pytest] @ {url}")
            with session.chdir(tempfile.mkdtemp(dir=folder)):
                for program, *arguments in map(str.split, USES):
                    session.run(str(programs / program), *arguments, external=True, silent=True)


def _environment(session: nox.Session, home: Path, *packages: str, python: str | None = None) -> Path:
    """The folder of its programs."""
    interpreter = ["--no-python-downloads", "--python", python or f"{session.bin}/python"]
    session.run("uv", "venv", "--quiet", "--allow-existing", *interpreter, str(home))
    session.run("uv", "pip", "install", "--quiet", "--python", str(home / "bin/python"), *packages)
    return home / "bin"


@nox.session
def fuzz(session: nox.Session) -> None:
    """Prove each law on 5,000 examples, and fuzz the reference gateway. For other examples: -- --seed N"""
    session.install("-e", ".")
    session.run("python", "-m", "nyro_generators", "--examples", "5000", *session.posargs)
    session.run("nyro-conformance", "fuzz", "--strict", "--examples", "300", *session.posargs)


@nox.session
def bump(session: nox.Session) -> None:
    """Snapshot newer SDKs and regenerate what depends on them: nox -s bump -- openai@latest"""
    session.install("-e", ".[test]")
    session.run("nyro-conformance", "bump", *session.posargs)
    session.run("nyro-conformance", "regen")
    pinned = sorted({str(path.parents[1] / f"{path.stem}.py") for path in Path("tests").glob("**/__snapshots__/*")})
    session.run("pytest", "-q", "--snapshot-update", *pinned)
    session.run(
        "pytest",
        "-q",
        "--tb=short",
        "tests/conformance/sdk/test_homes.py",
        "tests/conformance/sdk/test_contradictions.py",
    )


@nox.session
def bench(session: nox.Session) -> None:
    """Measure speed beside the peers, or growth: nox -s bench -- [RECORDINGS] [--scale]"""
    session.install("-e", ".", "llm-babel==0.3.0", "llm-rosetta==0.13.0")
    session.run("python", "-m", "benchmarks", *session.posargs)
