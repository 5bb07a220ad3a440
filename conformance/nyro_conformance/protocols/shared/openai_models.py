"""OpenAI's list of models, which serves both of its protocols."""

from nyro_conformance.exchange import Request
from nyro_conformance.protocols.facts.recognition import Fit
from nyro_conformance.protocols.facts.side_calls import ModelList


def _fits(request: Request) -> Fit:
    """Its clients send nothing that sets them apart, and each compatible host has a prefix of its own."""
    return Fit.NONE if request.path.startswith("/models") else Fit.POSSIBLE


MODEL_LIST = ModelList(
    path="/v1/models",
    fits=_fits,
    list_key="data",
    id_key="id",
    omits_empty_list=False,
    page_members={"object": str},
    entry_members={"object": str, "created": int, "owned_by": str},
    entry=lambda model: {"id": model, "object": "model", "created": 1767225600, "owned_by": "system"},
    page=lambda entries: {"object": "list", "data": list(entries)},
)
