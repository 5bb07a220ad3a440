"""python -m nyro_conformance.reference --port PORT --upstream URL [--variant NAME]"""

import argparse

from nyro_conformance.reference.server import serve
from nyro_conformance.reference.variants import chooser

parser = argparse.ArgumentParser(description="Serve the reference gateway on loopback.")
parser.add_argument("--port", type=int, required=True)
parser.add_argument("--upstream", required=True, help="the base URL of an upstream that speaks all four protocols")
parser.add_argument("--variant", help="a faulty or benign variant to serve in its place")
arguments = parser.parse_args()
if chooser(arguments.variant)(None) is None:
    parser.error(f"there is no variant {arguments.variant!r}")
serve(arguments.upstream, arguments.port, chooser(arguments.variant))
