"""Data processing units: the daemon on hosts and on cards, with a device plugin or a network attachment."""
