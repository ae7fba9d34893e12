"""An EKS cluster, two p5 nodes with EFA, NFD and the device plugin, in one `pulumi up`."""

import json

import pulumi
import pulumi_aws as aws
import pulumi_eks as eks

from efa_stack import Cluster, Efa, EfaSettings, Prerequisites, PrerequisitesSettings, Wait

NODES = 2

config = pulumi.Config()
subnet_ids = config.require_object("privateSubnetIds")
control_plane = eks.Cluster(
    "training",
    vpc_id=config.require("vpcId"),
    private_subnet_ids=subnet_ids,
    authentication_mode=eks.AuthenticationMode.API,
    skip_default_node_group=True,
)

trust = {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}
node_role = aws.iam.Role("nodes", assume_role_policy=json.dumps({"Version": "2012-10-17", "Statement": [trust]}))
policies = [
    aws.iam.RolePolicyAttachment(name, role=node_role.name, policy_arn=f"arn:aws:iam::aws:policy/{name}")
    for name in ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly")
]

# The nodes of a job share one zone. pulumi-eks picks the subnet in that zone, and attaches every EFA interface.
nodes = eks.ManagedNodeGroup(
    "p5",
    cluster=control_plane,
    node_role=node_role,
    instance_types=["p5.48xlarge"],
    gpu=True,
    enable_efa_support=True,
    placement_group_availability_zone=config.require("zone"),
    scaling_config={"min_size": NODES, "desired_size": NODES, "max_size": NODES},
    opts=pulumi.ResourceOptions(depends_on=policies),
)

# This waits until the nodes exist, so declare it after everything that they need.
cluster = Cluster(kubeconfig=control_plane.kubeconfig_json, opts=pulumi.ResourceOptions(depends_on=[nodes]))

# With both checked first, a refusal of either comes before anything is installed.
needs, settings = PrerequisitesSettings(), EfaSettings(wait=Wait(min_nodes=NODES))
Prerequisites.check("prerequisites", needs, cluster)
Efa.check("efa", settings, cluster)

Prerequisites("prerequisites", needs, cluster=cluster)
pulumi.export("efa", Efa("efa", settings, cluster=cluster).outputs)
