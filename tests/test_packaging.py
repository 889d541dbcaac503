"""The built wheel works on its own, and imports point one way."""

import ast
import shutil
import subprocess
import sys
import venv
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, tmp_path / "checkout", ignore=ignored)
    run(sys.executable, "-m", "build", "--outdir", "dist", "checkout")  # It builds the wheel from the sdist.
    shutil.rmtree(tmp_path / "checkout")
    venv.create(tmp_path / "env")
    scripts = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    wheel = next((tmp_path / "dist").glob("*.whl"))
    run(sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--quiet", "--no-compile", wheel)

    assert "3 shifted" in run(scripts / "psi-sql", "demo")
    assert "income" in (tmp_path / "psi-demo.html").read_text(encoding="utf-8")
    run(scripts / "python", "-c", "import pyhive.hive, thrift_sasl, puresasl, psi_sql.runners.hiveserver")
    assert list((tmp_path / "env").rglob("psi_sql/py.typed"))


def imports_of(node):
    """Yield what a module imports when it runs, which leaves out imports for type checkers."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom):
            yield from (child.module, *(f"{child.module}.{alias.name}" for alias in child.names))
        elif isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imports_of(child)


def test_imports_point_one_way():
    files = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.glob("psi_sql/**/*.py")}
    files = {name.removesuffix(".__init__"): path for name, path in files.items()}
    graph = {
        name: {*imports_of(ast.parse(path.read_text(encoding="utf-8")))} & {*files} for name, path in files.items()
    }

    assert len(list(TopologicalSorter(graph).static_order())) == len(files)  # It raises on a cycle.
    for name, imported in graph.items():
        if name.startswith(("psi_sql.sql", "psi_sql.binning")):
            assert not [other for other in imported if other.startswith(("psi_sql.runners", "psi_sql.session"))]
