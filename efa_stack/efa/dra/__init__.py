"""EFA through Dynamic Resource Allocation, with the driver dranet."""
