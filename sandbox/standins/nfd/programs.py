"""Whether a container that runs `nfd-master` or `nfd-worker` could work (node-feature-discovery v0.19.0)."""

import posixpath

from sandbox.api import Object
from sandbox.crds.nfd import NEW_GROUP, OLD_GROUP
from sandbox.spec import ClusterSpec
from sandbox.standins import access, kubelet, objects
from sandbox.standins.access import Rule
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Outcome, Running
from sandbox.standins.nfd import operator
from sandbox.standins.objects import dig

MASTER = "nfd-master"
WORKER = "nfd-worker"
CRD = "CustomResourceDefinition"

_PLURALS = ("nodefeatures", "nodefeaturerules", "nodefeaturegroups")
# As in deployment/helm/node-feature-discovery/templates.
MASTER_RULES = (
    Rule("", ("nodes", "nodes/status"), ("get", "list", "patch", "update")),
    Rule("", ("namespaces",), ("list", "watch")),
    Rule(NEW_GROUP, _PLURALS, ("get", "list", "watch")),
    Rule(NEW_GROUP, ("nodefeaturegroups/status",), ("patch", "update")),
)
WORKER_RULES = (
    Rule(NEW_GROUP, ("nodefeatures",), ("create", "get", "update", "delete"), namespaced=True),
    Rule("", ("pods",), ("get",), namespaced=True),
)
_LEASE_RULES = (
    Rule("coordination.k8s.io", ("leases",), ("create",), namespaced=True),
    Rule("coordination.k8s.io", ("leases",), ("get", "update"), namespaced=True, name="nfd-master.nfd.kubernetes.io"),
)
_READ_NODES = Rule("", ("nodes",), ("get",))
_RETRY_SECONDS = 1.0


def container_of(pod: Object, program: str) -> Object | None:
    """The image has no entry point, so the program is the first word."""
    return next((container for container in pod["spec"]["containers"] if _program(container) == program), None)


def _words(container: Object) -> list[str]:
    return [*container.get("command", []), *container.get("args", [])]


def _program(container: Object) -> str:
    return posixpath.basename(next(iter(_words(container)), ""))


def flags(container: Object) -> dict[str, str]:
    """As Go reads them: `-name=value`, `--name value`, or `-name` for true."""
    by_name, words = {}, _words(container)[1:]
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        name, has_value, value = word.lstrip("-").partition("=")
        if word.startswith("-"):
            by_name[name] = value if has_value else "true" if following.startswith("-") else following
    return by_name


def owner_sources(container: Object) -> set[str]:
    set_flags = flags(container)
    return (
        set()
        if set_flags.get("no-owner-refs") == "true"
        else set(filter(None, set_flags.get("owner-refs", "pod,ds").split(",")))
    )


def variable(pod: Object, container: Object, name: str) -> str | None:
    for entry in container.get("env", []):
        if entry["name"] == name:
            path = dig(entry, "valueFrom.fieldRef.fieldPath")
            return str(dig(pod, path, "") if path else entry.get("value", ""))
    return None


class Programs(StandIn):
    name = "nfd-pods"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.nfd_runs_in_pods

    def start(self) -> None:
        self._granted: set[tuple[str, str, Rule]] = set()
        self._nodes: set[str] = set()

    def run_container(self, container: Container) -> Outcome | None:
        program = _program(container.spec)
        if program not in (MASTER, WORKER):
            return None
        is_first = not self._nodes
        self._nodes.add(container.machine.name)
        # Only now, so that a cluster which never gets NFD pays nothing.
        for kind in (CRD, "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding") if is_first else ():
            self.cache.subscribe(kind, lambda old, new: self.enqueue(self._look_again, after=0.1))
        fault = self._master_fault(container) if program == MASTER else self._worker_fault(container)
        if not fault:
            return Running()
        self.world.log("nfd", f"{program}: {fault}")
        self.enqueue(self._restart, after=_RETRY_SECONDS)
        # A master waits for its informers before it serves /healthz. A worker exits at its first error.
        return Running(ready=False) if program == MASTER else Exited(1)

    def _look_again(self) -> None:
        self._granted = set()
        self._restart()

    def _restart(self) -> None:
        for machine in filter(None, map(self.world.machines.get, list(self._nodes))):
            self.world.stand_in(kubelet.Kubelet).machine_changed(machine)

    def _master_fault(self, container: Container) -> str | None:
        if variable(container.pod, container.spec, "NODE_NAME") not in self.world.machines:
            return "failed to update master node: NODE_NAME names no node"
        elects = flags(container.spec).get("enable-leader-election") == "true"
        return self._missing_crd(_PLURALS) or self._refusal(container.pod, MASTER_RULES + _LEASE_RULES * elects)

    def _worker_fault(self, container: Container) -> str | None:
        sources = owner_sources(container.spec)
        if unknown := sources - {"node", "pod", "ds"}:
            return f"invalid owner reference source {min(unknown)}"
        if variable(container.pod, container.spec, "NODE_NAME") != container.machine.name:
            return "failed to get NodeFeature object: NODE_NAME is not this node's name"
        if "noNfdWorker" in container.machine.faults:
            return f"{container.machine.name} has the fault noNfdWorker"
        rules = (*WORKER_RULES, _READ_NODES) if "node" in sources else WORKER_RULES
        return self._missing_crd(_PLURALS[:1]) or self._refusal(container.pod, rules)

    def _missing_crd(self, plurals: tuple[str, ...]) -> str | None:
        names = [f"{plural}.{NEW_GROUP}" for plural in plurals]
        if self.spec.openshift:
            # The only one of OpenShift's that the sandbox serves.
            names = [
                f"nodefeaturerules.{OLD_GROUP if operator.rule_kind(self.spec) == operator.OLD_RULE else NEW_GROUP}"
            ]
        missing = (name for name in names if not objects.holds(self.cache.get(CRD, name), "Established"))
        return next((f"the server does not serve {name}" for name in missing), None)

    def _refusal(self, pod: Object, rules: tuple[Rule, ...]) -> str | None:
        account, namespace = pod["spec"]["serviceAccountName"], pod["metadata"]["namespace"]
        if not any(volume["name"].startswith("kube-api-access-") for volume in pod["spec"].get("volumes", [])):
            return "the pod has no service account token"
        granted = self._granted
        for rule in rules:
            if (account, namespace, rule) not in granted:
                if refusal := access.first_refusal(self.api, account, namespace, rule):
                    return refusal
                granted.add((account, namespace, rule))
        return None
