"""Makes the site's pages for the public names and the commands, when MkDocs builds it."""

from collections.abc import Iterator
from typing import Any

import click
import griffe
from mkdocs.structure.files import File, Files

import grayzone as gz
from grayzone.cli import main

MODULES = "stats", "selective", "ordinal", "plot", "sklearn", "torch", "keras"
TOPICS = {
    "bands": (
        "Bands and rules",
        "select_band Band Targets Costs Budget Youden Rule select_bands Bands ScoreTable "
        "set_num_threads get_num_threads",
    ),
    "intervals": (
        "Intervals and reports",
        "evaluate Evaluation Estimate bootstrap_ci bootstrap_difference delong_test compare_groups "
        "bootstrap_curve Curve cms_to_stats sample_size make_report Report",
    ),
    "calibration": (
        "Calibration",
        "reliability Reliability top_label bootstrap_calibration expected_calibration_error "
        "expected_calibration_error_quantiles brier_score brier_decomposition",
    ),
    "service": ("Audits, monitors and cascades", "plan_audit Audit Monitor cascade Cascade"),
    "kirad": (
        "The names of kirad.metrics",
        "IndetSnSpArray IndetRocCurve IndetSnEqSpGraph BinaryLabeledScores midpoints_with_infs "
        "binary_indet_confusion_matrix bootstrap_confusion_matrix pareto_2d_indices "
        "running_argmax_indices set_max_pairs get_max_pairs",
    ),
}
EXAMPLES = "The examples assume `import numpy as np` and `import grayzone as gz`"


def python_pages() -> Iterator[tuple[str, str]]:
    listed = {name for _, names in TOPICS.values() for name in names.split()}
    if unlisted := set(gz.__all__) - listed - set(MODULES):
        raise ValueError(f"the reference lacks {sorted(unlisted)}; add them to TOPICS")
    for page, (title, names) in TOPICS.items():
        entries = (f"::: grayzone.{name}" for name in names.split())
        yield f"api-{page}", "\n\n".join([f"# {title}", f"{EXAMPLES}.", *entries])
    # Griffe reads the source, so the site can be built without torch or Keras.
    package = griffe.load("grayzone", search_paths=["python"], allow_inspection=False)
    for module in MODULES:
        exported = list(map(str, package[module].exports))
        entries = (
            f"::: grayzone.{module}.{name}"
            for name in exported
            if not is_shared(package, module, name)
        )
        start = f"# grayzone.{module}", package[module].docstring.value
        yield (
            f"api-{module}",
            "\n\n".join([*start, f"{EXAMPLES}, and this module's names.", *entries]),
        )


def is_shared(package: Any, module: str, name: str) -> bool:
    """Whether the module only offers one of the package's own names again."""
    return (
        name in gz.__all__ and package[module][name].canonical_path == package[name].canonical_path
    )


def commands_page() -> str:
    parts = ["# Commands"]
    for name, command in main.commands.items():
        context = click.Context(command, info_name=f"grayzone {name}", terminal_width=88)
        parts += [f"## grayzone {name}", f"```text\n{command.get_help(context)}\n```"]
    return "\n\n".join(parts)


def on_files(files: Files, config: Any) -> Files:
    for name, content in [*python_pages(), ("commands", commands_page())]:
        files.append(File.generated(config, f"reference/{name}.md", content=content))
    return files
