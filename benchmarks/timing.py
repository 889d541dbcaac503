"""Time a process or a call, and print a row of the results table."""

import subprocess
import sys
import time
from typing import NamedTuple

PSI_SQL = [sys.executable, "-m", "psi_sql"]


class Cost(NamedTuple):
    seconds: float
    gigabytes: float = 0

    def __str__(self):
        return f"{self.seconds:.3g} s" + (f", {self.gigabytes:.2f} GB" if self.gigabytes else "")


# A child's peak memory starts from its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6)
"""


def process(*command, repeats=3):
    """Return the best wall time of a whole process, with its peak memory."""
    costs = []
    for _ in range(repeats):
        done = subprocess.run([sys.executable, "-c", LAUNCHER, *map(str, command)], capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        costs.append(Cost(*map(float, done.stdout.split())))
    return min(costs)


def call(function, repeats=3):
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        costs.append(Cost(time.perf_counter() - start))
    return min(costs)


def row(job, ours, others=None):
    """`others` maps names to costs, and each is shown with its time as a multiple of ours."""
    compared = "; ".join(f"{name} {cost} ({cost.seconds / ours.seconds:.2f}×)" for name, cost in (others or {}).items())
    print(f"| {job} | {ours} | {compared} |", flush=True)
