"""Facts about EFA devices and the instance types that take them."""

VENDOR = "1d0f"
DEVICES = tuple(f"efa{digit:x}" for digit in range(16))

_TYPES_BY_INTERFACES = {
    32: "p5.48xlarge p5e.48xlarge",
    16: "p5en.48xlarge p6-b300.48xlarge trn1n.32xlarge trn2.48xlarge",
    8: "p6-b200.48xlarge trn1.32xlarge",
    4: "p4d.24xlarge p4de.24xlarge g6e.48xlarge g7e.48xlarge",
    2: "g6e.24xlarge g7e.24xlarge g7.48xlarge hpc6id.32xlarge hpc7a.12xlarge hpc7a.24xlarge hpc7a.48xlarge "
    "hpc7a.96xlarge hpc8a.96xlarge c6in.32xlarge m6in.32xlarge m6idn.32xlarge r6in.32xlarge r6idn.32xlarge "
    "c8gn.48xlarge",
    1: "p3dn.24xlarge p5.4xlarge hpc6a.48xlarge hpc7g.4xlarge hpc7g.8xlarge hpc7g.16xlarge "
    "g4dn.8xlarge g4dn.12xlarge g4dn.16xlarge g4dn.metal g5.8xlarge g5.12xlarge g5.16xlarge g5.24xlarge g5.48xlarge "
    "g6.8xlarge g6.12xlarge g6.16xlarge g6.24xlarge g6.48xlarge g6e.8xlarge g6e.12xlarge g6e.16xlarge "
    "g7.8xlarge g7.12xlarge g7.24xlarge g7e.8xlarge g7e.12xlarge",
}

MOST_INTERFACES = {name: most for most, names in _TYPES_BY_INTERFACES.items() for name in names.split()}
"""Used for advice only: a type that is not listed works all the same."""
