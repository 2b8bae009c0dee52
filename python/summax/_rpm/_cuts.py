"""Labellings of a binary grid as cuts, and the cheapest cuts of its planar parts.

A vector over edges holds, row by row, each cell's edge to the field node (whose label is 0), then
the edges across, then the edges down.
"""

import numpy as np
from numpy.typing import NDArray
from pymatching import Matching
from scipy import ndimage, sparse

from .._core.icc import sweep_strips
from .._types import BoolArray

Costs = NDArray[np.int64]

_WEIGHT_BITS = 23  # PyMatching is exact for whole weights below 2^24, and rounds any others
_PATH_BITS = 29  # it doubles them, and never returns once a region's radius passes 2^31


class GridGraph:
    def __init__(self, height: int, width: int) -> None:
        self.shape = height, width
        self.size = height * width
        # No region grows further than to the rim.
        self.weight_bits = min(_WEIGHT_BITS, _PATH_BITS - (min(self.shape) // 2).bit_length())
        cells = np.arange(self.size).reshape(self.shape)
        # The two ends of each edge. The field node comes after the cells.
        self.first = np.concatenate([cells, cells[:, :-1], cells[:-1]], axis=None)
        self.second = np.concatenate(
            [np.full(self.size, self.size), cells[:, 1:], cells[1:]], axis=None
        )
        self.first_down = self.size + height * (width - 1)
        across = np.arange(self.size, self.first_down).reshape(height, width - 1)
        down = np.arange(self.first_down, len(self.first)).reshape(height - 1, width)
        self._across, self._down = across, down

        # The edges of each subproblem: the field-free grid, two-row strips, two-column strips.
        self.parts = np.ones((3, len(self.first)), bool)
        self.parts[0, : self.size] = self.parts[1, down[1::2]] = False
        self.parts[2, across[:, 1::2]] = False

        sides = np.stack([across[:-1], across[1:], down[:, :-1], down[:, 1:]], axis=-1).ravel()
        self._faces = sparse.csc_matrix(
            (np.ones(len(sides), np.uint8), (np.arange(len(sides)) // 4, sides - self.size)),
            shape=(len(sides) // 4, len(self.first) - self.size),
        )
        self._identity = sparse.identity(self._faces.shape[1], np.uint8, "csc")

    def edge(self, low: NDArray[np.int32], high: NDArray[np.int32]) -> NDArray[np.intp]:
        """The edges between cells and their right or lower neighbours."""
        width = self.shape[1]
        return np.where(high - low == width, self.first_down + low, self.size + low - low // width)

    def cut(self, labels: BoolArray) -> BoolArray:
        nodes = np.append(labels, False)
        return np.asarray(nodes[self.first] != nodes[self.second])

    def planar_minimum(self, costs: Costs) -> BoolArray:
        """A cheapest labelling without the field, for costs of at most `weight_bits` bits.

        A cut meets each face an even number of times. So the negative edges become one by the
        cheapest T-join, in the dual graph, of the faces that they meet an odd number of times.
        """
        cut = costs < 0
        odd_faces = self._faces @ cut[self.size :].astype(np.uint8) % 2
        if odd_faces.any():
            matching = Matching.from_check_matrix(
                self._faces,
                np.abs(costs[self.size :]).astype(float),
                faults_matrix=self._identity,
                merge_strategy="smallest-weight",  # a corner's face has two edges to the outside
                use_virtual_boundary_node=True,
            )
            cut[self.size :] ^= matching.decode(odd_faces).astype(bool)
        changes = np.zeros(self.shape, bool)
        changes[:, 1:] = cut[self._across]
        changes[1:, 0] = np.logical_xor.accumulate(cut[self._down[:, 0]])
        return np.logical_xor.accumulate(changes, axis=1)

    def polish(self, costs: Costs, labels: BoolArray) -> BoolArray:
        """Re-solves every strip of two rows or columns, with the rest held."""
        for offset in (1, 0):
            for columns in (False, True):
                labels = sweep_strips(costs, labels, columns, offset)
        return labels

    def fuse(self, costs: Costs, labels: BoolArray, proposal: BoolArray) -> BoolArray:
        """Takes from `proposal` each connected patch of differences that costs nothing more."""
        patches, count = ndimage.label(labels != proposal)
        nodes = np.append(patches, np.int64(0))
        first, second = nodes[self.first], nodes[self.second]
        rim = np.flatnonzero(first != second)
        changes = np.zeros(count + 1, np.int64)
        np.add.at(changes, first[rim] + second[rim], np.where(self.cut(labels), -costs, costs)[rim])
        changes[0] = 1
        return np.asarray(labels ^ (changes <= 0)[patches])
