"""The least program that uses efa-stack as a library."""

import pulumi

from efa_stack import Cluster, Efa, EfaSettings

efa = Efa("efa", EfaSettings(), cluster=Cluster(context="sandbox"))
pulumi.export("efa", efa.outputs)
