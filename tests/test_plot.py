import io

import numpy as np
import pytest

import grayzone as gz
from helpers import binormal

plot = pytest.importorskip("grayzone.plot")


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure().subplots()


def svg_size(ax):
    file = io.BytesIO()
    ax.figure.savefig(file, format="svg")
    return file.tell()


def test_a_million_points_make_small_and_faithful_plots(ax):
    data = binormal(1_000_000)
    curve, graph = gz.IndetRocCurve.build(**data), gz.IndetSnEqSpGraph.build(**data)
    x, y = plot.roc_curves({0: curve}, ax=ax).lines[-1].get_data()
    assert len(x) < 5000
    assert np.sum(np.diff(x) * (y[1:] + y[:-1])) / 2 == pytest.approx(curve.auc(), abs=1e-4)
    x, y = plot.sn_eq_sp(graph, ax=ax).lines[-1].get_data()
    np.testing.assert_array_equal(y, graph.at_budget(x).min_sn_sp)
    x, y = plot.thresholds(graph, low_is_positive=True, ax=ax).lines[-1].get_data()
    np.testing.assert_array_equal(y, -graph.at_budget(x).upper_thresh)
    plot.distributions(gz.Band(0, 1), **data, ax=ax)
    assert svg_size(ax) < 300_000


def test_distributions_are_weighted_shares_in_the_users_units(ax):
    data = {"y_true": [0, 0, 1], "y_score": [9, 5, 1], "weights": [3, 1, 5]}
    band, negatives, _ = plot.distributions(
        gz.Band(2, 6, low_is_positive=True), **data, ax=ax
    ).patches
    assert (band.get_x(), band.get_width()) == (2, 4)
    heights, edges, _ = negatives.get_data()
    assert (heights[-1], heights.sum(), edges[-1]) == (0.75, 1, 9)


def test_curves_differ_in_more_than_colour(ax):
    pairs = gz.IndetSnSpArray.build(**binormal(50))
    plot.roc_curves({budget: pairs.roc_curve(budget) for budget in (0, 0.1, 0.2, 0.4)}, ax=ax)
    assert len({line.get_linestyle() for line in ax.lines[1:]}) == 4


def test_the_reliability_diagram_shows_the_table(ax):
    table = gz.reliability(y_true=[0, 1, 1], y_prob=[0.1, 0.1, 0.9], num_bins=3)
    plot.reliability_diagram(table, ax=ax)
    assert ax.lines[-1].get_xydata().tolist() == [[0.1, 0.5], [0.9, 1]]
    assert ax.collections[0].get_segments()[1][0, 1] == table.accuracy_low[2]
    assert [text.get_text() for text in ax.texts] == ["2", "1"]


def test_a_forest_takes_any_name_and_any_estimate(ax):
    tables = {r"$\bad{$": [9, 3, 0, 2, 8, 0], 2: [9, 0, 0, 2, 8, 0], None: [9, 0, 0, 2, 0, 0]}
    estimates = {name: gz.evaluate(counts=cells)["lr_pos"] for name, cells in tables.items()}
    svg_size(plot.forest(estimates, ax=ax))
    assert [label.get_text() for label in ax.get_yticklabels()] == list(map(str, tables))
    assert [text.get_text() for text in ax.texts] == ["infinite", "undefined"]
    assert ax.collections[0].get_segments()[1][1, 0] == ax.get_xlim()[1]
    with pytest.raises(ValueError, match="one statistic"):
        plot.forest({"all": gz.evaluate(counts=tables[2])})


@pytest.mark.parametrize(
    ("kind", "references"),
    [
        ("roc", ["Chance"]),
        ("precision_recall", ["Chance"]),
        ("net_benefit", ["Treat all", "Treat none"]),
        ("calibration", ["Ideal"]),
    ],
)
def test_curves_share_the_axes_under_the_users_labels(ax, kind, references):
    y, risks = [0, 0, 0, 1] * 30, np.linspace(0.1, 0.9, 120)
    named = {
        name: gz.bootstrap_curve(kind, y_true=y, y_score=scores, num_bootstrap=50, rng=0)
        for name, scores in {"_old": risks, r"$\frac{$": risks**2}.items()
    }
    plot.curves(named, ax=ax)
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_legend().texts] == [*named, *references]
    assert ax.get_legend().get_title().get_text() == "Shaded: 95% simultaneous band"
    for curve, line, band in zip(named.values(), ax.lines, ax.collections, strict=False):
        np.testing.assert_array_equal(line.get_xydata().T, [curve.x, curve.estimate])
        assert set(band.get_paths()[0].vertices[:, 1]) == {*curve.low, *curve.high}
    assert ax.lines[2].get_ydata()[0] == (0 if kind in ("roc", "calibration") else 0.25)
    other = gz.bootstrap_curve("roc" if kind != "roc" else "calibration", y_true=y, y_score=risks)
    with pytest.raises(ValueError, match="curves of one kind"):
        plot.curves(named | {"other": other})
