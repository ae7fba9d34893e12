"""Reads of a live cluster. The only package that imports `kubernetes`."""
