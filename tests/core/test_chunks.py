"""Tables from chunks and from Dask, and the memory that ids take."""

import tracemalloc

import numpy as np
import pytest

import grayzone as gz
from grayzone._inputs.binary import as_labelled_rows
from grayzone.table._bounded import Bound
from grayzone.table._sums import tree_sum
from helpers import binormal

ROWS = binormal(5000) | {"weights": np.arange(5000) % 4}
WHOLE = gz.ScoreTable.from_rows(**ROWS)
COARSE = {"bits": 6, "keep": gz.Band(0.3, 0.7), "probabilities": True}


def pieces(seed, rows=ROWS):
    rng = np.random.default_rng(seed)
    cuts = np.sort(rng.integers(0, 5000, rng.integers(1, 12)))
    for chosen in np.split(rng.permutation(5000), [0, *cuts]):
        yield {name: column[chosen] for name, column in rows.items()}


@pytest.mark.parametrize("seed", range(5))
def test_any_split_gives_the_same_table(seed):
    assert gz.ScoreTable.from_chunks(pieces(seed), weights="weights") == WHOLE
    coarse = gz.ScoreTable.from_chunks(pieces(seed), weights="weights", **COARSE)
    assert coarse == WHOLE.coarsen(**COARSE)
    rows = ROWS | {"weights": np.random.default_rng(0).random(5000)}
    found = gz.ScoreTable.from_chunks(pieces(seed, rows), weights="weights", bits=3)
    assert found.positives == pytest.approx(gz.ScoreTable.from_rows(**rows).coarsen(3).positives)


@pytest.mark.parametrize("seed", range(5))
def test_a_bounded_table_takes_the_finest_grid_that_fits_however_it_is_split(seed):
    bound = Bound(most := 100 * 2**seed, (0.3,))
    found = tree_sum(
        (bound.count(as_labelled_rows(**p, may_be_empty=True)) for p in pieces(seed)), bound.add
    )
    tables = (WHOLE.coarsen(bits, keep=[0.3], probabilities=True) for bits in range(20, 0, -1))
    assert gz.ScoreTable(found) == next(each for each in tables if len(each.scores) <= most)


def test_each_kind_of_chunk():
    pa, pandas, polars = map(pytest.importorskip, ["pyarrow", "pandas", "polars"])
    kinds = pa.record_batch, pandas.DataFrame, polars.DataFrame
    arrow = pa.Table.from_batches(map(pa.record_batch, pieces(0)))
    given = [*(map(kind, pieces(0)) for kind in kinds), arrow, arrow.to_reader(), arrow.to_pandas()]
    for chunks in given:
        assert gz.ScoreTable.from_chunks(chunks, weights="weights") == WHOLE
    tuples = (tuple(each.values()) for each in pieces(0))
    assert gz.ScoreTable.from_chunks(tuples, y_true=0, y_score=1, weights=2) == WHOLE
    assert gz.ScoreTable.from_chunks([]).num_rows == 0


def test_dask_counts_on_its_workers(monkeypatch):
    distributed, da, dd = map(pytest.importorskip, ["distributed", "dask.array", "dask.dataframe"])
    arrays = {k: da.from_array(v, 700 + 100 * len(k)) for k, v in ROWS.items()}
    frame = dd.from_pandas(pytest.importorskip("pandas").DataFrame(ROWS), npartitions=7)
    coarse, some = WHOLE.coarsen(**COARSE), frame[frame.weights > 0]
    with distributed.Client(n_workers=1, host="127.0.0.1", dashboard_address=None):
        monkeypatch.setattr("grayzone.table._chunks.tabulate", None)  # so none is counted here
        assert gz.ScoreTable.from_rows(**arrays) == WHOLE
        assert gz.ScoreTable.from_rows(**{name: some[name] for name in ROWS}) == WHOLE
        for chunks in (arrays, frame):
            assert gz.ScoreTable.from_chunks(chunks, weights="weights", **COARSE) == coarse
        with pytest.raises(ValueError, match="in chunk \\d, y_true.* is not a label"):
            gz.ScoreTable.from_chunks(frame, y_true="weights")


@pytest.mark.parametrize(
    ("chunks", "options", "message"),
    [
        ("scores.parquet", {}, "pass an iterable of DataFrames"),
        (["a.parquet"], {}, "chunk 0 is the path 'a.parquet', and not its rows; to read Parquet"),
        ([ROWS, {"y": [1]}], {}, "y_true = 'y_true' is not a column of chunk 1"),
        ([ROWS, {"y_true": [1], "y_score": [np.nan]}], {}, r"in chunk 1, y_score\[0\] = nan"),
        ([ROWS], {"keep": [0.5]}, "pass bits too"),
    ],
)
def test_bad_chunks(chunks, options, message):
    with pytest.raises(ValueError, match=message):
        gz.ScoreTable.from_chunks(chunks, **options)


def test_one_long_id_costs_only_its_own_length():
    ids = pytest.importorskip("polars").Series(["x" * 3000, *map(str, np.arange(4999) // 2)])
    tracemalloc.start()
    result = gz.bootstrap_ci(**ROWS, clusters=ids, num_bootstrap=2, rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 3000  # padded, they would take four times that
    for same in (ids.to_list(), np.array(ids.to_list())):
        assert gz.bootstrap_ci(**ROWS, clusters=same, num_bootstrap=2, rng=0) == result


def test_a_dataset_is_read_for_the_named_columns_alone(tmp_path):
    pa, pq, ds = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet", "pyarrow.dataset"])
    rows = {"y_true": [0, 1], "y_score": [1.0, 2.0]}
    # The first part's `other` is a number, so the second's could not be read as one.
    for name, other in ("a", [1, 2]), ("b", ["x", "y"]):
        pq.write_table(pa.table(rows | {"other": other}), tmp_path / f"{name}.parquet")
    assert gz.ScoreTable.from_chunks(ds.dataset(tmp_path)).num_rows == 4
