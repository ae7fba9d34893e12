"""Why an all-reduce failed or left a node out, besides the causes that it shares with the traffic test."""

from efa_stack.core.causes import Cause


class NcclCause(Cause):
    FELL_BACK_TO_TCP = "FellBackToTcp"
    """NCCL used sockets and gave no reason. Check the image's `NCCL_*` variables, and test the pair without
    `--nccl`."""
    GPU_FAILED = "GpuFailed"
    """A CUDA call failed, or a pod sees too few GPUs. The GPU driver may be too old for the image's CUDA."""
    HUNG = "Hung"
    """The all-reduce did not end in time. Test the pair without `--nccl`."""
    LOW_BUS_BANDWIDTH = "LowBusBandwidth"
    """The result is below `--min-bandwidth`. Run `efa-stack verify --all --all-devices`."""
    NO_EVIDENCE = "NoEvidence"
    """Nothing failed, but a log is unreadable or incomplete. Run again with the default image."""
    NO_GPU_DIRECT = "NoGpuDirect"
    """Data passed through host memory on a type that requires GPUDirect: p4d and later but for p5.4xlarge, and g7e from
    12xlarge. Use AWS's driver with peer-to-peer support, or the kernel's with aws-ofi-nccl 1.19.2 or later."""
    NO_WHOLE_GPUS = "NoWholeGpus"
    """The node was skipped, because it offers no whole GPU. Test it without `--nccl`."""
    OTHER_TRANSPORT = "OtherTransport"
    """NCCL used neither EFA nor TCP. Give an `--image` in which it loads aws-ofi-nccl."""
    PLUGIN_FAILED = "PluginFailed"
    """aws-ofi-nccl did not start, or the peers disagree on their devices. Try a newer image."""
    PLUGIN_MISSING = "PluginMissing"
    """NCCL could not load aws-ofi-nccl. Give an `--image` that has it and libfabric on its library path."""
    WRONG_VALUES = "WrongValues"
    """A result was wrong. Keep jobs off both nodes, and test each with another partner."""
