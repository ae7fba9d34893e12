"""NUMA topology export: the resource topology exporter on chosen groups of nodes."""
