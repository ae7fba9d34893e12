"""A simulated rollout on a busy fleet. docs/rollout-simulation.md has the results.

The workload is fitted to no real trace. A job starts when all its nodes are free, and no policy knows when it will end
or ends one. The image is already built, and no swap fails. An idle node-hour is an hour in which a node was cordoned
or closed for the rollout and ran no job.

Our policy is the product's own `cordons.choose` and `waves.choose`. It may cordon a whole job that is larger than the
limit, which NVIDIA's controller never does. That controller is set to its best for the task: `maxParallelUpgrades: 0`,
the same `maxUnavailable`, and `waitForCompletion` with no timeout. By default it would take one node at a time and
delete its GPU pods. In its favour, the model spends no time on validation.

The bound on time is the end of the last job that ran at the start plus one swap, or all the swaps in a row if that is
longer. The bound on idle node-hours is one swap for each node.
"""
