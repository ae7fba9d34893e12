"""EFA on any cluster, whoever runs it, for `efa-stack doctor`."""
