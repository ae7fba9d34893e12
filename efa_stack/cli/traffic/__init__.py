"""The test pods that `efa-stack verify` and `efa-stack rollout` run."""
