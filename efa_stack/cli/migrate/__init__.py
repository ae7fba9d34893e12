"""`efa-stack import`."""
