"""How well one label image agrees with another."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy.sparse import coo_array

from problems import Array


def read(path: Path) -> Array:
    return np.squeeze(sitk.GetArrayFromImage(sitk.ReadImage(path)))


def mean_dice(labels: Array, reference: Array, wanted: list[int]) -> float:
    """Over the wanted labels, each against the reference's object of the same number."""
    labels, reference = labels.astype(int), reference.astype(int)
    own, other, shared = (
        np.bincount(part.ravel(), minlength=max(wanted) + 1)[wanted]
        for part in (labels, reference, labels[labels == reference])
    )
    return float(np.mean(2 * shared / np.maximum(own + other, 1)))


def detection_f1(labels: Array, reference: Array) -> float:
    """Two objects match if they share half of their union, whatever their numbers."""
    labels, reference = labels.ravel().astype(int), reference.ravel().astype(int)
    own, other = np.bincount(labels), np.bincount(reference)
    both = (labels > 0) & (reference > 0)
    pairs = coo_array(
        (np.ones(both.sum()), (labels[both], reference[both])), (len(own), len(other))
    )
    pairs.sum_duplicates()
    # shared >= (a + b - shared) / 2. Only two exact halves of one object can both match it.
    matched = 3 * pairs.data >= own[pairs.row] + other[pairs.col]
    matches = min(len(set(pairs.row[matched])), len(set(pairs.col[matched])))
    return 2 * matches / int(np.count_nonzero(own[1:]) + np.count_nonzero(other[1:]))
