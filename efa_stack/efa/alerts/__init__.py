"""Prometheus alerts for EFA. Only a stack with `alerts` imports this."""
