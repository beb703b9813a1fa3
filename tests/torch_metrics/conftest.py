from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("torchmetrics") else ["*.py"]


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    import torch

    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return request.param
