"""sriov-fec-operator's labeler and daemon, and optionally an installed operator.

The cluster's option `fec` switches it on, and `{operator: true}` adds the operator's CRDs and workloads without its
controller. The cards are a group's `pci` of class 1200, and `{iommu: false}` in its option `fec` fails the daemon.
The daemon takes no lease, does not cordon, does not retry a failed spec, and keeps its VFs through a reboot.
"""

from sandbox.standins.fec.workloads import Fec

__all__ = ["Fec"]
