"""`make bench`: our runs against a program that does nothing but declare.

The parts, as `--only` names them:

- `no-change` times the whole command, ours and the floor's in turns, and compares the medians. `up` skips its preview.
  The floor uses the same provider, and like us does not import the classes of `pulumi_kubernetes`.
- `lag` holds a new node's driver back until the run has waited for 12 s. The figure is the longest of three tries, to
  a tenth of a second.
- `bytes` has the first release, from the git history, and then today's code wait for such a node. A proxy counts our
  requests and their answers for a minute, with headers and as compressed. The minute starts 10 s into the wait, so it
  leaves out the first lists. In a further minute a fifth of the nodes report their status.
- `doctor` takes the median of five runs of the whole command on each of two clusters.
- `rollout` is a simulation, which needs no cluster and has no limit.

Memory is the Python program's peak resident size, without the CLI and the provider. It is read after the first `up`,
which waits while NFD scans every node, and after the runs of `no-change` and `lag`.
"""
