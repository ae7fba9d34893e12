"""The traffic test behind `efa-stack verify`."""
