"""Why an all-reduce failed or left a node out, besides the causes that it shares with the traffic test."""

from efa_stack.core.causes import Cause


class NcclCause(Cause):
    FELL_BACK_TO_TCP = "FellBackToTcp"
    GPU_FAILED = "GpuFailed"
    HUNG = "Hung"
    LOW_BUS_BANDWIDTH = "LowBusBandwidth"
    NO_EVIDENCE = "NoEvidence"
    NO_GPU_DIRECT = "NoGpuDirect"
    NO_WHOLE_GPUS = "NoWholeGpus"
    OTHER_TRANSPORT = "OtherTransport"
    PLUGIN_FAILED = "PluginFailed"
    PLUGIN_MISSING = "PluginMissing"
    WRONG_VALUES = "WrongValues"
