"""What OpenShift adds to Kubernetes."""
