"""`efa-stack doctor`."""
