"""`efa-stack explain`."""
