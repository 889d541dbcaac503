"""Turn pandas, Polars, numpy and plain Python data into an Arrow table, without changing it."""

from collections.abc import Collection, Mapping
from typing import Any

import pyarrow as pa

from psi_sql.columns import folded
from psi_sql.errors import DataError, SpecError


def _is_from(library: str, data: Any) -> bool:
    return any(kind.__module__.partition(".")[0] == library for kind in type(data).__mro__)


def to_column(values: Any, *, keeps_nan: bool = False) -> Any:
    """Return one column as an Arrow array that DuckDB can read. Keeping NaN saves a pass, and bins as NULL does."""
    if _is_from("polars", values):
        values = values.to_arrow()
    elif _is_from("pandas", values):
        kind = str(getattr(getattr(values.dtype, "categories", values), "dtype", ""))
        if kind.startswith(("period", "interval")):
            values = values.astype("string")
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        if getattr(values, "ndim", 1) == 2 and values.shape[1] == 1:
            values = values.iloc[:, 0] if _is_from("pandas", values) else values[:, 0]
        if getattr(values, "ndim", 1) != 1 or isinstance(values, str | Mapping) or not hasattr(values, "__iter__"):
            raise SpecError(f"A {type(values).__name__} is not one column. Give a list, an array or a Series.")
        values = values if hasattr(values, "dtype") else list(values)
        try:
            values = pa.array(values, from_pandas=not (keeps_nan and str(getattr(values, "dtype", "")) == "float64"))
        except (pa.ArrowException, OverflowError, TypeError):  # Mixed types, as in [1, "n/a"], are read as text.
            import pandas as pd

            values = pa.array(pd.Series(list(values), dtype=object).astype("string"))
    if pa.types.is_dictionary(values.type):
        return values.cast(values.type.value_type)
    return values.cast(pa.float32()) if pa.types.is_float16(values.type) else values


def to_table(data: Any, *, keys: Collection[str] = (), conditions: str = "") -> Any:
    """Return the data as an Arrow table. A pandas index level is included only if `keys` names it.

    NaN becomes NULL in the columns that `keys` and `conditions` name, where SQL would tell the two apart.
    """
    if _is_from("pandas", data) and data.ndim == 2:
        columns = [(str(name), values) for name, values in data.items()]
        wanted = {folded(key) for key in keys} - {folded(name) for name, _ in columns}
        columns += [(str(n), data.index.get_level_values(n)) for n in data.index.names if folded(str(n)) in wanted]
    elif isinstance(data, Mapping):
        columns = [(str(name), values) for name, values in data.items()]
    elif _is_from("polars", data) and hasattr(data, "collect_schema"):
        return to_table(data.lazy().collect().to_arrow())
    elif isinstance(data, pa.Table | pa.RecordBatch):
        columns = list(zip(data.schema.names, data.columns, strict=True))
    elif hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype") and not isinstance(data, pa.ChunkedArray):
        return to_table(pa.table(data))
    elif _is_from("numpy", data) or isinstance(data, list | tuple):
        import pandas as pd

        return to_table(pd.DataFrame(data), keys=keys, conditions=conditions)
    elif hasattr(data, "dtype") or isinstance(data, pa.Array | pa.ChunkedArray):
        columns = [(str(getattr(data, "name", None) or "value"), data)]
    else:
        raise SpecError(
            f"Cannot read a {type(data).__name__}. Give a DataFrame, an Arrow table, a path or a table's name."
        )
    names = [name for name, _ in columns]
    named = folded(" ".join([*keys, conditions]))
    arrays = [to_column(values, keeps_nan=folded(name) not in named) for name, values in columns]
    if repeated := [name for n, name in enumerate(names) if name in names[:n]] if len({*names}) < len(names) else []:
        raise DataError(f"The data has two columns named {repeated[0]!r}. Rename one.")
    if len({len(array) for array in arrays}) != 1:
        raise DataError("The data has no columns, or columns of different lengths. Give one value per row in each.")
    return pa.table(arrays, names=names)
