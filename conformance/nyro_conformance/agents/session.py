"""One run of one agent, in one scenario, from its start to its exit."""

import asyncio
import json
from pathlib import Path
from typing import NamedTuple

from nyro_conformance import files
from nyro_conformance.agents import scenarios
from nyro_conformance.agents.model import Model, Turn
from nyro_conformance.agents.programs import MCP_TOOL, Agent, Setting
from nyro_conformance.agents.proxy import Proxy
from nyro_conformance.agents.sandbox import Sandbox, new_sandbox, python_script
from nyro_conformance.agents.scenarios import Scenario, Shape
from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.driver import Driver
from nyro_conformance.listening import accepting
from nyro_conformance.routes import Mode, Route


class Task(NamedTuple):
    """What a check is to `run`."""

    agent: Agent
    scenario: Scenario
    shape: Shape
    route: Route

    @property
    def case(self) -> str:
        return f"{self.agent.name}/{self.scenario.name}/{self.shape}"

    @property
    def key(self) -> tuple[str, str, str]:
        return self.case, str(self.route), Mode.STREAM


class Session(NamedTuple):
    task: Task
    turns: list[Turn]
    answer: str
    """What the agent printed as its final answer."""
    ending: str
    """How the run ended, as a sentence."""
    is_late: bool
    gap: str | None


async def run_session(task: Task, program: Path, driver: Driver, seconds: float) -> Session:
    with new_sandbox() as sandbox:
        arguments, env = _set_up(task, sandbox)
        proxy = Proxy(driver, Model(task.agent, task.scenario, task.route, sandbox.work))
        async with (
            sandbox.started([str(program), *arguments], env) as (process, listener),
            accepting(proxy.application(), listener),
        ):
            waits = [asyncio.ensure_future(process.wait()), asyncio.ensure_future(proxy.stopped.wait())]
            try:
                done, _ = await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for wait in waits:
                    wait.cancel()
            if not done:
                ending = f"It was stopped after {seconds:g} s."
            elif process.status is None:
                ending = f"It was stopped after {len(proxy.model.turns)} requests."
            else:
                ending = f"It exited with status {process.status}."
            await proxy.settled()
            if not (proxy.model.turns or proxy.gap):
                raise SetupError(f"{task.agent.name} ({program}) sent no request. {ending}{process.quoted_tail()}")
            answer = task.agent.answer(process.output())
            return Session(task, proxy.model.turns, answer, ending, not done, proxy.gap)


def _set_up(task: Task, sandbox: Sandbox) -> tuple[list[str], dict[str, str]]:
    """Writes the agent's files. Gives its arguments and its variables."""
    mcp_command = None
    if task.scenario.needs_mcp:
        tool = [MCP_TOOL, json.dumps(scenarios.LEDGER_ARGUMENTS), scenarios.LEDGER_WORD]
        mcp_command = [*python_script("mcp_server.py"), *tool]
    model = scenarios.UNKNOWN_MODEL if task.shape == Shape.UNKNOWN else None
    second_prompt = None
    if task.scenario.fills_context and not task.agent.compacts_between_calls:
        second_prompt = scenarios.SECOND_PROMPT
    setting = Setting(sandbox.url, sandbox.home, task.scenario.prompt, model, mcp_command, second_prompt)
    launch = task.agent.launch(setting)
    for path, content in launch.files.items():
        files.write(path, json.dumps(content).encode())
    for name, data in scenarios.FILES.items():
        files.write(sandbox.work / name, data)
    return launch.arguments, launch.env
