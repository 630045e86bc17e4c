import numpy  # noqa: F401  (it loads BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from streamgeo.arrays.blas import single_threaded


def threads():
    return min(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")


def test_the_programs_own_limit_returns_when_the_last_of_overlapping_users_leaves():
    with threadpool_limits(3):
        first, second = single_threaded(), single_threaded()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == 1
        second.__exit__(None, None, None)
        assert threads() == 3
