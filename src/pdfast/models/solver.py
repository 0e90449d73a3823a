"""Every SVM solve: LibSVM's C function on a precomputed kernel.

Its Python constructors take a hundred times as long as the solve, so this fills its structs.
"""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import sklearn  # noqa: F401  # On Windows it loads the OpenMP library that LibSVM's wheel lacks.
from libsvm import svm
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Indices

if not hasattr(svm, "svm_forms"):
    raise ImportError(
        "the package 'libsvm' has replaced 'libsvm-official', whose structs differ: "
        "pip uninstall libsvm libsvm-official, then pip install libsvm-official"
    )

MAX_TRAINING_PULSES = 8000  # The kernel takes 32 bytes a pair of pulses: 2 GB.
_DISCARD_TEXT = svm.PRINT_STRING_FUN(_core.DISCARD_TEXT_ADDRESS)
_THREAD, _LIMITING = threading.local(), threading.Lock()
_HOSTS_LIMITS: list[int] = []  # once for each fit that is under way

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_solver_threads(
    job: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> list[Result]:
    """Map `job` on threads of our own, where all solves have to run.

    There OpenMP can be held to one thread, without which a forked child hangs, and the host's
    setting stays as it is. The caller only waits, so Ctrl-C reaches it during a long solve.
    """
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, "pdfast-solver", _start_solver_thread, (abandoned,))
    try:
        with _one_thread_on_windows():
            futures = [pool.submit(job, item) for item in items]
            while wait(futures, timeout=0.1).not_done:
                pass
    except BaseException:
        abandoned.set()  # A job may hold hundreds of solves.
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()
    return [future.result() for future in futures]


@contextmanager
def _one_thread_on_windows() -> Iterator[None]:
    """Microsoft's OpenMP has one limit for the whole process, so the last fit restores it."""
    if os.name != "nt":
        yield
        return
    openmp = ctypes.CDLL("vcomp140")
    with _LIMITING:
        _HOSTS_LIMITS.append(_HOSTS_LIMITS[0] if _HOSTS_LIMITS else openmp.omp_get_max_threads())
        openmp.omp_set_num_threads(1)
    try:
        yield
    finally:
        with _LIMITING:
            limit = _HOSTS_LIMITS.pop()
            openmp.omp_set_num_threads(1 if _HOSTS_LIMITS else limit)


def _start_solver_thread(abandoned: threading.Event) -> None:
    _THREAD.abandoned = abandoned
    if hasattr(svm.libsvm, "omp_set_num_threads"):  # It can be built without OpenMP.
        svm.libsvm.omp_set_num_threads(1)


class Problem:
    """A kernel matrix with 1 on its diagonal, on any subset of whose rows LibSVM can train."""

    def __init__(self, kernel: NDArray[np.float64]) -> None:
        # LibSVM's tolerance is absolute and its cache is float32, so it cannot see into a nearly
        # constant kernel. (K - 1) / scale has the same solution, with C multiplied by the scale.
        count = len(kernel)
        self._scale = 1 - float(kernel.mean())
        if not self._scale > 0:
            raise ValueError("the kernel is constant: sigma is too large, or the pulses are alike")
        # A row is its serial number, its values and a terminator.
        self._nodes = np.empty((count, count + 2), np.dtype(svm.svm_node))
        self._nodes["index"] = np.r_[0 : count + 1, -1]
        self._nodes["value"][:, 0] = np.arange(1, count + 1)
        self._nodes["value"][:, 1:-1] = (kernel - 1) / self._scale

    def one_class(self, rows: Indices, nu: float) -> tuple[Indices, NDArray[np.float64]]:
        """The support vectors' rows, and their alphas scaled to sum 1."""
        tolerance = 1e-5 * nu * len(rows)  # LibSVM's alphas sum to nu n.
        support, alpha, _ = self._solve(
            rows, np.ones(len(rows)), svm_type=svm.svm_forms.ONE_CLASS, nu=nu, eps=tolerance
        )
        return support, alpha / alpha.sum()

    def two_class(
        self, rows: Indices, positive: NDArray[np.bool_], cost: float
    ) -> tuple[Indices, NDArray[np.float64], float]:
        """Rows, coefficients and rho of sum(coefficients K) - rho, above 0 for `positive`."""
        signs = np.where(positive, 1.0, -1.0)  # With other labels, the sign follows the first.
        support, coefficients, rho = self._solve(
            rows, signs, svm_type=svm.svm_forms.C_SVC, C=cost * self._scale, eps=1e-3
        )
        return support, coefficients / self._scale, rho

    def _solve(
        self, rows: Indices, labels: NDArray[np.float64], **settings: Any
    ) -> tuple[Indices, NDArray[np.float64], float]:
        if hasattr(_THREAD, "abandoned") and _THREAD.abandoned.is_set():
            raise CancelledError
        addresses = (self._nodes.ctypes.data + rows * self._nodes.strides[0]).astype(np.uintp)
        problem = svm.svm_problem.__new__(svm.svm_problem)
        problem.l = len(rows)
        problem.y = labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
        problem.x = addresses.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))
        parameter = svm.svm_parameter.__new__(svm.svm_parameter)
        settings |= {"kernel_type": svm.kernel_names.PRECOMPUTED, "cache_size": 100, "shrinking": 1}
        for name, value in settings.items():
            setattr(parameter, name, value)

        svm.libsvm.svm_set_print_string_function(_DISCARD_TEXT)
        handle = svm.libsvm.svm_train(problem, parameter)
        try:
            model = handle.contents
            support = rows[np.array(model.sv_indices[: model.l], dtype=np.intp) - 1]
            return support, np.array(model.sv_coef[0][: model.l]), model.rho[0]
        finally:
            svm.libsvm.svm_free_and_destroy_model(handle)
