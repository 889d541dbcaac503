"""Time a process or a call, and print a row of the results table."""

import os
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


def process(*command, repeats=3):
    """Return the best wall time of a whole process, with its peak memory."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        errors = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise SystemExit(f"{command} failed:\n{errors.decode()}")
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss / 1e6))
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
