"""EFA on a stack with revisions: a Module for each driver, and a DaemonSet for each pair of driver and plugin."""
