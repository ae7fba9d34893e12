"""The DRA driver for network devices, written from kubernetes-sigs/dranet v1.2.0."""
