"""OpenShift's Machine Config Operator."""

from sandbox.standins.machine_config.operator import MachineConfigOperator

__all__ = ["MachineConfigOperator"]
