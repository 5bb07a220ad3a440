"""The golden wire files in the form of recorded exchanges, read with no codec."""

import base64
import json
import re
from functools import cache
from pathlib import Path

from tests.nyro_ir.traffic import BEDROCK, GEMINI

CASES = Path(__file__).parents[2] / "golden" / "cases"
# The harness fills in the model, which these have in the path.
PATHS = {GEMINI: "/v1beta/models/m:generateContent", BEDROCK: "/model/m/converse"}
# Keys, the words that choose a variant, and nulls.
STRUCTURE = re.compile(r'"(?:type|role|status|\w*[rR]eason)": ?"[\w.]*"|"\w+":(?: ?null)?')


@cache
def golden_exchanges():
    """Every authored file, and one generated file of each structure: most cases differ in only one of their files."""
    seen, exchanges = set(), []
    for path in sorted(CASES.rglob("*.*.*")):
        text = path.read_bytes().decode(errors="replace")
        if path.name.endswith(".error.json") and json.loads(text)["status"] == 200:
            continue  # Its status would pass it off as an answer.
        structure = path.name, frozenset(STRUCTURE.findall(text))
        if path.parent.name != "wire" or structure not in seen:
            seen.add(structure)
            exchanges.append(_exchange(path, text))
    return exchanges


def _exchange(path, text):
    protocol, kind, _ = path.name.split(".")
    exchange = {"id": str(path.relative_to(CASES)), "protocol": protocol, "request": None, "response": None}
    if kind == "request":
        exchange["request"] = {"body": json.loads(text), "path": PATHS.get(protocol), "headers": {}}
    elif kind == "response":
        exchange["response"] = {"status": 200, "body_base64": base64.b64encode(path.read_bytes()).decode()}
    else:
        error = json.loads(text)
        body = error["body"]
        exchange["response"] = {"status": error["status"], "body": body if type(body) is str else json.dumps(body)}
    return exchange
