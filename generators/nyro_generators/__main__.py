"""python -m nyro_generators [--examples N] [--seed N] [SUBJECT...]"""

import argparse
import sys
import traceback

from nyro_generators.properties import QUICK, SUBJECTS, prove

parser = argparse.ArgumentParser("python -m nyro_generators", description="Hold the codecs and the judge to the laws.")
parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=f"any of {', '.join(SUBJECTS)}; all by default")
parser.add_argument("--examples", type=int, default=QUICK, metavar="N", help="for each law (default: %(default)s)")
parser.add_argument("--seed", type=int, default=0, metavar="N")
arguments = parser.parse_args()
if arguments.examples < 1 or not set(arguments.subjects) <= SUBJECTS.keys():
    parser.error(f"--examples is at least 1, and the subjects are {', '.join(SUBJECTS)}")
status = 0
for name in arguments.subjects or SUBJECTS:
    try:
        tried = prove(SUBJECTS[name], examples=arguments.examples, seed=arguments.seed)
    except Exception:
        status = 1
        print(f"{name}: FAILED\n{traceback.format_exc()}", flush=True)
    else:
        print(f"{name}: {len(SUBJECTS[name].laws)} laws hold on {tried} examples", flush=True)
sys.exit(status)
