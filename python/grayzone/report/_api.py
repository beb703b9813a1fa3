"""`make_report` and `Report`. What they need is imported on first use, as it is heavy."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from grayzone._band import Band
from grayzone._inputs.scalars import Rng, as_choice, as_seed
from grayzone._messages import OptionError
from grayzone._stored import Stored
from grayzone._writing import NO_INPUTS, Inputs
from grayzone.files._dialect import QUOTES, Dialect
from grayzone.inference._results import Evaluation, estimate_record
from grayzone.report._results import Results
from grayzone.report.study._describing import described
from grayzone.report.study._roles import Roles
from grayzone.report.study._tests import MarkerDirectionError
from grayzone.rules._rule import Rule
from grayzone.stats._given import GivenStatistics, as_statistics

Columns = str | Sequence[str]
PathLike = str | os.PathLike[str]


class Report(Stored):
    """What `make_report` returns. It prints as the command does, and is a page in a notebook.

    Its pickle holds its numbers, and none of the rows.

    Examples
    --------
    >>> data = {"ill": [0, 0, 1, 0, 1, 1] * 10, "crp": [1, 2, 3, 4, 5, 6] * 10}
    >>> report = gz.make_report(data, label="ill", score="crp", rules=gz.Youden())
    >>> print(str(report).splitlines()[0])
    Accuracy of crp in detecting ill = 1
    """

    def __init__(self, results: Results, inputs: Inputs) -> None:
        self._results, self._inputs = results, inputs

    def __getstate__(self) -> dict[str, Any]:
        return {"_results": self._results, "_inputs": replace(self._inputs, files=())}

    @property
    def results(self) -> dict[tuple[str, int, str], Evaluation]:
        """By marker, its rule's number from 0, and cohort. Thresholds are in the marker's units.

        A marker's pathways with a second test are numbered after its rules, in the same order.
        """
        return {
            (each.test.marker.name, each.test.number, each.cohort.name): each.sampled
            for each in self._results.by_test
        }

    @property
    def missed(self) -> list[str]:
        """A sentence for each requirement that is not met."""
        from grayzone.report._saving import missed_goals

        return missed_goals(self._results)

    def to_dataframe(self) -> Any:
        """Return `results` as a pandas DataFrame, with a row for each statistic. Needs pandas."""
        import pandas

        return pandas.DataFrame(
            {"marker": marker, "rule_number": rule, "cohort": cohort, "statistic": name}
            | estimate_record(each)
            for (marker, rule, cohort), result in self.results.items()
            for name, each in result.items()
        )

    def to_json(self) -> str:
        """Return every figure, with subgroups and differences, as ``--json`` writes them."""
        return self._content("json")

    def save(
        self,
        *,
        html: PathLike | None = None,
        docx: PathLike | None = None,
        json: PathLike | None = None,
        band: PathLike | None = None,
        export: PathLike | None = None,
    ) -> None:
        """Write these files, all of them or none.

        No output may be an input, lie in a folder of inputs, or replace a file of another type.

        Parameters
        ----------
        html, docx, json : str or path, optional
        band : str or path, optional
            For the band of the first score and rule.
        export : str or path, optional
            A folder, for each table as CSV and LaTeX and each figure as PDF and PNG. They
            replace those of any earlier export there.
        """
        from grayzone.report._saving import Destinations

        given = {"html": html, "docx": docx, "json": json, "band": band}
        paths = {kind: Path(path) for kind, path in given.items() if path is not None}
        if not paths and export is None:
            raise ValueError('there is nothing to save; pass a file, as in html="report.html"')
        folder = None if export is None else Path(export)
        Destinations(paths, folder).write(self._results, self._inputs)

    def __repr__(self) -> str:
        return self._content("text")

    def _content(self, kind: str) -> str:
        from grayzone.report._saving import content_of

        return str(content_of(kind, self._results))

    def _repr_html_(self) -> str:
        """In a frame, which keeps the page's styles out of the notebook."""
        page = self._content("html")
        style = "width: 100%; height: 42rem; border: 1px solid #bbb; resize: vertical"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(page)}"></iframe>'


def make_report(
    data: Any,
    *,
    label: str,
    score: Columns,
    rules: Rule | Band | Sequence[Rule | Band] = (),
    cutoffs: Mapping[str, Sequence[str]] | None = None,
    positive: Any = (),
    negative: Any = (),
    exclude: Any = (),
    invalid: Any = (),
    calls: Sequence[str] | None = None,
    then: str | None = None,
    then_calls: Sequence[str] | None = None,
    low: Columns = (),
    risk: Columns = (),
    cluster: str | None = None,
    strata: str | None = None,
    weight: str | None = None,
    stake: str | None = None,
    count: str | None = None,
    test: Any = None,
    split: str | None = None,
    test_value: Any = "test",
    tune_value: Any = None,
    by: Columns = (),
    cut: Mapping[str, Sequence[float]] | None = None,
    compare: str | None = None,
    compare_scores: bool = False,
    compare_cohorts: bool = False,
    prevalence: float | Sequence[float] = (),
    statistics: GivenStatistics = None,
    require: str | Sequence[str] = (),
    require_overall: str | Sequence[str] = (),
    title: str | None = None,
    classes: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    roc_bands: bool = False,
    num_bins: int = 15,
    bin_strategy: str = "quantile",
    num_bootstrap: int = 2000,
    method: str = "auto",
    confidence_level: float = 0.95,
    rng: Rng = 0,
    executor: Any = None,
    censored: bool = False,
    drop_incomplete: bool = False,
    own_rows: bool = False,
    unverified: bool = False,
    match_case: bool | None = None,
    keep_codes: bool = False,
    short_rows: bool = False,
    row_names: bool | None = None,
    quotes: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Report:
    """Make the analysis of ``grayzone report``: markers, rules and cohorts, with a paper's tables.

    It needs the ``report`` extra. docs/gallery/paper.md goes through an example.

    Parameters
    ----------
    data : DataFrame, dict of columns, or paths
        Of pandas, polars (lazy too) or Arrow; or a file, a folder, a pattern or a list of files.
    label : str
    score : str or list of str
    rules : Rule or Band, or a list of them
        Each rule is applied to every score, and `cutoffs` come after them. A band is for a lone
        score, and gives its direction. With neither, the report is of the AUROC.
    cutoffs : dict, optional
        For a score, when it is negative and when positive: ``{"ptau": ("<=0.0037", ">0.0073")}``.
    low, risk : str or list of str
        The scores whose low values mean positive, and those that are probabilities.
    then : str, optional
        A second test, which settles what a band leaves open: a column of calls, or a score that
        has `cutoffs`.
    count : str, optional
        In a frequency table, the column that says how many cases each row stands for.
    test : DataFrame or path, or a list or a dict of them, optional
        Validation cohorts, which a dict names. The rules are tuned on `data`.
    by : str or list of str
    cut : dict, optional
        For a `by` column of numbers, the edges of its groups: ``{"age": [50, 65]}``.
    compare : str, optional
        A further score, which each of the others is tested against.
    compare_scores, compare_cohorts : bool
        Test every pair of scores, or of cohorts.
    prevalence : float or list of float
    statistics : dict, optional
        As in `bootstrap_ci`.
    require, require_overall : str or list of str
        Goals such as ``"ppv>=0.99"``, for `Report.missed`. Those of `require` must hold in every
        `by` group too.
    title : str, optional
    classes : pair of str, optional
        What the negatives and the positives have, such as ``("benign disease", "cancer")``.
    names, units : dict, optional
        What to call a column or a cohort, and a score's unit.
    num_bins, bin_strategy
        As in `reliability`.
    num_bootstrap, method, confidence_level, rng, executor
        As in `bootstrap_ci`. The method may also be "wilson" or "clopper-pearson".
    positive, negative, exclude, invalid, calls, then_calls, cluster, strata, weight, stake, split
        As the command's options of the same names.
    test_value, tune_value, roc_bands, censored, drop_incomplete, own_rows, unverified
        Likewise.
    keep_codes, short_rows, quotes, decimal, sheet, encoding
        Likewise.
    match_case, row_names : bool, optional
        False is as ``--ignore-case`` and ``--no-row-names``.

    Returns
    -------
    Report

    Examples
    --------
    >>> data = {"outcome": ["well", "well", "ill", "well", "ill", "ill"] * 10}
    >>> data["crp"] = [0, 1, 2, 3, 4, 5] * 10
    >>> cutoffs = {"crp": ("<=1", ">3")}
    >>> report = gz.make_report(data, label="outcome", positive="ill", score="crp", cutoffs=cutoffs)
    >>> report.results["crp", 0, "All rows"]["indet_frac"]
    Indeterminate share: 0.333 (0.227 to 0.459, modified-wilson)
    """
    from grayzone.report import _arguments as given
    from grayzone.report._running import run
    from grayzone.report.load._workers import Workers

    try:
        roles = Roles(
            label=str(label),
            scores=given.scores(score),
            compare=given.word("compare", compare),
            then=given.word("then", then),
            positive=given.words(positive),
            negative=given.words(negative),
            exclude=given.words(exclude),
            invalid=given.words(invalid),
            calls=tuple(given.words(calls)) or None,
            then_calls=tuple(given.words(then_calls)) or None,
            weight=given.word("weight", weight),
            count=given.word("count", count),
            cluster=given.word("cluster", cluster),
            strata=given.word("strata", strata),
            stake=given.word("stake", stake),
            by=given.words(by),
            cut=given.edges(cut or {}),
            split=given.word("split", split),
            test_value=given.word("test_value", test_value) or "",
            tune_value=given.word("tune_value", tune_value),
            risks=given.words(risk),
            censored=censored,
            drop_incomplete=drop_incomplete,
            own_rows=own_rows,
            unverified=unverified,
            dialect=Dialect(
                sheet=given.word("sheet", sheet),
                encoding=encoding,
                decimal=decimal and as_choice("decimal", decimal, (".", ",")),
                quotes=quotes and as_choice("quotes", quotes, QUOTES),
                row_names=row_names,
                short_rows=short_rows,
                keep_codes=keep_codes,
                match_case=match_case,
            ),
        )
        study = described(
            roles,
            given.choices(roles, rules, cutoffs or {}),
            low=given.words(low),
            prevalences=given.as_list(prevalence),
            require=given.words(require),
            require_overall=given.words(require_overall),
            names=given.names(test, title, classes, names or {}, units or {}),
            statistics=as_statistics(statistics),
            compare_scores=compare_scores,
            compare_cohorts=compare_cohorts,
            method=method,
            confidence_level=confidence_level,
            num_bootstrap=num_bootstrap,
            seed=as_seed(rng),
            num_bins=num_bins,
            bin_strategy=bin_strategy,
            roc_bands=roc_bands,
        )
        study.settings(executor)  # which checks the executor before any row is read
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            sources = given.sources(data, test, Path(scratch))
            results = run(study, sources, Workers(executor), given.term)
    except (OptionError, MarkerDirectionError) as error:
        raise given.in_own_terms(error) from None
    return Report(results, sum((each.inputs for each in sources), NO_INPUTS))
