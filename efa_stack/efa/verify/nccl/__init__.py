"""The all-reduce behind `efa-stack verify --nccl`."""
