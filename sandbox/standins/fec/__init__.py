"""sriov-fec-operator's labeler and daemon, and optionally an installed operator."""

from sandbox.standins.fec.workloads import Fec

__all__ = ["Fec"]
