"""The Population Stability Index, computed where the data lives."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psi_sql.api import fit, load, psi, run
    from psi_sql.demo import demo_loans
    from psi_sql.errors import DataError, EngineError, PsiError, PsiWarning, SpecError
    from psi_sql.monitor import Monitor
    from psi_sql.result import Result

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "EngineError",
    "Monitor",
    "PsiError",
    "PsiWarning",
    "Result",
    "SpecError",
    "demo_loans",
    "fit",
    "load",
    "psi",
    "run",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `psi-sql --help` loads no engine."""
    if name not in __all__:
        raise AttributeError(f"module 'psi_sql' has no attribute {name!r}")
    module = "errors" if name.endswith(("Error", "Warning")) else "demo" if name == "demo_loans" else "api"
    return getattr(import_module(f"psi_sql.{module}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
