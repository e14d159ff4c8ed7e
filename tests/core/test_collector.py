import gc

import pytest

from seedtopic.core.collector import rare_collections


def test_the_callers_thresholds_come_back_even_when_two_uses_overlap():
    usual, first, second = gc.get_threshold(), rare_collections(), rare_collections()
    first.__enter__()
    second.__enter__()
    assert gc.get_threshold()[2] > usual[2]
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert gc.get_threshold() == usual
    with pytest.raises(ZeroDivisionError), rare_collections():
        _ = 1 / 0
    assert gc.get_threshold() == usual
