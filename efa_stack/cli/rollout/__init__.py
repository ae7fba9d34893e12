"""`efa-stack rollout`."""
