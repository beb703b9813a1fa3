"""What the tests of a whole paper share."""

import csv
import html
import re
from pathlib import Path

import grayzone as gz

PAPER = (
    "--score marker --score other --score risk --sn 0.8 --sn 0.9 --sp 0.8 --sp 0.7 --youden "
    "--split fold --by site --by weight --prevalence 0.05 --prevalence 0.2"
)
RULES = gz.Targets(sn=0.8, sp=0.8), gz.Targets(sn=0.9, sp=0.7), gz.Youden()
SAME = {"num_bootstrap": 200, "rng": 0}


def table(name):
    with open(f"out/table-{name}.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def words_of(page):
    body = re.sub(r"(?s)<head>.*</head>|<img[^>]*>", "", Path(page).read_text("utf-8"))
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


def shifted(columns):
    """Another cohort, with all but the same results."""
    return columns | {"marker": columns["marker"] * 1.001}
