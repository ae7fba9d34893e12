"""What a first run has found and will do."""

from efa_stack.core import text
from efa_stack.gpu import variants
from efa_stack.gpu.hardware import RESOURCE
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, VGPU_MANAGER, Target


def of_a_first_run(target: Target, snapshot: Snapshot) -> str:
    sentences = [_nodes(target, snapshot)]
    if DRIVER in target.sources:
        wanted = variants.wanted(target, snapshot.candidates, ())
        served = text.some(str(variant.system) for variant in wanted if variant.part is DRIVER)
        driver = f"driver {target.sources[DRIVER].version}" + (f" for {served}" if served else "")
        sentences.append(f"Driver mode {target.mode} installs {driver}.")
    else:
        sentences.append("Driver mode host uses the nodes' own driver.")
    if manager := target.sources.get(VGPU_MANAGER):
        sentences.append(f"Nodes for vGPUs get vGPU manager {manager.version}.")
    return " ".join([*sentences, f"The device plugin will offer the GPUs as {RESOURCE}."])


def _nodes(target: Target, snapshot: Snapshot) -> str:
    certain = [node.name for node in snapshot.nodes if target.parts_on(node)]
    likely = [node.name for node in snapshot.suspected if target.parts_on(node)]
    sentence = f"Found GPUs on {text.nodes(certain)}." if certain else "NFD shows GPUs on no selected node."
    if likely:
        return f"{sentence} It will tell whether {text.nodes(likely)} that look like GPU nodes have any."
    return sentence if certain else f"{sentence} Run again when the first has joined."
