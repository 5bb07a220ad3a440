"""How far a campaign has come, on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from nyro_conformance.fuzzing.campaign import Campaign


@contextmanager
def shown(campaign: Campaign) -> Iterator[None]:
    def line() -> Text:
        shrunk = sum(cause.is_shrunk for cause in campaign.causes)
        return Text(
            f"sent {campaign.sent}/{campaign.planned} examples   failing checks {campaign.failed}   "
            f"shrinking {len(campaign.causes) - shrunk}   shrunk {shrunk}"
        )

    with Live(get_renderable=line, console=Console(stderr=True), transient=True):
        yield
