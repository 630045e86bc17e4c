"""C ≈ WH by NMF, ICA or PCA, on a sparse C that is never made dense.

Each solver takes the matrix, the number of topics and optionally an earlier H to start from. H is
held transposed throughout, with a row for each term.
"""

import numpy as np
from scipy.sparse import csr_array

from streamgeo.topics.pauses import pause
from streamgeo.topics.vocabulary import Floats

Factors = tuple[Floats, Floats]

_NMF_ROUNDS = 100
_NMF_TOLERANCE = 3e-4  # stop when a round explains less than this much more of what is explained
_SPARE = 8  # extra directions, which speed up the convergence of the wanted ones
_TINY = np.float32(1e-12)


def factorize(method: str, matrix: csr_array, k: int, start: Floats | None = None) -> Factors:
    """W and Hᵀ. Each topic's terms have length 1, and the strongest topics come first."""
    w, h = {"nmf": _nmf, "ica": _ica, "pca": _pca}[method](matrix, k, start)
    lengths = np.linalg.norm(h, axis=0) + _TINY
    w, h = w * lengths, h / lengths
    order = np.argsort(-np.linalg.norm(w, axis=0), kind="stable")
    return np.ascontiguousarray(w[:, order]), np.ascontiguousarray(h[:, order])


def _subspace(
    matrix: csr_array, mean: Floats, k: int, start: Floats | None, rounds: int
) -> tuple[Floats, Floats]:
    """The first k left singular vectors of `matrix - mean`, and its transpose times them."""
    width = min(k + _SPARE, *matrix.shape)
    right = np.random.default_rng(0).standard_normal((matrix.shape[1], width), np.float32)
    if start is not None:
        right *= np.float32(1e-3)  # noise keeps the columns independent
        right[:, : min(width, start.shape[1])] += start[:, :width]
    for _ in range(rounds):
        pause()
        left = np.linalg.qr(matrix @ right - mean @ right)[0]
        right = matrix.T @ left - np.outer(mean, left.sum(axis=0))
    rotation = np.linalg.eigh(right.T.astype(float) @ right)[1][:, : -k - 1 : -1].astype("f4")
    return left @ rotation, right @ rotation


def _principal(matrix: csr_array, k: int, start: Floats | None) -> Factors:
    """Cells' scores with variance 1, and the terms' loadings."""
    cells = matrix.shape[0]
    mean = matrix.T @ np.full(cells, 1 / cells, np.float32)
    left, right = _subspace(matrix, mean, k, start, 5 if start is None else 2)
    return left * np.float32(cells**0.5), right * np.float32(cells**-0.5)


def _oriented(w: Floats, h: Floats) -> Factors:
    """Choose each topic's sign so that its map has its long tail upwards."""
    signs = np.where((w * w * w).sum(axis=0) < 0, np.float32(-1), np.float32(1))
    return w * signs, h * signs


def _pca(matrix: csr_array, k: int, start: Floats | None) -> Factors:
    return _oriented(*_principal(matrix, k, start))


def _ica(matrix: csr_array, k: int, start: Floats | None) -> Factors:
    """FastICA (Hyvärinen 1999) with the log-cosh contrast: the maps are what is independent."""
    white, loadings = _principal(matrix, k, start)
    rotation = np.eye(k, dtype=np.float32)
    if start is not None and start.shape[1] == k:
        rotation = _orthogonal(np.linalg.lstsq(loadings, start)[0])
    for _ in range(200):
        slopes = np.tanh(white @ rotation)
        turned = _orthogonal(white.T @ slopes - rotation * (1 - slopes * slopes).sum(axis=0))
        change, rotation = 1 - np.abs((turned * rotation).sum(axis=0)).min(), turned
        if change < 1e-4:
            break
    return _oriented(white @ rotation, loadings @ rotation)


def _orthogonal(square: Floats) -> Floats:
    left, _, right = np.linalg.svd(square)
    return left @ right


def _nmf(matrix: csr_array, k: int, start: Floats | None) -> Factors:
    """Hierarchical alternating least squares, with extrapolation (Ang and Gillis 2019)."""
    if start is None or start.shape[1] != k or not start.any(axis=0).all():
        start = _first_guess(matrix, k)
    w, h = np.zeros((k, matrix.shape[0]), np.float32), np.array(start.T.clip(0), order="C")
    ahead, explained = h, 0.0
    for _ in range(_NMF_ROUNDS):
        pause()
        _improve(w, (matrix @ ahead.T).T, ahead @ ahead.T, sweeps=3)
        before, pulled, gram = h.copy(), (matrix.T @ w.T).T, w @ w.T
        _improve(h, pulled, gram, sweeps=1)
        now = 2 * float((h * pulled).sum()) - float((gram * (h @ h.T)).sum())
        gain, explained = now - explained, now
        if 0 <= gain <= _NMF_TOLERANCE * explained:
            break
        ahead = np.maximum(h + np.float32(0.5) * (h - before), 0) if gain > 0 else h
    return w.T, h.T


def _first_guess(matrix: csr_array, k: int) -> Floats:
    """NNDSVD (Boutsidis and Gallopoulos 2008): the heavier sign of each singular vector."""
    left, right = _subspace(matrix, np.zeros(matrix.shape[1], np.float32), k, None, 3)

    def mass(sign: int) -> Floats:
        lengths: list[Floats] = [np.linalg.norm((sign * x).clip(0), axis=0) for x in (left, right)]
        return lengths[0] * lengths[1]

    return np.where(mass(1) >= mass(-1), right, -right).clip(0)


def _improve(factor: Floats, target: Floats, gram: Floats, *, sweeps: int) -> None:
    """Solve for one topic's row at a time, in place, with the others held still."""
    target = np.ascontiguousarray(target)
    for topic in [*range(len(factor))] * sweeps:
        step = (target[topic] - gram[topic] @ factor) / (gram[topic, topic] + _TINY)
        np.maximum(factor[topic] + step, 0, out=factor[topic])
