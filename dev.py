"""Set up .venv if need be, then run the demo, the tests or the linters.

usage: python dev.py demo|test|lint [arguments]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENV = ROOT / ".venv"
PYTHON = ENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {
    "demo": (".", [["psi_sql", "demo"]]),
    "test": (".[test]", [["pytest", "--numprocesses=2", "--dist=loadgroup"]]),
    "lint": (".[lint]", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy", "--strict"]]),
}


def run_module(*arguments: str) -> None:
    if code := subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT):
        sys.exit(code)


def main(task: str = "", *arguments: str) -> None:
    if task not in TASKS:
        sys.exit(__doc__)
    requirement, commands = TASKS[task]
    if not PYTHON.exists():
        venv.create(ENV, with_pip=True)
    installed, project = ENV / f"{task}.installed", (ROOT / "pyproject.toml").read_bytes()
    if not installed.exists() or installed.read_bytes() != project:
        print(f"Installing {requirement} into .venv", file=sys.stderr)
        run_module("pip", "install", "--quiet", "--editable", requirement)
        installed.write_bytes(project)
    for command in commands:
        run_module(*command, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
