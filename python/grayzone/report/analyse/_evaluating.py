"""One index test on one set of cases."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from grayzone._band import Band
from grayzone.inference._evaluate import evaluation_of
from grayzone.inference._results import Estimate, Evaluation, result_in_own_units, without_scores
from grayzone.inference._summary import with_intervals
from grayzone.inference.fits._model import Model
from grayzone.inference.fits._pathway import Pathway
from grayzone.inference.resample._engine import Settings
from grayzone.report.load._cases import Cases
from grayzone.report.study._study import Study
from grayzone.report.study._tests import IndexTest
from grayzone.rules._rule import Rule
from grayzone.stats._at_prevalence import restated

_ANY_BAND = Band(0, 0)
"""The invalid share is the same under every band."""


@dataclass(frozen=True)
class Evaluator:
    study: Study
    executor: Any = None
    shows_progress: bool = False

    @cached_property
    def settings(self) -> Settings:
        return self.study.settings(self.executor, self.shows_progress)

    def settings_by(self, method: str) -> Settings:
        return replace(self, study=replace(self.study, method=method)).settings

    @property
    def bootstrap_settings(self) -> Settings:
        """For what the textbook methods do not cover, such as a paired difference."""
        return self.settings_by("auto") if self.study.is_textbook else self.settings

    @np.errstate(all="ignore")
    def evaluations(
        self, test: IndexTest, cases: Cases, band: Band | None, *, is_tuned: bool = False
    ) -> dict[float | None, Evaluation]:
        """At the sample's prevalence and at each stated one. The band is oriented."""
        sample, settings = cases.sample(test.marker), self.settings
        if sample.num_units == 1:  # there is nothing to resample
            settings = self.settings_by("auto")
        choice = test.rule if is_tuned else band
        found: dict[float | None, Evaluation] = {}
        model: Model | None = None
        for prevalence in None, *test.prevalences:
            # One set of resamples serves every prevalence that leaves these as they are.
            added = restated(self.study.added_to(test), prevalence)
            if model is None or model.added != added:
                model = (
                    Pathway(*cases.sample_with_steps(test), choice, added, settings, band)
                    if test.then and choice
                    else Model(sample, choice, added, settings, band)
                )
            found[prevalence] = self._in_users_terms(test, evaluation_of(model, prevalence))
        if self.study.roles.invalid and not test.then:
            changed = self._with_invalid(test, cases, choice or _ANY_BAND, band, settings)
            found = {p: replace(e, _estimates={**e, **changed}) for p, e in found.items()}
        return found

    def _with_invalid(
        self,
        test: IndexTest,
        cases: Cases,
        choice: Band | Rule,
        band: Band | None,
        settings: Settings,
    ) -> dict[str, Estimate]:
        """The statistics that count invalid results. With no second test, those get no answer."""
        alone = everyone = Pathway(*cases.sample_with_steps(test), choice, {}, settings, band)
        if cases.num_unlabelled and not self.study.roles.unverified:  # the share needs no labels
            any_labels = np.zeros(len(cases.unlabelled(test, band).zones), bool)
            rows = cases.labelled_as(test.marker, any_labels).sample_with_steps(test)
            everyone = Pathway(*rows, _ANY_BAND, {}, settings)
        fits = {k: fit for k, fit in alone.fits().items() if band and k in ("sn_itd", "sp_itd")}
        fits["invalid_rate"] = everyone.share("invalid_rate")
        return dict(with_intervals(fits, [alone.resamples], list))

    @staticmethod
    def _in_users_terms(test: IndexTest, result: Evaluation) -> Evaluation:
        if test.marker.calls:
            return without_scores(result)
        return result_in_own_units(result, test.marker.low_is_positive)
