"""Times PGMax on a pairwise model. It runs in PGMax's own environment, which lacks summax.

Arguments: an .npz file of `edges` and `tables`, the number of sweeps, and the .npz file to write.
"""

import sys
import time
from typing import Any

import jax
import jax.extend.backend
import numpy as np
from pgmax import fgraph, fgroup, infer, vgroup


def main(source: str, sweeps: int, target: str) -> None:
    jax.lib.xla_bridge = jax.extend.backend  # where PGMax still looks for it
    model = np.load(source)
    edges, tables = model["edges"], model["tables"]
    variables = vgroup.NDVarArray(num_states=tables.shape[-1], shape=(int(edges.max()) + 1,))
    graph = fgraph.FactorGraph(variable_groups=variables)
    names = variables[:]
    pairs = [[names[first], names[second]] for first, second in edges.tolist()]
    graph.add_factors(
        fgroup.PairwiseFactorGroup(variables_for_factors=pairs, log_potential_matrix=tables)
    )
    solver = infer.build_inferer(graph.bp_state, backend="bp")
    start = solver.init()
    inputs = (start.log_potentials, start.ftov_msgs, start.evidence)
    results: dict[str, Any] = {}
    for rule, temperature in [("sum", 1.0), ("max", 0.0)]:

        def run(arrays: Any, temperature: float = temperature) -> Any:
            end = solver.run(
                type(start)(*arrays), num_iters=sweeps, damping=0.0, temperature=temperature
            )
            return solver.get_beliefs(end)[variables]

        compiled = jax.jit(run).lower(inputs).compile()
        times: list[float] = []
        while len(times) < 3 and sum(times) < 2:
            began = time.perf_counter()
            beliefs = jax.block_until_ready(compiled(inputs))
            times.append(time.perf_counter() - began)
        results[f"{rule}_seconds"] = np.array(min(times))
        results[rule] = np.asarray(jax.nn.softmax(beliefs))
    np.savez(target, **results)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
