"""A monitor applied to its data: fit what is left open, then count."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from psi_sql import limits
from psi_sql.binning.candidate import Candidate
from psi_sql.choosing import Chooser
from psi_sql.conditions import condition_for
from psi_sql.errors import DataError, SpecError
from psi_sql.files import is_data_path
from psi_sql.profiler import Profiler
from psi_sql.runners.base import Row
from psi_sql.session import Messages, Session, Source
from psi_sql.spec import FIT_KEYS, Spec
from psi_sql.sql.counting import HANDFUL, WAREHOUSE_GROUP, Counting
from psi_sql.sql.layout import Layout
from psi_sql.sql.rules import rule_for
from psi_sql.sql.scan import Scan, measured_rows, users_condition
from psi_sql.sql.stages import Origin, Pipeline
from psi_sql.survey import Survey
from psi_sql.timeline import Plan, Timeline, span_of
from psi_sql.training import with_training_counts


def with_bins(spec: Spec, candidates: list[Candidate], messages: Messages) -> Spec:
    """Fit each profiled candidate, and drop the options that only fitting reads."""
    features = {name: spec.feature(name) for name in spec.features}
    for candidate in candidates:
        features[candidate.name], warning = candidate.fit()
        messages.warn(warning)
    for name, feature in features.items():  # `missing` stays at the top, where an option can still change it.
        features[name] = feature.model_copy(update={"missing": getattr(spec.features.get(name), "missing", None)})
    spent = dict.fromkeys((*FIT_KEYS, "special", "closed"))
    return spec.but(**spent, features=features, patterns=[], exclude=[], categorical=[], numeric=[])


class Job:
    """`data` and `train` stand in for the monitor's source and training data when those are in memory."""

    def __init__(self, session: Session, spec: Spec, data: Any = None, train: Any = None, *, sparing: bool) -> None:
        self.session, self.spec, self.messages = session, spec, session.messages
        self._data = spec.source if data is None else data
        self._train = spec.train if train is None else train
        self._sparing = sparing
        if self._data is None:
            raise SpecError("The monitor has no source. Give one with --source, or as the first argument in Python.")

    @cached_property
    def source(self) -> Source:
        source = self.session.open(self._data, self.spec)
        is_table = isinstance(self._train, str) and not is_data_path(self._train)
        if self.session.has_warehouse_url and not source.is_catalogued and not is_table:
            raise SpecError(f"--engine cannot read {source.title}, which is local. Name its table with --source.")
        return source

    @cached_property
    def conditions(self) -> dict[str, str | None]:
        """The monitor's conditions on the source, as they are sent to it."""
        keys = ("where", "train_where") if self._train is None else ("where",)
        return {key: condition_for(self.source, getattr(self.spec, key), self.spec) for key in keys}

    @cached_property
    def survey(self) -> Survey:
        scan = measured_rows(
            self.source.scan(self.spec.segment), self.spec.but(**self.conditions), is_split=self._train is None
        )
        survey = Survey(self.source, scan, self.spec, self.messages, sparing=self._sparing)
        if not survey.timeline.labels:
            filters = "".join(f"{key} ({getattr(self.spec, key)}), " for key, sql in self.conditions.items() if sql)
            raise DataError(f"{self.source.title} has no rows to measure. Check the data, {filters}--period.")
        self.spec = self.spec.but(period_format=survey.spelling)
        return survey

    @property
    def timeline(self) -> Timeline:
        return self.survey.timeline

    @property
    def has_training(self) -> bool:
        return self._train is not None or self.spec.train_where is not None

    @property
    def compares_with_training(self) -> bool:
        return self.spec.baseline is None and (self.has_training or self.spec.has_reference_counts)

    @cached_property
    def baseline(self) -> list[str]:
        """The baseline's periods. From here on the monitor names them, unless they are meant to move."""
        labels = self.timeline.baseline(self.spec.baseline)
        rows = self.timeline.rows(labels)
        spec, span = self.spec, span_of(labels)
        if spec.baseline is None:
            self.messages.notes.append(f"The baseline is {span}, with {rows:,} rows. Choose another with --baseline.")
        self.messages.warn(self.timeline.lost_rows(labels, spec))
        if spec.baseline != "latest-complete":
            self.spec = spec.but(baseline=str(span), baseline_rows=spec.baseline_rows or rows)
        return labels

    def fit(self) -> Spec:
        """Fit the features that have no bins, and count the training data if it is the reference."""
        self.survey  # noqa: B018 - a wrong period is reported before any costly work
        if self.spec.is_fitted:
            self.spec = with_bins(self.spec, [], self.messages)
        else:
            source, scan = self._training if self.has_training else (self.source, self.survey.only(self.baseline))
            chooser = Chooser(self.spec, self.source, source, self.messages)
            candidates = chooser.candidates()
            target = source.key(self.spec.target) if self.spec.target else None
            if source.frame and scan.conditions and len(candidates) > HANDFUL:
                scan = source.frame.copied(scan, [*(each.column for each in candidates), *filter(None, [target])])
            Profiler(source.runner, scan, candidates, target).profile()
            self.spec = with_bins(self.spec, chooser.keep(candidates), self.messages)
        if self.compares_with_training and not self.spec.has_reference_counts:
            self._count_training()
        if self._train is not None and self.spec.train is None:
            self.spec = self.spec.but(train_where=None)  # Without its data, it would split the source instead.
        columns = map(self.source.column, [*filter(None, [self.spec.period]), *self.spec.segment, *self.spec.features])
        types_of = self.spec.source if self.source.is_catalogued else None
        self.spec = self.spec.but(types={column.name: column.kind for column in columns}, types_of=types_of)
        return self.spec

    def fit_to_keep(self) -> Spec:
        """Fit, and fix the reference too. Data with no period is itself the reference for later runs."""
        if not self.spec.period and not self.compares_with_training:
            self._train, self._training = self._data, (self.source, replace(self.survey.scan, segments=()))
        elif "baseline" in self.spec.comparisons and not self.compares_with_training:
            self.baseline  # noqa: B018 - this writes the actual periods into the monitor
        return self.fit()

    def plan(self, periods: str | None) -> Plan:
        uses_periods = "baseline" in self.spec.comparisons and not self.compares_with_training
        return self.timeline.plan(
            self.baseline if uses_periods else [], periods, previous="previous" in self.spec.comparisons
        )

    def counting(self, labels: list[str] | None = None) -> Counting:
        """Return the query that counts these periods, or all."""
        groups = sum(map(len, self.timeline.sizes(labels or self.timeline.labels).values()))
        scan = self.survey.only(labels) if labels else self.survey.scan
        return self._counting(self.source, scan, groups, self.survey.rows_per_group)

    def count(self, counting: Counting, source: Source | None = None) -> list[Row]:
        source, labels = source or self.source, None
        if source.frame and counting.packing and counting.scan.period:
            scan, labels = source.frame.numbered(counting.scan)
            counting = replace(counting, scan=scan)
        rows = source.runner.query(
            Pipeline(counting.scan.dialect, Layout(self.spec), Origin(counting)).compact_counts()
        )
        return [(labels[int(row[0])], *row[1:]) for row in rows] if labels else rows

    def _counting(self, source: Source, scan: Scan, groups: int, rows_per_group: float) -> Counting:
        bins = Layout(self.spec).bins
        remedy = "Use fewer features, bins or segments, a coarser --grain, or --periods."
        limits.check(groups * sum(each.size for each in bins), limits.CELLS, "bins × periods × segments", remedy)
        return Counting(
            scan, [rule_for(n, each, source.column(each.name)) for n, each in enumerate(bins)], rows_per_group
        )

    @cached_property
    def _training(self) -> tuple[Source, Scan]:
        if self._train is None:
            source, condition = self.source, self.conditions["train_where"]
        else:
            source = self.session.open(self._train, self.spec)
            condition = condition_for(source, self.spec.train_where, self.spec)
        scan = source.scan().where(users_condition(condition))
        if not source.runner.query(scan.any_row()):
            raise DataError(f"The training data in {source.title} has no rows. Check --train and --train-where.")
        unknown = source.scan().where(f"{scan.conditions[0]} IS NULL") if self._train is None else None
        if unknown and source.runner.query(unknown.any_row()):
            self.messages.warn(
                "--train-where is NULL for some rows, which count as not training. --where can drop them."
            )
        return source, scan

    def _count_training(self) -> None:
        source, rows = self._training
        scan = source.scan(self.spec.segment).where(" AND ".join(rows.conditions))
        groups, rows_per_group = 1, WAREHOUSE_GROUP
        if self.spec.segment:
            survey = Survey(source, scan, self.spec.but(period=None), self.messages, sparing=False)
            groups, rows_per_group = len(survey.timeline.sizes(["all"])["all"]), survey.rows_per_group
        counts = self.count(self._counting(source, scan, groups, rows_per_group), source)
        self.spec = with_training_counts(self.spec, counts)
