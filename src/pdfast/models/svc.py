"""A C-SVM for each pair of classes on the kernel exp(-distance / sigma), cross-validated."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from sklearn.model_selection import StratifiedKFold

from pdfast._arrays import Floats, Indices
from pdfast._progress import Progress
from pdfast.models.one_class import typical_divergence
from pdfast.models.solver import Problem, on_solver_threads

_FOLDS = 5
_SIGMA_GRID = (8, 2, 0.5, 0.125)  # times the median distance
_COST_GRID = (1, 10, 100, 1000)


@dataclass(frozen=True, eq=False)
class Machine:
    """For the p-th pair of classes i < j, sum(coefficients[p] K) - rho[p] is above 0 for j."""

    support: Floats  # (support vectors, features)
    coefficients: Floats  # (pairs, support vectors)
    rho: Floats  # (pairs,)
    sigma: float
    cost: float
    accuracy: float  # cross-validated, the mean over the classes

    def pairwise(self, kernel: Floats) -> Floats:
        """The decision values, (n, pairs), from the kernel of n rows with the support vectors."""
        # Not a matrix product, whose rounding would depend on the batch.
        return (kernel[:, None] * self.coefficients).sum(axis=2) - self.rho


def margins(pairwise: Floats, classes: int) -> Floats:
    """The table of margins, (n, classes, classes), where [:, i, j] is above 0 if i beats j."""
    table = np.zeros((len(pairwise), classes, classes))
    first, second = np.triu_indices(classes, 1)
    table[:, second, first], table[:, first, second] = pairwise, -pairwise
    return table


def votes(pairwise: Floats, classes: int) -> Floats:
    """The votes, (n, classes): pairs won, plus under a third of a vote by margin to break ties."""
    table = margins(pairwise, classes)
    total = table.sum(axis=2)
    return np.count_nonzero(table > 0, axis=2) + total / (3 * (abs(total) + 1))


def winners(pairwise: Floats, classes: int) -> Indices:
    return votes(pairwise, classes).argmax(axis=1)


def train(
    features: Floats,
    distance: Floats,
    labels: Indices,
    sigma: float | None,
    cost: float | None,
    threads: int,
    progress: Progress | None,
) -> tuple[Machine, Floats]:
    """Return the SVM and its out-of-fold pairwise values. A sigma or cost of None is tuned."""
    classes = int(labels.max()) + 1
    splitter = StratifiedKFold(min(_FOLDS, np.bincount(labels).min()), shuffle=True, random_state=0)
    folds = list(splitter.split(labels, labels))
    sigmas = [sigma] if sigma else (np.array(_SIGMA_GRID) * typical_divergence(distance)).tolist()

    costs = [cost] if cost else _COST_GRID
    trials = []
    for width in sigmas:
        kernel = np.exp(distance / -width)
        problem = Problem(kernel)
        for penalty in costs:
            job = partial(_held_out, problem, kernel, labels, penalty)
            pairwise = np.empty((len(labels), classes * (classes - 1) // 2))
            for (_, test), values in zip(
                folds, on_solver_threads(job, folds, threads), strict=True
            ):
                pairwise[test] = values
            trials.append((_losses(pairwise, labels), width, float(penalty), pairwise))
            if progress:
                progress(len(trials) / (len(sigmas) * len(costs)))
    (error, _), width, penalty, pairwise = min(trials, key=lambda trial: trial[0])

    solve = partial(_solve_pairs, Problem(np.exp(distance / -width)), labels, penalty)
    [(coefficients, rho)] = on_solver_threads(solve, [np.arange(len(labels))], 1)
    used = coefficients.any(axis=0)
    return Machine(features[used], coefficients[:, used], rho, width, penalty, 1 - error), pairwise


def _solve_pairs(
    problem: Problem, labels: Indices, cost: float, rows: Indices
) -> tuple[Floats, Floats]:
    pairs = list(combinations(range(labels.max() + 1), 2))
    coefficients, rho = np.zeros((len(pairs), len(labels))), np.empty(len(pairs))
    for index, pair in enumerate(pairs):
        both = rows[np.isin(labels[rows], pair)]
        support, values, rho[index] = problem.two_class(both, labels[both] == pair[1], cost)
        coefficients[index, support] = values
    return coefficients, rho


def _held_out(
    problem: Problem, kernel: Floats, labels: Indices, cost: float, fold: Sequence[Indices]
) -> Floats:
    coefficients, rho = _solve_pairs(problem, labels, cost, fold[0])
    return np.einsum("ns,ps->np", kernel[fold[1]], coefficients) - rho


def _losses(pairwise: Floats, labels: Indices) -> tuple[float, float]:
    """The error rate and, to settle ties, the hinge loss; each the mean over the classes."""
    sizes = np.bincount(labels)
    wrong = winners(pairwise, len(sizes)) != labels
    own_margins = margins(pairwise, len(sizes))[np.arange(len(labels)), labels]
    hinge = np.maximum(1 - own_margins, 0).sum(axis=1)
    error, loss = (float(np.mean(np.bincount(labels, x) / sizes)) for x in (wrong, hinge))
    return error, loss
