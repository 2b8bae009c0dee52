"""Random small models, and their answers by enumeration in numpy alone."""

from dataclasses import dataclass, field

import numpy as np
from hypothesis import strategies as st

import summax

seeds = st.integers(0, 2**32 - 1)


@dataclass
class Case:
    """Variables 0..N-1, log tables by scope, and evidence."""

    sizes: list
    factors: list
    evidence: dict = field(default_factory=dict)

    @property
    def model(self):
        model = summax.Model()
        for variable, size in enumerate(self.sizes):
            model.add_variable(variable, size)
        for scope, table in self.factors:
            model.add_factor(scope, table, kind="log")
        return model

    @property
    def scores(self):
        """The score of every assignment; -inf where it disagrees with the evidence."""
        cells = np.indices(self.sizes, sparse=True)
        scores = np.zeros(self.sizes)
        for scope, table in self.factors:
            scores += np.asarray(table)[tuple(cells[variable] for variable in scope)]
        for variable, state in self.evidence.items():
            scores += np.where(cells[variable] == state, 0, -np.inf)
        return scores

    @property
    def best(self):
        return self.scores.max()

    @property
    def optima(self):
        scores = self.scores
        return set(map(tuple, np.argwhere(scores > scores.max() - 1e-11).tolist()))

    @property
    def log_partition(self):
        return self.summed([])[()]

    def summed(self, kept):
        """The log of the sum over all variables but `kept`, with axes in the order of `kept`."""
        scores = np.moveaxis(self.scores, kept, range(len(kept)))
        return np.logaddexp.reduce(scores.reshape(*scores.shape[: len(kept)], -1), axis=-1)

    def marginal(self, variable):
        return np.exp(self.summed([variable]) - self.log_partition)


def random_case(seed, *, max_variables=8, max_states=4, max_arity=3, tree=False):
    """Mixed sizes and arities; some seeds give ties, flat tables, hard zeros or evidence."""
    rng = np.random.default_rng(seed)
    count = int(rng.integers(1, max_variables + 1))
    sizes = np.where(rng.random(count) < 0.1, 1, rng.integers(2, max_states + 1, count)).tolist()
    if tree:
        scopes = [rng.permutation([child, rng.integers(child)]) for child in range(1, count)]
        scopes += [rng.integers(count, size=1) for _ in range(count)]
    else:
        arities = rng.choice([2, 2, *range(max_arity + 1)], rng.integers(3 * count + 1))
        scopes = [rng.permutation(count)[:arity] for arity in arities]
    step, zeros = rng.choice([0, 0, 1, 0.1]), rng.choice([0, 0, 0.12])
    flat = rng.choice([0, 0, 0.4])
    factors = []
    for scope in scopes:
        shape = [sizes[variable] for variable in scope]
        table = step * rng.integers(-2, 3, shape) if step else rng.normal(size=shape)
        if rng.random() < flat:
            table = np.full(shape, rng.choice([0, rng.normal()]))
        factors.append((scope.tolist(), np.where(rng.random(shape) < zeros, -np.inf, table)))
    observed = np.flatnonzero(rng.random(count) < rng.choice([0, 0.25])).tolist()
    return Case(sizes, factors, {each: int(rng.integers(sizes[each])) for each in observed})
