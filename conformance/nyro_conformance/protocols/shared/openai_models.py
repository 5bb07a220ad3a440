"""OpenAI's list of models, which serves both of its protocols."""

from nyro_conformance.protocols.facts.recognition import Fit
from nyro_conformance.protocols.facts.side_calls import ModelList

MODEL_LIST = ModelList(
    path="/v1/models",
    # Its clients send nothing that sets them apart, and every compatible host has this list.
    fits=lambda _request: Fit.POSSIBLE,
    list_key="data",
    id_key="id",
    omits_empty_list=False,
    page_members={"object": str},
    entry_members={"object": str, "created": int, "owned_by": str},
    entry=lambda model: {"id": model, "object": "model", "created": 1767225600, "owned_by": "system"},
    page=lambda entries: {"object": "list", "data": list(entries)},
)
