"""From agents, scenarios and routes to the tasks of a run."""

from collections.abc import Iterable, Sequence

from nyro_conformance.agents.programs import AGENTS, Agent
from nyro_conformance.agents.scenarios import SCENARIOS, Shape
from nyro_conformance.agents.session import Task
from nyro_conformance.exceptions import SetupError
from nyro_conformance.routes import Route, all_routes, matches


def all_tasks(routes: Sequence[Route] = ()) -> list[Task]:
    """No route means all."""
    return [
        Task(agent, scenario, shape, route)
        for agent in AGENTS.values()
        for route in routes or all_routes()
        if route.client == agent.protocol
        for scenario in SCENARIOS
        for shape in Shape
    ]


def select_tasks(agents: Iterable[Agent], cases: Sequence[str], routes: Sequence[Route]) -> list[Task]:
    """`cases` are globs, and none means all."""
    for glob in cases:
        if not any(_is_named(task, [glob]) for task in all_tasks()):
            raise SetupError(
                f"no case matches {glob!r}; a case is AGENT/SCENARIO/SHAPE, the scenarios are "
                f"{', '.join(scenario.name for scenario in SCENARIOS)}, and the shapes are {', '.join(Shape)}"
            )
    names = [agent.name for agent in agents]
    tasks = [task for task in all_tasks(routes) if task.agent.name in names]
    tasks = [task for task in tasks if not cases or _is_named(task, cases)]
    if not tasks:
        clients = ", ".join(f"{name} speaks {AGENTS[name].protocol}" for name in names)
        raise SetupError(f"none of these agents runs in these cases and on these routes: {clients}")
    return tasks


def _is_named(task: Task, globs: Sequence[str]) -> bool:
    """A glob may leave out the parts at either end, as `tools` and `tools/default` do."""
    parts = task.case.split("/")
    runs = ("/".join(parts[start:end]) for end in range(1, len(parts) + 1) for start in range(end))
    return any(matches(run, globs) for run in runs)
