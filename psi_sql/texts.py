"""Everything that the reports say, in English and in Chinese."""

from collections.abc import Mapping
from typing import Any, Literal

from psi_sql.values import as_number

Language = Literal["en", "zh"]

TEXTS: dict[str, tuple[str, str]] = {
    "missing_rose": ("missing rose from {before} to {after}", "缺失率从 {before} 升至 {after}"),
    "missing_fell": ("missing fell from {before} to {after}", "缺失率从 {before} 降至 {after}"),
    "other_rose": ("new or rare values rose from {before} to {after}", "新值或罕见值占比从 {before} 升至 {after}"),
    "other_fell": ("new or rare values fell from {before} to {after}", "新值或罕见值占比从 {before} 降至 {after}"),
    "value_rose": ("the value {bin} rose from {before} to {after}", "取值 {bin} 的占比从 {before} 升至 {after}"),
    "value_fell": ("the value {bin} fell from {before} to {after}", "取值 {bin} 的占比从 {before} 降至 {after}"),
    "bin_rose": ("{bin} rose from {before} to {after}", "{bin} 占比从 {before} 升至 {after}"),
    "bin_fell": ("{bin} fell from {before} to {after}", "{bin} 占比从 {before} 降至 {after}"),
    # Statuses, comparisons and names.
    "shifted": ("shifted", "显著偏移"),
    "watch": ("watch", "需关注"),
    "inconclusive": ("inconclusive", "无法判定"),
    "stable": ("stable", "稳定"),
    "baseline": ("baseline", "基准期"),
    "no_reference": ("no reference", "无参照"),
    "previous": ("previous", "上一期"),
    "against_baseline": ("Against the baseline {span}", "对比基准期 {span}"),
    "against_training": ("Against the training data", "对比训练数据"),
    "against_previous": ("Against the previous period", "对比上一期"),
    "training": ("training data", "训练数据"),
    "all": ("Current data", "当前数据"),
    "(other)": ("(other)", "（其他）"),
    "(missing)": ("(missing)", "（缺失）"),
    "one_feature": ("1 feature", "1 个特征"),
    "features": ("{count:,} features", "{count:,} 个特征"),
    "row_total": ("{count:,} rows", "{count:,} 条样本"),
    "and_more": ("{names} and {count:,} more", "{names}，另有 {count:,} 个"),
    "comma": (", ", "、"),
    # The verdict.
    "title": ("Population stability report", "群体稳定性（PSI）报告"),
    "dated": ("{period}: {verdict}", "{period}：{verdict}"),
    "verdict_both": (
        "{shifted} of {features} shifted, and {watch} more to watch",
        "{features}中 {shifted} 个显著偏移，另有 {watch} 个需关注",
    ),
    "verdict_shifted": ("{shifted} of {features} shifted", "{features}中 {shifted} 个显著偏移"),
    "verdict_watch": ("{watch} of {features} to watch, none shifted", "{features}中 {watch} 个需关注，无显著偏移"),
    "verdict_inconclusive": (
        "No move found, but {inconclusive} of {features} could not be judged",
        "未发现偏移，但 {features}中有 {inconclusive} 个无法判定",
    ),
    "verdict_stable": ("Every feature is stable", "所有特征均稳定"),
    "verdict_baseline": ("Part of the baseline, so not judged", "属于基准期，不作判定"),
    "verdict_no_reference": ("Nothing to compare with", "没有可对比的参照"),
    "by_worst_segment": ("each feature counts by its worst segment", "各特征按最差的客群计"),
    "by_worst_period": ("each feature counts by its worst period", "各特征按最差的一期计"),
    "more_segments": ("{count} of {total} moved", "{total} 个中 {count} 个有偏移"),
    "or_earlier": ("{period} or earlier", "{period} 或更早"),
    "more_moved": ("Show the other {count:,}", "显示其余 {count:,} 个"),
    "moved_earlier": ("Last moved in an earlier period: {names}.", "此前曾偏移（括号内为最近一次）：{names}。"),
    "thin_newest": (
        "{period} has {rows:,} rows, under half of the usual {usual:,}. It may be incomplete.",
        "{period} 只有 {rows:,} 条样本，不足通常水平（{usual:,} 条）的一半，数据可能不完整。",
    ),
    "gaps": ("These periods have no rows: {names}.", "以下各期没有样本：{names}。"),
    "new_segments": (
        "These segments have no reference, so are not judged: {names}.",
        "以下客群无参照，未作判定：{names}。",
    ),
    "more_warnings": ("Further warnings, under Method: {count:,}", "另有 {count:,} 条警告，见“方法说明”。"),
    "all_warnings": ("Warnings: {count:,}. See the sheet Method.", "有 {count:,} 条警告，见“方法说明”工作表。"),
    "doubted": ("{cause}; {doubt}", "{cause}；{doubt}"),
    "why_chance": ("too few rows to rule out chance", "样本太少，无法排除随机波动"),
    "why_blind": (
        "one bin holds over 80% of the reference, and may hide a move",
        "参照样本超过 80% 落在同一箱，可能掩盖偏移",
    ),
    "why_no_values": ("every value is missing, and missing values are left out", "取值全部缺失，而缺失值不参与计算"),
    "why_no_reference": ("there is nothing to compare with", "没有可对比的参照"),
    # Columns.
    "feature": ("Feature", "特征"),
    "period": ("Period", "期次"),
    "segment": ("Segment", "客群"),
    "against": ("Comparison", "对比方式"),
    "reference": ("Reference", "参照"),
    "psi": ("PSI", "PSI"),
    "status": ("Status", "状态"),
    "noise": ("Noise level", "噪声水平"),
    "row_count": ("Rows", "样本数"),
    "reference_row_count": ("Reference rows", "参照样本数"),
    "top_bin": ("Top bin", "贡献最大的分箱"),
    "top_rate": ("Top bin share", "该箱占比"),
    "top_reference_rate": ("Top bin reference share", "该箱参照占比"),
    "missing_rate": ("Missing", "缺失率"),
    "reference_missing_rate": ("Reference missing", "参照缺失率"),
    "empty_psi": ("PSI from empty bins", "空箱贡献的 PSI"),
    "points_shift": ("Points shift", "平均分值变化"),
    "bin": ("Bin number", "分箱序号"),
    "label": ("Bin", "分箱"),
    "rate": ("Share", "占比"),
    "reference_rate": ("Reference share", "参照占比"),
    "rate_used": ("Share used", "计算所用占比"),
    "reference_rate_used": ("Reference share used", "计算所用参照占比"),
    "part": ("Adds to PSI", "PSI 贡献"),
    "since": ("Moved since", "偏移起始期"),
    "trend": ("Trend", "趋势"),
    "why": ("Largest move", "主要变化"),
    # Sections and sheets.
    "summary": ("Summary", "概要"),
    "heat_map": ("PSI by period", "各期 PSI"),
    "all_features": ("PSI by feature", "各特征 PSI"),
    "in_depth": ("Feature in depth", "特征详情"),
    "results": ("Results", "全部结果"),
    "detail": ("Bin detail", "分箱明细"),
    "method": ("Method", "方法说明"),
    "bins": ("Bins", "分箱定义"),
    "sql": ("SQL", "SQL"),
    "conventions": ("Conventions", "计算约定"),
    "messages": ("Warnings and notes", "警告与提示（英文原文）"),
    "continued": ("More rows than a sheet holds: continued on {names}.", "行数超过单个工作表的上限，续见 {names}。"),
    "shortened": ("… [{count:,} more characters do not fit in a cell]", "…［另有 {count:,} 个字符超出单元格上限］"),
    "prepared_by": ("Prepared by", "编制人"),
    "reviewed_by": ("Reviewed by", "复核人"),
    "date": ("Date", "日期"),
    # The page's controls and charts.
    "print": ("Print", "打印"),
    "search": ("Search features", "搜索特征"),
    "sort": ("Sort", "排序"),
    "sort_period": ("Worst in {period}", "按 {period} 从差到好"),
    "sort_any": ("Worst overall", "按最差值"),
    "sort_name": ("Name", "按名称"),
    "sort_source": ("Column order", "按原始列顺序"),
    "only_moved": ("Only those that moved", "只看有偏移的特征"),
    "worst_segment": ("Worst of all segments", "所有客群中的最差值"),
    "heat_map_hint": ("Choose a cell to see how it was computed.", "点击单元格可查看计算过程。"),
    "scroll_hint": ("Scroll sideways for the other periods.", "左右滚动可查看其余各期。"),
    "showing": ("Showing {count} of {total} features.", "显示 {total} 个特征中的 {count} 个。"),
    "show_more": ("Show more", "显示更多"),
    "latest_periods": ("The latest {count} of {total} periods.", "共 {total} 期，此处为最近 {count} 期。"),
    "printed_features": (
        "The chosen feature, then the worst of those that moved, up to {count}.",
        "以下为所选特征，以及偏移最严重的特征（最多 {count} 个）。",
    ),
    "thin": ("under half the rows of nearby periods", "样本数不足邻近各期的一半"),
    "no_rows": ("no rows", "无样本"),
    "needs_script": (
        "The heat map and the charts need JavaScript, in a browser from 2023 or later.",
        "热力图和图表需要启用 JavaScript，并使用 2023 年及以后的浏览器。",
    ),
    "chart_trend": ("PSI over time", "PSI 趋势"),
    "chart_distribution": ("Reference and current distributions", "参照分布与当期分布"),
    "chart_shares": ("Bin shares over time", "各分箱占比的变化"),
    "arithmetic": ("The arithmetic, bin by bin", "逐箱计算过程"),
    "reference_is": ("Reference: {name}", "参照：{name}"),
    "total": ("Total", "合计"),
    "counts_as": ("counts as {rate}", "按 {rate} 计"),
    "mostly_empty": (
        "{part} of this PSI comes from bins that are empty on one side, so it depends on the rule for empty bins.",
        "该 PSI 中有 {part} 来自一侧为空的分箱，因此其大小取决于空箱的处理规则。",
    ),
    "legend_shifted": ("over {shifted:g}", "大于 {shifted:g}"),
    "legend_watch": ("{watch:g} to {shifted:g}", "{watch:g} 至 {shifted:g}"),
    "legend_inconclusive": ("few rows, or coarse bins", "样本太少或分箱过粗"),
    "legend_stable": ("under {watch:g}", "小于 {watch:g}"),
    "legend_baseline": ("part of its own reference", "本身属于参照"),
    "legend_no_reference": ("nothing to compare with", "没有可对比的数据"),
    # The method.
    "source": ("Data", "数据来源"),
    "in_memory": ("data in memory", "内存中的数据"),
    "stored_counts": ("stored counts of {source}", "{source} 的已存储计数"),
    "where": ("Filter", "筛选条件"),
    "train": ("Training data", "训练数据"),
    "train_where": ("Training filter", "训练数据筛选条件"),
    "period_column": ("Period column", "时间列"),
    "by_day": ("{column}, by day", "{column}，按日"),
    "by_week": ("{column}, by week from Monday", "{column}，按周（周一起）"),
    "by_month": ("{column}, by month", "{column}，按月"),
    "by_quarter": ("{column}, by quarter", "{column}，按季"),
    "by_year": ("{column}, by year", "{column}，按年"),
    "periods": ("Periods", "期次范围"),
    "measured": ("Measured", "监控范围"),
    "target": ("Target", "目标变量"),
    "made": ("Made", "生成信息"),
    "made_by": ("{time} UTC, by psi_sql {version}", "{time} UTC，psi_sql {version}"),
    "fitted_by": ("Binning", "分箱方法"),
    "bins_id": ("Bins id", "分箱指纹"),
    "fitted_quantile": ("equal shares", "等频"),
    "fitted_width": ("equal widths", "等距"),
    "fitted_chimerge": ("ChiMerge", "卡方分箱"),
    "fitted_discrete": ("a bin per value", "每个取值一箱"),
    "fitted_frequency": ("frequent values", "高频取值"),
    "fitted_given": ("as given", "人工指定"),
    "left_out": ("{bin} is left out", "{bin}不参与计算"),
    "with_points": ("{bin}: {points:g} points", "{bin}：{points:g} 分"),
    "sent_to": ("{bin} counts in {target}", "{bin}并入 {target}"),
    "formula": (
        "PSI = Σ (share − reference share) × ln(share ÷ reference share), over the bins.",
        "PSI = Σ（占比 − 参照占比）× ln（占比 ÷ 参照占比），对所有分箱求和。",
    ),
    "rule_bins": (
        "Every period and segment uses the same bins. NULL and NaN go to (missing), and values that no bin names go to "
        "(other), unless the list of bins says otherwise.",
        "所有期次和客群使用同一套分箱。NULL 和 NaN 归入（缺失），不属于任何分箱的取值归入（其他），"
        "分箱定义中另有说明的除外。",
    ),
    "rule_floor": (
        "A bin that is empty on one side counts there as a share of {empty}. Empty on both sides, it adds nothing.",
        "某箱仅一侧为空时，该侧占比按 {empty} 计；两侧均为空时不计入。",
    ),
    "rule_add_one": (
        "The shares used are (rows + 1) ÷ total rows. A special, (other) or (missing) bin that is empty on both sides "
        "adds nothing.",
        "计算所用占比为（该箱样本数 + 1）÷ 总样本数。特殊值、（其他）和（缺失）箱两侧均为空时不计入。",
    ),
    "rule_status": (
        "A feature is stable under {watch:g}. It is to watch from {watch:g}, and shifted over {shifted:g}, if the move "
        "is also beyond chance.",
        "PSI 小于 {watch:g} 为稳定；在变化超出随机波动的前提下，达到 {watch:g} 为需关注，大于 {shifted:g} 为显著偏移。",
    ),
    "rule_chance": (
        "Beyond chance means that Pearson's X² and the G statistic of the counts both exceed χ²(1−α, k−1), where "
        "α is {alpha:g} and k counts the bins with rows. Otherwise the status is inconclusive, as it is when a low PSI "
        "rests on one wide bin with over 80% of the reference.",
        "“超出随机波动”指计数表的 Pearson X² 与 G 统计量均大于 χ²(1−α, k−1)，其中 α = {alpha:g}，k 为有样本的箱数；"
        "否则记为无法判定。PSI 虽低、但参照样本超过 80% 落在同一个宽箱时，也记为无法判定。",
    ),
    "rule_noise": (
        "The noise level is the PSI that chance alone stays under: χ²(1−α, k−1) × (1/n + 1/m), for n rows and m "
        "reference rows. It decides nothing.",
        "噪声水平是仅由随机波动造成的 PSI 上限：χ²(1−α, k−1) × (1/n + 1/m)，n、m 分别为当期和参照的样本数。"
        "它仅供参考，不参与判定。",
    ),
    "rule_baseline": ("The baseline's periods are pooled into one reference.", "基准期内各期的样本合并为一个参照。"),
    "rule_previous": (
        "The previous period is the nearest earlier one with rows.",
        "上一期指此前最近的、有样本的一期。",
    ),
    "rule_segment": ("Each segment is compared with its own reference rows.", "每个客群只与参照中的同一客群对比。"),
    "rule_privacy": (
        "This report holds counts per bin and the bins' labels, and no row of the data.",
        "本报告只含各分箱的计数和标签，不含任何明细记录。",
    ),
    "sql_intro": (
        "The SQL computes these results from the data: {comparisons}.",
        "所附 SQL 可由数据直接算出结果：{comparisons}。",
    ),
    "sql_intro_no_table": (
        "With the data in a table called source, the SQL computes these results: {comparisons}.",
        "将数据放入名为 source 的表后，所附 SQL 可直接算出结果：{comparisons}。",
    ),
    "sql_absent": (
        "These results come from stored counts. For the statement that reads the data, run psi-sql sql on the monitor.",
        "本结果由已存储的计数算出。如需读取源数据的语句，请对监控文件运行 psi-sql sql。",
    ),
    "sql_lines": ("{count:,} lines, printed only if opened", "共 {count:,} 行，展开后才会打印"),
    "notebook_hint": (
        "See .table, .detail, .plot() and .report() for the rest.",
        "其余内容见 .table、.detail、.plot() 和 .report()。",
    ),
}


def text(key: str, lang: Language = "en", **values: object) -> str:
    return TEXTS[key][lang == "zh"].format(**values)


def percent(rate: float) -> str:
    """Show a share, and never a small one as 0%.

    >>> percent(0.314), percent(0.021), percent(0.0002), percent(0)
    ('31%', '2.1%', '<0.1%', '0%')
    """
    if 0 < rate < 0.0005:
        return "<0.1%"
    return f"{rate:.0%}" if 0.0995 <= rate < 0.995 else f"{rate:.1%}".replace(".0%", "%")


def cause(row: Mapping[str, Any], lang: Language = "en") -> str:
    """Say in one line why a result row moved, or nothing if no share visibly did."""
    if row["top_bin"] is None:
        return ""
    before, after = row["top_reference_rate"], row["top_rate"]
    subject = {"(missing)": "missing", "(other)": "other"}.get(row["top_bin"])
    subject = subject or ("bin" if as_number(row["top_bin"]) is None else "value")  # "1 rose" would read as a count.
    key = f"{subject}_{'rose' if after >= before else 'fell'}"
    shown = percent(before), percent(after)
    if shown[0] == shown[1]:
        shown = f"{before:.2%}", f"{after:.2%}"
    return "" if shown[0] == shown[1] else text(key, lang, bin=row["top_bin"], before=shown[0], after=shown[1])
