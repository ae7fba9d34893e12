"""Taking over from ocp-efa-operator, behind `efa-stack import`."""
