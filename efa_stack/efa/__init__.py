"""AWS Elastic Fabric Adapter: node labels, the kernel driver and the device plugin."""
