import pytest

import grayzone as gz


@pytest.fixture(autouse=True)
def _restore_settings():
    threads, pairs = gz.get_num_threads(), gz.get_max_pairs()
    yield
    gz.set_num_threads(threads)
    gz.set_max_pairs(pairs)
