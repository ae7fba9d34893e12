"""NVIDIA GPUs: the driver, the container toolkit, the device plugin and the vGPU manager."""
