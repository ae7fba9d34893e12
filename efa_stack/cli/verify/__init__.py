"""`efa-stack verify`."""
