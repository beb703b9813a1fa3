"""The works that a methods paragraph can cite."""

import re
from collections.abc import Iterable

from grayzone.report._document import Reference

WORKS = [
    (
        "Begg CB, Greenes RA (1983). Assessment of diagnostic tests when disease verification is "
        "subject to selection bias. Biometrics 39:207-215."
    ),
    (
        "Birnbaum ZW, Klose OM (1957). Bounds for the variance of the Mann-Whitney statistic. Ann"
        " Math Stat 28:933-945."
    ),
    (
        "Bossuyt PM, Reitsma JB, Bruns DE, et al. (2015). STARD 2015: an updated list of "
        "essential items for reporting diagnostic accuracy studies. BMJ 351:h5527."
    ),
    (
        "Boyd K, Eng KH, Page CD (2013). Area under the precision-recall curve: point estimates "
        "and confidence intervals. ECML PKDD, LNCS 8190:451-466."
    ),
    (
        "Brown LD, Cai TT, DasGupta A (2001). Interval estimation for a binomial proportion. Stat"
        " Sci 16:101-133."
    ),
    (
        "Clopper CJ, Pearson ES (1934). The use of confidence or fiducial limits illustrated in "
        "the case of the binomial. Biometrika 26:404-413."
    ),
    (
        "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more "
        "correlated receiver operating characteristic curves. Biometrics 44:837-845."
    ),
    (
        "Donner A, Zou GY (2012). Closed-form confidence intervals for functions of the normal "
        "mean and standard deviation. Stat Methods Med Res 21:347-359."
    ),
    (
        "Efron B (1983). Estimating the error rate of a prediction rule: improvement on "
        "cross-validation. J Am Stat Assoc 78:316-331."
    ),
    "Efron B, Tibshirani RJ (1993). An Introduction to the Bootstrap. Chapman & Hall.",
    (
        "Fay MP (1999). Approximate confidence intervals for rate ratios from directly "
        "standardized rates with sparse data. Commun Stat Theory Methods 28:2141-2160."
    ),
    (
        "Holm S (1979). A simple sequentially rejective multiple test procedure. Scand J Stat "
        "6:65-70."
    ),
    (
        "Koopman PAR (1984). Confidence intervals for the ratio of two binomial proportions. "
        "Biometrics 40:513-517."
    ),
    (
        "Korn EL, Graubard BI (1998). Confidence intervals for proportions with small expected "
        "number of positive counts estimated from survey data. Survey Methodology 24:193-201."
    ),
    (
        "Newcombe RG (1998a). Interval estimation for the difference between independent "
        "proportions: comparison of eleven methods. Stat Med 17:873-890."
    ),
    (
        "Newcombe RG (1998b). Improved confidence intervals for the difference between binomial "
        "proportions based on paired data. Stat Med 17:2635-2650."
    ),
    (
        "Obuchowski NA (1997). Nonparametric analysis of clustered ROC curve data. Biometrics "
        "53:567-578."
    ),
    (
        "Thompson WR (1936). On confidence ranges for the median and other expectation "
        "distributions for populations of unknown distribution form. Ann Math Stat 7:122-128."
    ),
    (
        "Welch BL (1947). The generalization of Student's problem when several different "
        "population variances are involved. Biometrika 34:28-35."
    ),
    (
        "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. "
        "J Am Stat Assoc 22:209-212."
    ),
    "Youden WJ (1950). Index for rating diagnostic tests. Cancer 3:32-35.",
    (
        "Zou GY, Donner A (2008). Construction of confidence limits about effect measures: a "
        "general approach. Stat Med 27:1693-1702."
    ),
]


def cited_in(sentences: Iterable[str], version: str) -> list[Reference]:
    """A work is cited by its first author's name, with its year soon after. grayzone's is last."""
    text = "\n".join(sentences)

    def is_cited(work: str) -> bool:
        author, year = work.split()[0], re.findall(r"\((\d{4}[ab]?)\)", work)[0]
        return re.search(rf"\b{author}\b[^\d\n]{{0,40}}{year}\b", text) is not None

    own = f"grayzone, version {version} [software]: exact thresholds and intervals for tests "
    own += "that may answer indeterminate."
    return [Reference(each) for each in [*filter(is_cited, WORKS), own]]
