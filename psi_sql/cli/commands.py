"""The commands. Each wraps the library call of the same name, which it imports on use so that --help is quick."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import psi_sql
from psi_sql.cli.flags import MONITOR_GROUPS, keywords, with_flags
from psi_sql.cli.messages import progress, say
from psi_sql.cli.output import Output, emit

if TYPE_CHECKING:
    from psi_sql.monitor import Monitor

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["--help", "-h"]}
)

_DATA = "A data file, folder or glob, a table of --engine, or a monitor (.toml)."
Data = Annotated[str, typer.Argument(help=_DATA, show_default=False)]
OutputFile = Annotated[
    str | None, typer.Option("--output", "-o", metavar="FILE", help="Write here instead of to stdout.")
]
Periods = Annotated[str | None, typer.Option(metavar="A..B", help="Read only these periods and their references.")]
Counts = Annotated[
    str | None, typer.Option(metavar="DATA", help="Use a table or CSV of stored counts, not the source.")
]


def _opened(data: str | None, flags: dict[str, Any]) -> tuple["Monitor", dict[str, Any]]:
    from psi_sql.api import monitor_and_source

    options = keywords(flags)
    monitor, options["source"] = monitor_and_source(data, options.get("source"))
    return monitor, options


def _inputs(monitor: "Monitor", options: dict[str, Any], *more: str | None) -> list[str | None]:
    """The files that the command reads, which its output must not replace."""
    database = str(options.get("engine")).removeprefix("duckdb:///")
    return [
        monitor.spec.source,
        monitor.spec.train,
        database,
        *map(options.get, ("source", "train", "bins_from")),
        *more,
    ]


@app.callback(invoke_without_command=True)
def psi_sql_command(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """The Population Stability Index, computed where the data lives: Hive, Spark or DuckDB."""
    if version or not context.invoked_subcommand:
        typer.echo(f"psi-sql {psi_sql.__version__}" if version else context.get_help())
        raise typer.Exit


@app.command()
@with_flags(*MONITOR_GROUPS, "Output")
def run(data: Data, periods: Periods = None, counts: Counts = None, output: OutputFile = None, **flags: Any) -> int:
    """Measure PSI by period, or against training data."""
    monitor, options = _opened(data, flags)
    shown = Output(output, flags, inputs=_inputs(monitor, options, data, counts))
    with progress() as show:
        result = monitor.run(periods=periods, counts=counts, progress=show, **options)
    return shown.write(result)


@app.command()
@with_flags(*MONITOR_GROUPS)
def fit(
    data: Data,
    profile: Annotated[str | None, typer.Option(metavar="FILE", help="Fit from the exported profile stage.")] = None,
    output: OutputFile = None,
    **flags: Any,
) -> None:
    """Fit bins, and write a monitor file."""
    monitor, options = _opened(data, flags)
    Output(output, {}, inputs=_inputs(monitor, options, profile))
    with progress() as show:
        fitted = monitor.fit(profile=profile, progress=show, **options)
    say(*fitted.notes)
    emit(fitted.toml(), output)


@app.command()
@with_flags(*MONITOR_GROUPS)
def sql(
    data: Annotated[str | None, typer.Argument(help=_DATA + " Not needed with --rates.", show_default=False)] = None,
    dialect: Annotated[
        Literal["hive", "spark", "duckdb"] | None,
        typer.Option(help="Default: the engine's, duckdb for a file, else hive."),
    ] = None,
    stage: Annotated[
        Literal["profile", "bins", "counts", "rates", "psi", "detail"], typer.Option(help="Where the query stops.")
    ] = "psi",
    periods: Annotated[
        str | None, typer.Option(metavar="A..B", help="Read only these periods. Takes ${bizdate} or {{ ds }} too.")
    ] = None,
    rates: Annotated[
        str | None, typer.Option(metavar="TABLE", help="Start from a table of feature, bins, rate, dt.")
    ] = None,
    output: OutputFile = None,
    **flags: Any,
) -> None:
    """Print one SQL statement for your warehouse."""
    monitor, options = _opened(data, flags)
    Output(output, {}, inputs=_inputs(monitor, options, data))
    with progress() as show:
        statement = monitor.sql(dialect, stage=stage, periods=periods, rates=rates, progress=show, **options)
    emit(statement + "\n", output)


@app.command()
@with_flags(*MONITOR_GROUPS)
def select(data: Data, periods: Periods = None, counts: Counts = None, output: OutputFile = None, **flags: Any) -> None:
    """List the features to keep. Those that shifted, and why, go to stderr."""
    monitor, options = _opened(data, flags)
    Output(output, {}, inputs=_inputs(monitor, options, data, counts))
    with progress() as show:
        result = monitor.run(periods=periods, counts=counts, progress=show, **options)
    say(*result.notes)
    say(*(f"Dropped {name}: {finding}" for name, finding in result.unstable().items()))
    say(*(f"Kept, but inconclusive: {name}: {finding}" for name, finding in result.inconclusive().items()))
    emit("".join(name + "\n" for name in result.kept()), output)


@app.command()
@with_flags(
    "Data",
    "Time",
    "Verdict",
    "Output",
    without=("train", "train_where", "encoding", "decimal", "period", "period_format", "grain"),
)
def update(
    monitor_file: Annotated[
        str, typer.Argument(metavar="MONITOR", help="A fitted monitor (.toml).", show_default=False)
    ],
    into: Annotated[str, typer.Option(metavar="TABLE", help="The results table. Counts go to TABLE_counts.")],
    periods: Annotated[str | None, typer.Option(metavar="A..B", help="Count these periods, as a backfill.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Accept a recount that finds fewer rows.")] = False,
    output: OutputFile = None,
    **flags: Any,
) -> int:
    """Count new periods, and keep the history in the warehouse."""
    monitor, options = _opened(monitor_file, flags)
    shown = Output(output, flags, inputs=_inputs(monitor, options, monitor_file))
    with progress() as show:
        result = monitor.update(into, periods=periods, replace=replace, progress=show, **{"engine": None, **options})
    return shown.write(result)


@app.command()
@with_flags("Output", without=("fail_on",))
def demo(output: OutputFile = None, **flags: Any) -> int:
    """Measure synthetic loans with planted faults, and write psi-demo.html."""
    from psi_sql.demo import BASELINE

    shown = Output(output, flags | {"report": flags["report"] or "psi-demo.html"}, inputs=[])
    loans = psi_sql.demo_loans()
    return shown.write(psi_sql.run(loans, period="issue_date", grain="month", baseline=BASELINE, target="bad"))
