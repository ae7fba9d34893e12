"""`efa-stack status`."""
