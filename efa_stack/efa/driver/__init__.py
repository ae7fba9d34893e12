"""The kernel driver: where it comes from, the KMM Module that loads it, and why a node lacks it."""
