"""Every option of the command line, declared once, and attached to commands by group."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import typer


class Flag(NamedTuple):
    name: str
    kind: Any
    metavar: str | None
    help: str


def _names(name: str, help: str) -> Flag:
    return Flag(name, list[str], "A,B", help)


GROUPS: dict[str, list[Flag]] = {
    "Data": [
        Flag("engine", str, "URL", "hive://user@host:10000/db for Hive or Spark, or duckdb:///file.db."),
        Flag("source", str, "DATA", "Read this instead of the monitor's source."),
        Flag("train", str, "DATA", "Fit on this file or table, and compare with it."),
        Flag("where", str, "SQL", "Measure only these rows."),
        Flag("train_where", str, "SQL", "Train only on these rows. Without --train, the other rows are measured."),
        Flag("encoding", str, "NAME", "Encoding of text files, such as gbk. Default: utf-8."),
        Flag("decimal", Literal[".", ","], None, "The decimal mark, for files in which 1,234 could mean either."),
        Flag("timeout", float, "SECONDS", "Cancel a statement that runs longer."),
    ],
    "Columns": [
        _names("features", "Names or patterns such as x_*. Default: all but period, segments and target."),
        _names("exclude", "Columns to leave out."),
        _names("categorical", "Bin these by their most frequent values."),
        _names("numeric", "Bin these text columns as numbers."),
        _names("segment", "Compare each segment with itself."),
        Flag("target", str, "COLUMN", "The outcome, for ChiMerge. It is not a feature."),
    ],
    "Time": [
        Flag("period", str, "COLUMN", "The column of dates or period names."),
        Flag("period_format", str, "FORMAT", "A strftime format, number or text. Default: detected."),
        Flag("grain", Literal["day", "week", "month", "quarter", "year"], None, "Roll dates up to this."),
        Flag("baseline", str, "PERIOD", "A period, A..B, first or latest-complete. Default: the earliest 500 rows."),
        Flag("against", Literal["baseline", "previous", "both"], None, "What to compare with. Default: baseline."),
    ],
    "Bins": [
        Flag("method", Literal["quantile", "width", "chimerge"], None, "Default: quantile."),
        Flag("bins", int, "N", "Default: 10, or 8 for ChiMerge."),
        Flag("min_share", float, "SHARE", "ChiMerge: the least share of rows in a bin. Default: 0.05."),
        Flag("significance", float, "LEVEL", "ChiMerge: merge until neighbours differ at this level."),
        _names("special", "Values that get a bin each, as in --special=-999,-1."),
        Flag("closed", Literal["left", "right"], None, "The side on which an interval holds its edge. Default: left."),
        Flag(
            "missing", Literal["bin", "ignore"], None, "Count NULL and NaN as a bin, or leave them out. Default: bin."
        ),
        Flag("bins_from", str, "FILE", "Use bins saved by toad, OptBinning or scorecardpy."),
    ],
    "Verdict": [
        Flag("empty", str, "RATE", "The rate that stands for an empty bin, or add-one. Default: 0.000001."),
        Flag("watch", float, "PSI", "Default: 0.1."),
        Flag("shifted", float, "PSI", "Default: 0.25."),
        Flag("alpha", float, "LEVEL", "How often chance alone may pass for a move. Default: 0.01."),
    ],
    "Output": [
        Flag("format", Literal["table", "csv", "json"], None, "Default: by the ending of -o, or else table."),
        Flag("detail", bool, None, "A row per bin."),
        Flag("wide", bool, None, "PSI as periods × features."),
        Flag("report", str, "FILE", "Also write a report: FILE.html or FILE.xlsx."),
        Flag("lang", Literal["en", "zh"], None, "The report's language. Default: en."),
        Flag(
            "fail_on", Literal["watch", "shifted"], None, "Exit with 3 if the newest period, or --periods, reaches it."
        ),
    ],
}
MONITOR_GROUPS = ("Data", "Columns", "Time", "Bins", "Verdict")
Command = TypeVar("Command", bound=Callable[..., Any])


def with_flags(*groups: str, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command these groups of options, which it receives as keywords."""

    def attach(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        flags = [_parameter(flag, group) for group in groups for flag in GROUPS[group] if flag.name not in without]
        command.__signature__ = signature.replace(parameters=own + flags)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in own + flags}
        return command

    return attach


def _parameter(flag: Flag, group: str) -> inspect.Parameter:
    option = typer.Option(
        "--" + flag.name.replace("_", "-"),
        metavar=flag.metavar,
        help=flag.help,
        rich_help_panel=group,
        show_default=False,
    )
    kind, default = (bool, False) if flag.kind is bool else (flag.kind | None, None)
    return inspect.Parameter(
        flag.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


def keywords(flags: dict[str, Any]) -> dict[str, Any]:
    """Return the Python keywords for the monitor's options. A list option may be given several times."""
    shown = {flag.name for flag in GROUPS["Output"]}
    given = {name: value for name, value in flags.items() if name not in shown and value not in (None, [])}
    return {name: ",".join(value) if isinstance(value, list) else value for name, value in given.items()}
