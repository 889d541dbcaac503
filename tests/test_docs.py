"""The docs' examples run, and the reference pages name everything."""

import re
import shlex
from pathlib import Path

import duckdb
import pytest
import typer

import psi_sql
from psi_sql.cli.commands import app
from psi_sql.options import Options
from psi_sql.spec import Feature, Spec

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WAREHOUSE = re.compile(r"hive://\S+")


@pytest.mark.parametrize("page", ["README.md", "study.md", "python.md", "other-tools.md", "daily-job.md"])
@pytest.mark.filterwarnings("ignore::psi_sql.PsiWarning")
def test_examples_run_on_the_demo_loans(page, cli):
    """A DuckDB file takes the place of the warehouse, on which other tests run the same commands."""
    loans = psi_sql.demo_loans()
    loans.to_csv("loans.csv", index=False)
    with duckdb.connect("warehouse.db") as database:
        database.execute(
            "CREATE SCHEMA risk; CREATE TABLE risk.loans AS SELECT *, issue_date::DATE AS dt FROM 'loans.csv'"
        )
    names, ran = {}, 0
    for language, code in BLOCK.findall(PAGES[page]):
        if language == "python":
            exec(re.sub(r'hive://[^"]+', "duckdb:///warehouse.db", code), names)
            ran += 1
        for line in code.replace("\\\n", "").splitlines() if language == "sh" else []:
            if line.startswith("psi-sql "):
                words = [WAREHOUSE.sub("duckdb:///warehouse.db", word) for word in shlex.split(line, comments=True)]
                status, _, err = cli(*words[1:])
                assert status == (3 if "--fail-on" in words else 0), f"{line}\n{err}"
                ran += 1
    assert ran


def test_every_command_option_and_key_is_documented():
    for name, command in typer.main.get_command(app).commands.items():
        assert f"psi-sql {name}" in PAGES["commands.md"]
        flags = [flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")]
        assert [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", PAGES["commands.md"])] == []
    keys = {*Spec.model_fields, *Feature.model_fields} - {"patterns"} - Options.__annotations__.keys()
    assert [key for key in keys if f"`{key}`" not in PAGES["monitor.md"]] == []


def test_the_monitor_example_loads(tmp_path):
    (tmp_path / "m.toml").write_text(BLOCK.search(PAGES["monitor.md"])[2])
    assert psi_sql.load(tmp_path / "m.toml").features["score"].cuts == [520, 580, 640]


def test_links_lead_somewhere():
    for name, page in PAGES.items():
        folder = ROOT if name == "README.md" else ROOT / "docs"
        assert [
            link for link in re.findall(r"\]\(([\w./-]+)(?:#[\w-]*)?\)", page) if not (folder / link).exists()
        ] == []
