"""The `efa-stack` command."""
