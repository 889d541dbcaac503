"""The training data's counts, as a monitor keeps them and as rows of the step `counts_by_period`."""

from collections import Counter
from typing import Any

from psi_sql.bins import bins_of
from psi_sql.errors import SpecError
from psi_sql.spec import Spec

Count = tuple[Any, ...]  # period, the segments, feature_index, bin, row_count


def with_training_counts(spec: Spec, counts: list[Count]) -> Spec:
    segments = sorted({row[1:-3] for row in counts}, key=lambda values: [(v is not None, v) for v in values])
    places = {segment: n for n, segment in enumerate(segments)}
    all_bins = bins_of(spec)
    tables = [[[0] * bins.size for _ in segments] for bins in all_bins]
    for row in counts:
        tables[row[-3]][places[row[1:-3]]][row[-2]] = row[-1]
    features = {
        bins.name: spec.features[bins.name].model_copy(
            update={"reference_counts": table if spec.segment else table[0], "counted_bins": bins.id}
        )
        for bins, table in zip(all_bins, tables, strict=True)
    }
    named = [
        {name: False if value is None else value for name, value in zip(spec.segment, segment, strict=True)}
        for segment in segments
    ]
    return spec.but(features=features, reference_segments=named if spec.segment else None)


def training_counts(spec: Spec) -> list[Count]:
    """Return the monitor's reference counts, with no period, if they are its baseline."""
    if spec.baseline is not None or "baseline" not in spec.comparisons or not spec.has_reference_counts:
        return []
    segments = spec.reference_segments or [{}]
    if not all(name in segment for name in spec.segment for segment in segments):
        raise SpecError("The monitor's training counts are not by segment. Fit it again with --train and --segment.")
    totals = Counter[Count]()
    for index, bins in enumerate(bins_of(spec)):
        if bins.feature.counted_bins not in (None, bins.id):
            raise SpecError(
                f"The bins of {bins.name} have changed since its reference_counts were made. "
                "Give the training data again with --train or, if the counts are right, remove counted_bins."
            )
        if len(bins.reference_counts) != len(segments) or not any(map(any, bins.reference_counts)):
            raise SpecError(f"features.{bins.name}.reference_counts needs rows, in a list for each reference segment.")
        for segment, counts in zip(segments, bins.reference_counts, strict=True):
            values = [None if segment[name] is False else segment[name] for name in spec.segment]
            totals.update({(None, *values, index, number): rows for number, rows in enumerate(counts) if rows})
    return [(*key, rows) for key, rows in totals.items()]
