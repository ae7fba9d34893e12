"""What `efa-stack verify --nccl` can also find."""

from efa_stack.core.causes import Cause


class NcclCause(Cause):
    FELL_BACK_TO_TCP = "FellBackToTcp"
    """NCCL used sockets without saying why. Check the image's `NCCL_*` variables, and test without `--nccl`."""
    GPU_FAILED = "GpuFailed"
    """CUDA failed, or sees too few GPUs. The driver may be too old for the image."""
    HUNG = "Hung"
    """The all-reduce timed out. Test without `--nccl`."""
    LOW_BUS_BANDWIDTH = "LowBusBandwidth"
    """The result is below `--min-bandwidth`. Run `efa-stack verify --all --all-devices`."""
    NO_EVIDENCE = "NoEvidence"
    """Nothing failed, but a log is unreadable or incomplete. Try the default image."""
    NO_GPU_DIRECT = "NoGpuDirect"
    """Data passed through host memory on p4d or later (except p5.4xlarge), or g7e from 12xlarge. Use AWS's driver with
    peer-to-peer support, or the kernel's with aws-ofi-nccl 1.19.2 or later."""
    NO_WHOLE_GPUS = "NoWholeGpus"
    """The node offers no whole GPU. Test without `--nccl`."""
    OTHER_TRANSPORT = "OtherTransport"
    """NCCL used neither EFA nor TCP. Give an `--image` that loads aws-ofi-nccl."""
    PLUGIN_FAILED = "PluginFailed"
    """aws-ofi-nccl did not start, or the peers' devices differ. Try a newer image."""
    PLUGIN_MISSING = "PluginMissing"
    """NCCL could not load aws-ofi-nccl. Give an `--image` with it and libfabric on the library path."""
    WRONG_VALUES = "WrongValues"
    """A result was wrong. Keep jobs off both nodes, and test each with another partner."""
