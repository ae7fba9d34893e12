"""A simulated rollout on a busy fleet. docs/rollout-simulation.md has the method."""
