"""Taking over from ocp-efa-operator or AWS's Helm chart, behind `efa-stack import`."""
