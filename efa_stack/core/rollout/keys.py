"""The ends of the names of a rollout's rules, and of their resources'. NFD applies the rules in this order."""

ASSIGN, MOVE, CLOSE, PARK = ALL = ("1-assign", "2-move", "3-close", "4-park")
CATALOG = "revisions"
"""That of the resource for the ConfigMap which lists the wanted revisions."""
