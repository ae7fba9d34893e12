"""Renders each pool's config, and takes the pool's nodes to it one at a time."""

import json
import re
import time

from sandbox.api import Object
from sandbox.crds import machine_config as machine_config_crds
from sandbox.spec import ClusterSpec
from sandbox.standins.base import StandIn
from sandbox.standins.machine import Machine
from sandbox.standins.machine_config import pools, rendering
from sandbox.standins.objects import dig

_OPTION = "machineConfig"
_KUBELET_FILE = "/etc/kubernetes/kubelet.conf"


class MachineConfigOperator(StandIn):
    name = "machine_config"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.openshift and not spec.hosted and _OPTION in spec.options

    def crds(self) -> list[Object]:
        return machine_config_crds.definitions(self.spec)

    def start(self) -> None:
        self._options = pools.Options.model_validate(self.spec.options[_OPTION] or {})
        self._running: dict[str, str] = {}
        """The rendered config that each node has booted."""
        self._rebooting: dict[str, float] = {}
        """When each node that is being updated is back."""
        self._held: dict[str, str] = {}
        self._render_errors: dict[str, str] = {}
        for role in pools.STOCK:
            self.api.create(rendering.of_one_file(f"01-{role}-kubelet", role, _KUBELET_FILE, "{}"))
        for obj in pools.first_objects(self._options):
            self.api.create(obj)
        self._render()
        self._roll()
        for kind in ("MachineConfig", "KubeletConfig", "MachineConfigPool"):
            # Until then a pool says `Updated`, and means the config before.
            self.cache.subscribe(kind, lambda old, new: self.enqueue(self._render, after=self._options.render_seconds))
        for kind in ("MachineConfigPool", "Node"):
            self.cache.subscribe(kind, lambda old, new: self.enqueue(self._roll))

    def hold(self, node: str, error: str = "") -> None:
        """Keeps the node's next drain from ending. With an error, its pool is degraded meanwhile."""
        self._held[node] = error
        self.enqueue(self._roll)

    def release(self, node: str) -> None:
        del self._held[node]
        self.enqueue(self._roll)

    def booted(self, node: str) -> Object | None:
        """The rendered config that the node runs. `rendering` reads its files, units and kernel arguments."""
        return self.cache.get("MachineConfig", self._running.get(node, ""))

    def _render(self) -> None:
        self._generate_kubelet_configs()
        configs = sorted(self.cache.list("MachineConfig"), key=lambda config: _merge_order(config["metadata"]["name"]))
        for pool in self.cache.list("MachineConfigPool"):
            name = pool["metadata"]["name"]
            taken = [config for config in configs if pools.selects(dig(pool, "spec.machineConfigSelector"), config)]
            try:
                rendered = rendering.render(name, taken)
            except rendering.RenderError as error:
                self._render_errors[name] = str(error)
                continue
            self._render_errors.pop(name, None)
            if not self.cache.get("MachineConfig", rendered["metadata"]["name"]):
                self.api.create(rendered)
            sources = [{"kind": "MachineConfig", "name": config["metadata"]["name"]} for config in taken]
            configuration = {"name": rendered["metadata"]["name"], "source": sources}
            if pool["spec"].get("configuration") != configuration:
                self.api.patch("MachineConfigPool", name, {"spec": {"configuration": configuration}})
        self.enqueue(self._roll)

    def _generate_kubelet_configs(self) -> None:
        wanted: dict[str, Object] = {}
        for source in sorted(
            self.cache.list("KubeletConfig"), key=lambda config: config["metadata"]["creationTimestamp"]
        ):
            content = json.dumps(dig(source, "spec.kubeletConfig", {}), sort_keys=True)
            matched = [
                pool["metadata"]["name"]
                for pool in self.cache.list("MachineConfigPool")
                if pools.selects(dig(source, "spec.machineConfigPoolSelector"), pool)
            ]
            for pool in matched:
                name = f"99-{pool}-generated-kubelet"
                wanted[name] = rendering.of_one_file(name, pool, _KUBELET_FILE, content)
            status = {"conditions": [{"type": "Success" if matched else "Failure", "status": "True"}]}
            if source.get("status") != status:
                self.api.replace_status(source, status)
        for name, config in wanted.items():
            if dig(self.cache.get("MachineConfig", name), "spec") != config["spec"]:
                self.api.apply(config)
        for config in self.cache.list("MachineConfig"):
            if config["metadata"]["name"].endswith("-generated-kubelet") and config["metadata"]["name"] not in wanted:
                self.world.delete(config)

    def _roll(self) -> None:
        live = self.cache.list("MachineConfigPool")
        owners = {node["metadata"]["name"]: pools.owner(node, live) for node in self.cache.list("Node")}
        for pool in live:
            if not (target := dig(pool, "spec.configuration.name")):
                continue
            members = sorted(node for node, owner in owners.items() if owner == pool["metadata"]["name"])
            for node in members:
                self._running.setdefault(node, dig(pool, "status.configuration.name", target))
            behind = [node for node in members if node in self._rebooting]
            behind += [node for node in members if node not in self._rebooting and self._running[node] != target]
            moving = behind and (behind[0] in self._rebooting or not pool["spec"].get("paused"))
            if moving and (machine := self.world.machines.get(behind[0])) and self._update(machine, target):
                behind.pop(0)
            status = self._status(pool, members, behind)
            if pool.get("status") != status:
                self.api.replace_status(pool, status)

    def _update(self, machine: Machine, target: str) -> bool:
        """Returns whether the node has booted the target and is Ready again."""
        if machine.name not in self._rebooting:
            if machine.name in self._held or not machine.ready:
                return False
            self._drain(machine.name)
            self._rebooting[machine.name] = time.monotonic() + self._options.reboot_seconds
            machine.faults.add("notReady")
            self.world.machine_changed(machine)
        if (remaining := self._rebooting[machine.name] - time.monotonic()) > 0:
            self.enqueue(self._roll, after=remaining)
            return False
        if not machine.ready:
            self._reserve_huge_pages(machine.name, target)
            self._running[machine.name] = target
            machine.reboot(None, None)
            machine.faults.discard("notReady")
            self.world.machine_changed(machine)
        node = self.cache.get("Node", machine.name)
        if dig(node, "status.nodeInfo.bootID") != machine.boot_id:
            return False
        del self._rebooting[machine.name]
        return self._running[machine.name] == target

    def _drain(self, node: str) -> None:
        for pod in self.cache.list("Pod"):
            owners = {owner["kind"] for owner in dig(pod, "metadata.ownerReferences", [])}
            if pod["spec"].get("nodeName") == node and "DaemonSet" not in owners:
                self.world.delete(pod)

    def _reserve_huge_pages(self, node: str, target: str) -> None:
        command_line = " ".join(rendering.kernel_arguments(self.cache.get("MachineConfig", target)))
        pages = re.search(r"\bhugepagesz=2M hugepages=(\d+)", command_line)
        amount = {"hugepages-2Mi": f"{2 * int(pages[1])}Mi" if pages else "0"}
        self.api.patch_status("Node", node, {"capacity": amount, "allocatable": amount})

    def _status(self, pool: Object, members: list[str], behind: list[str]) -> Object:
        updating = bool(behind) and not pool["spec"].get("paused")
        error = self._held.get(behind[0]) if updating else None
        faults = {
            "RenderDegraded": self._render_errors.get(pool["metadata"]["name"], ""),
            "NodeDegraded": f'Node {behind[0]} is reporting: "{error}"' if error else "",
        }
        states = {"Updated": not behind, "Updating": updating, "Degraded": any(faults.values())}
        conditions = [{"type": kind, "status": str(state)} for kind, state in states.items()]
        conditions += [{"type": kind, "status": str(bool(text)), "message": text} for kind, text in faults.items()]
        return {
            "observedGeneration": pool["metadata"]["generation"],
            # It moves only when the last node has.
            "configuration": dig(pool, "status.configuration", {}) if behind else pool["spec"]["configuration"],
            "machineCount": len(members),
            "updatedMachineCount": len(members) - len(behind),
            "readyMachineCount": len(members) - len(behind),
            "unavailableMachineCount": int(updating),
            "degradedMachineCount": int(bool(error)),
            "conditions": conditions,
        }


def _merge_order(name: str) -> tuple[bool, str]:
    """By name, except that a custom pool's kubelet config overrides the worker pool's."""
    return name.endswith("-generated-kubelet") and not name.startswith("99-worker-"), name
