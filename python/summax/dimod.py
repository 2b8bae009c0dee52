"""A dimod sampler that finds ground states of binary quadratic models."""

import secrets
from typing import Any, ClassVar

import dimod
import numpy as np

import summax

from ._adapters.bqm import from_bqm

__all__ = ["SummaxSampler", "from_bqm"]


class SummaxSampler(dimod.Sampler):  # type: ignore[misc]
    """Ground states with a proof where one is in reach, and otherwise the best state found."""

    parameters: ClassVar[dict[str, list[str]]] = {
        name: []
        for name in ("num_reads", "method", "time_limit", "memory_limit", "threads", "seed")
    }
    properties: ClassVar[dict[str, Any]] = {}

    def sample(self, bqm: Any, **parameters: Any) -> Any:
        """One best state, or `num_reads` uniform draws from all the ground states.

        Where the ground states cannot all be found, there is one sample whatever `num_reads` is.
        `info` holds `status`, `optimal`, the energy's `lower_bound` and, with uniform draws, the
        `count` of ground states. Without a `seed`, each call draws afresh.
        """
        options = self.remove_unknown_kwargs(**parameters)
        options = {name: value for name, value in options.items() if value is not None}
        reads = options.pop("num_reads", 1)
        if not isinstance(reads, int | np.integer) or isinstance(reads, bool) or reads < 1:
            raise ValueError(f"num_reads is {reads!r}, not a whole number from 1")
        options.setdefault("seed", secrets.randbits(64))
        model = from_bqm(bqm)
        info: dict[str, Any] = {}
        if reads == 1:
            best = summax.find_map(model, **options)
            states, status, bound = best.assignment[None], best.status, best.upper_bound
        else:
            try:
                optima = summax.all_optima(model, **options)
                states = optima.sample(int(reads), seed=options["seed"])
                status, bound, info["count"] = optima.status, optima.log_score, optima.count
            except summax.LimitReached as limit:
                if limit.assignment is None:
                    raise
                states, status, bound = limit.assignment[None], limit.status, limit.upper_bound
        info.update(status=status, optimal=status == "exact", lower_bound=0.0 - bound)
        values = np.array(sorted(bqm.vartype.value), np.int8)[np.asarray(states)]
        return dimod.SampleSet.from_samples_bqm((values, list(bqm.variables)), bqm, info=info)
