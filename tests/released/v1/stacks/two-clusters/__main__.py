"""EFA on the kubeconfig contexts `east` and `west`, from one stack."""

import pulumi

from efa_stack import Cluster, Efa, EfaSettings

# The names are part of the state, so they stay even if a context is renamed.
east = Cluster("east", context="east")
west = Cluster("west", context="west")

pinned = EfaSettings.model_validate({"driver": {"installerVersion": "1.51.0"}})
pulumi.export("east", Efa("east-efa", pinned, cluster=east).outputs)
pulumi.export("west", Efa("west-efa", EfaSettings(namespace="networking"), cluster=west).outputs)
