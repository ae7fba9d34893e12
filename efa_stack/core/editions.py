"""Editions, which keep a new release from restarting anything.

A fix that changes a pod or a node belongs to one. A new stack gets the newest, and a live one keeps its own.
"""

FIRST = 1
SECOND = 2
THIRD = 3
NEWEST = THIRD
