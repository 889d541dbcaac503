"""Which columns are features."""

import re
from collections import defaultdict
from collections.abc import Iterable

from psi_sql import limits
from psi_sql.binning.candidate import Candidate
from psi_sql.columns import Column, Names, folded
from psi_sql.errors import DataError, SpecError, listing
from psi_sql.session import Messages, Source
from psi_sql.spec import Spec


def feature_names(spec: Spec, names: Names) -> dict[str, bool]:
    """Return the features that the options choose, and whether each was asked for by name."""
    if spec.features:
        return dict.fromkeys(spec.features, True)
    keys = set(map(folded, spec.key_columns))
    named = {name for name, in_full in names.matching([*spec.categorical, *spec.numeric]).items() if in_full}
    excluded = names.matching(spec.exclude)
    return {
        name: in_full or name in named
        for name, in_full in names.matching(spec.patterns or ["*"]).items()
        if name not in excluded and (in_full or folded(name) not in keys)
    }


def candidates_for(spec: Spec, chosen: dict[str, bool], names: Names, columns: Iterable[Column]) -> list[Candidate]:
    categorical, numeric = ({*map(folded, names.matching(option))} for option in (spec.categorical, spec.numeric))
    if both := categorical & numeric:
        raise SpecError(f"{listing(sorted(both))} cannot be both categorical and numeric. Name each in one option.")
    found = []
    for (name, by_name), column in zip(chosen.items(), columns, strict=True):
        candidate = Candidate(name, column, spec.feature(name), by_name)
        if folded(name) in categorical | numeric:
            candidate.read_as = "categorical" if folded(name) in categorical else "numeric"
        found.append(candidate)
    return found


class Chooser:
    """Finds the features that still need bins, and says which columns it passes over."""

    def __init__(self, spec: Spec, source: Source, training: Source, messages: Messages) -> None:
        self.spec, self.source, self.training, self.messages = spec, source, training, messages
        self._skipped: dict[str, list[str]] = defaultdict(list)

    def candidates(self) -> list[Candidate]:
        spec, source, training = self.spec, self.source, self.training
        only_in_training = [name for name in training.columns if source.names.get(name) is None]
        names = Names([*source.columns, *only_in_training], owner=source.title)
        chosen = {
            name: by_name
            for name, by_name in feature_names(spec, names).items()
            if not spec.feature(name).has_bins and self._can_fit(name, by_name)
        }
        limits.check(len(chosen), limits.FEATURES, "features", "Choose some with --features.")
        return candidates_for(spec, chosen, names, map(training.column, chosen))

    def keep(self, candidates: list[Candidate]) -> list[Candidate]:
        """Drop the candidates that their profile shows to be no features, and report every skipped column."""
        kept = []
        for candidate in candidates:
            if reason := candidate.reason_to_skip:
                self._skipped[reason].append(candidate.name)
            else:
                kept.append(candidate)
        for reason, names in self._skipped.items():
            if reason in ("dates", "ids", "text that is unique per row"):
                self.messages.notes.append(f"Skipped {reason}: {listing(names)}. Name one in --features to measure it.")
            else:
                self.messages.warn(f"Skipped columns that {reason}: {listing(names)}.")
        if not kept and not self.spec.features:
            raise DataError(f"{self.source.title} has no column left to measure. Name the features in --features.")
        return kept

    def _can_fit(self, name: str, by_name: bool) -> bool:
        for side, table in (("measured", self.source), ("training", self.training)):
            if not by_name and table.names.get(name) is None:
                self._skipped[f"the {side} data lacks"].append(name)
                return False
        kinds = self.source.column(name), self.training.column(name)
        if any(column.kind == "other" for column in kinds):
            if by_name:
                raise SpecError(f"Column {name} holds neither numbers, text nor booleans. Leave it out of --features.")
            reason = "cannot be binned"
        elif by_name:
            return True
        elif any(column.is_date for column in kinds):
            reason = "dates"
        elif re.fullmatch(r"(.*_)?id", folded(name)):
            reason = "ids"
        else:
            return True
        self._skipped[reason].append(name)
        return False
