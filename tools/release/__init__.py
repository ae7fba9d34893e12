"""Pins a release: records what it leaves behind, so that tests can run later code on it."""
