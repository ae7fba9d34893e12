"""`efa-stack bundle`."""
