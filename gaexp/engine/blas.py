"""A second BLAS thread only slows matrices this small, and would make sums depend on the cores."""

from contextlib import AbstractContextManager
from functools import cache

import numpy  # noqa: F401  (the controller sees only libraries that are loaded)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager:
    """A context in which NumPy's linear algebra uses one thread."""
    return _controller().limit(limits=1, user_api="blas")
