"""The parts of `efa-stack bundle`."""
