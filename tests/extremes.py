"""Random small models with extreme entries, and their answers in exact rational arithmetic."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

import summax
from brute_force import Case, random_case

exactly = np.frompyfunc(lambda entry: Fraction(entry) if entry > -math.inf else Fraction(0), 1, 1)


@dataclass
class Extreme:
    """`model` is as a user built it, and `case` has the same tables over numbered variables."""

    model: summax.Model
    evidence: dict

    @cached_property
    def case(self):
        number = {name: position for position, name in enumerate(self.model.variables)}
        sizes = [len(self.model.states(name)) for name in number]
        factors = [([number[name] for name in scope], t) for scope, t in self.model.factors()]
        return Case(sizes, factors, {number[name]: state for name, state in self.evidence.items()})

    @cached_property
    def scores(self):
        """Each possible assignment's score, as a fraction."""
        cells = np.indices(self.case.sizes, sparse=True)
        scores = np.full(self.case.sizes, Fraction(0))
        for scope, table in self.case.factors:
            scores = scores + np.asarray(exactly(table))[tuple(cells[each] for each in scope)]
        possible = map(tuple, np.argwhere(self.case.scores > -np.inf).tolist())
        return {states: scores[states] for states in possible}

    @cached_property
    def best(self):
        return max(self.scores.values())

    @cached_property
    def optima(self):
        return [states for states, score in self.scores.items() if score == self.best]

    def summed(self, kept):
        """For each possible state of `kept`, the log of its sum, to about 1e-15."""
        groups = {}
        for states, score in self.scores.items():
            groups.setdefault(tuple(states[each] for each in kept), []).append(score)
        return {key: log_sum(scores) for key, scores in groups.items()}

    def entries(self, states):
        return [table[tuple(states[each] for each in scope)] for scope, table in self.case.factors]

    def ties(self, states, better):
        """By the manual's rule, or by a rounding of sums that is far below any table's steps."""
        loss, ours = self.scores[better] - self.scores[states], self.entries(states)
        rounding = min(1e-12 * sum(map(abs, ours)), self.least_step / 100, 0.125)
        return loss <= max(rounding, 2 * tolerance(ours, self.entries(better)))

    def ties_with_the_best(self, states):
        return any(self.ties(states, optimum) for optimum in self.optima)

    def are_all_tied(self, members):
        """Each ties with the best, or with another that does, and so on."""
        reached, rest = self.optima[:20], set(members) - set(self.optima)
        for better in reached:
            tied = {states for states in rest if self.ties(states, better)}
            reached += sorted(tied)
            rest -= tied
        return not rest or all(map(self.ties_with_the_best, rest))

    @cached_property
    def least_step(self):
        steps = (np.diff(np.unique(table[table > -np.inf])) for _, table in self.case.factors)
        return min((step.min(initial=np.inf) for step in steps), default=np.inf)


def tolerance(ours, theirs):
    pairs = [(own, -other) for own, other in zip(ours, theirs, strict=True) if own != other]
    terms = Counter(itertools.chain(*pairs))
    terms -= Counter({-term: count for term, count in terms.items() if abs(term) > 1e6})
    return sum(abs(term) / 2**51 for term in terms.elements() if term % 1 or abs(term) > 2**53)


def log_sum(scores):
    top = max(scores)
    return top + Fraction(math.log(math.fsum(math.exp(score - top) for score in scores)))


def extreme_factors(rng, sizes, scopes):
    """Tables from 1e-18 to 1e18: penalties, some of them always paid, and rewards that cancel."""
    factors = []
    magnitudes = 10.0 ** rng.choice([-18, -9, 4, 7, 9, 12, 15, 16, 18, 18], 2)
    for _ in range(rng.integers(1, 4)):
        scope, other = (scopes[each] for each in rng.integers(len(scopes), size=2))
        shape, size = [sizes[each] for each in scope], rng.choice(magnitudes)
        some = size * (rng.random(shape) < 0.5)
        drawn = size * rng.normal(size=shape)
        factors += [
            [(scope, -some)],
            [(scope, -some), (scope, some - size)],
            [(scope, some), (scope, -some)],
            [(scope, drawn)],
            [(scope, drawn), (scope, -drawn)],
            [(scope, np.full(shape, size)), (other, np.full([sizes[v] for v in other], -size))],
            [(scope, size + rng.integers(3, size=shape))],
        ][rng.integers(7)]
    return factors


def mixed_model(rng):
    case = random_case(rng.integers(2**32), max_variables=6, max_states=3, tree=rng.random() < 0.3)
    scopes = [scope for scope, _ in case.factors] + [[0]]
    factors = case.factors + extreme_factors(rng, case.sizes, scopes)
    for _ in range(rng.integers(3) if case.factors else 0):
        scope, table = factors[which := rng.integers(len(case.factors))]
        penalty = 10.0 ** rng.choice([9, 15, 18])
        factors[which] = scope, np.where(rng.random(table.shape) < 0.4, -penalty, table)
    shuffled = [factors[each] for each in rng.permutation(len(factors))]
    return Extreme(Case(case.sizes, shuffled).model, case.evidence)


def grid_model(rng, shape, table):
    """One table, which every edge shares and scales, at times by 0."""
    (height, width), labels = shape, len(table)
    weights = [
        rng.choice([-1, 0, 0.3, 1, 1, 2], edges)
        for edges in [(height, width - 1), (height - 1, width)]
    ]
    if rng.random() < 0.5:
        weights = [np.ceil(np.abs(each)) for each in weights]
    unary = rng.choice([0, 1, 1, 0.1]) * rng.integers(-2, 3, (*shape, labels))
    model = summax.Model.grid(unary, table, table, "log", weights)
    cells = model.variables
    scopes = [[each] for each in range(len(cells))] + [[0, 1]] * (rng.random() < 0.5)
    for scope, extra in extreme_factors(rng, [labels] * len(cells), scopes)[: rng.integers(7)]:
        model.add_factor([cells[each] for each in scope], extra, "log")
    observed = [cell for cell in cells if rng.random() < 0.15]
    return Extreme(model, {cell: int(rng.integers(labels)) for cell in observed})


def binary_grid(rng):
    table = rng.choice([1, 1e-18, 0.1, 1e18]) * rng.integers(-1, 2, (2, 2))
    return grid_model(rng, (2, 3), table)


def image(rng):
    distance = np.abs(np.subtract.outer(range(4), range(4)))
    return grid_model(rng, (2, 2), -np.minimum(distance, rng.integers(1, 3)))


def large_shared_table(rng):
    labels = rng.integers(8, 13)
    table = rng.integers(-3, 4, (labels, labels)) * rng.choice([1, 0.1])
    table[rng.random(table.shape) < 0.2] = rng.choice([-np.inf, -1e18, 0])
    return grid_model(rng, (1, 3), table)


def extreme_case(seed):
    rng = np.random.default_rng(seed)
    return rng.choice([mixed_model] * 5 + [binary_grid, image, large_shared_table])(rng)
