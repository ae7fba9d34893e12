"""Simulations of what a cluster without hardware or OpenShift lacks."""
