"""What every component needs from Pulumi: the cluster, declaring, ownership and waiting."""
