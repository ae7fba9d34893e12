"""Generators for the files that must not drift from the code."""
