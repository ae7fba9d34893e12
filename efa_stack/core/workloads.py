"""Why one of our DaemonSets does not work on a node."""

import dataclasses
import functools
import math
import re
from collections.abc import Iterable, Mapping, Sequence

from efa_stack.core import deletions, edits, frozen, manifests, marks, placement, report, rolling, text
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import OPERATING_SYSTEM, Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity

SETTLE_SECONDS = 5
"""How long a pod of a changed DaemonSet must stay up before it counts. A guess at how soon a bad image exits."""
PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName")
OTHER_ARCHITECTURE = re.compile(r"exec format error|no image found in|no match for platform|no matching manifest")
_COUNTS = {
    "Deployment": ("replicas", "updatedReplicas", "availableReplicas"),
    "DaemonSet": ("desiredNumberScheduled", "updatedNumberScheduled", "numberReady"),
}


@frozen.dataclass
class Workload:
    """A DaemonSet and its pods."""

    namespace: str
    name: str
    daemon_set: Json | None
    pods: Mapping[str, Pod] = dataclasses.field(default_factory=dict)
    """By node."""
    refusal: str = ""
    """Why the API server last refused one of its pods."""
    read_at: float = math.inf

    def is_outdated(self, pod: Pod) -> bool:
        return pod.annotations.get(manifests.TEMPLATE_HASH) != manifests.template_hash(self.daemon_set)

    @functools.cached_property
    def deletion(self) -> Problem | None:
        if not dig(self.daemon_set, "metadata", "deletionTimestamp"):
            return None
        return deletions.problem(f"DaemonSet {self.namespace}/{self.name}", self.pods.values())

    @functools.cached_property
    def _edit(self) -> Problem | None:
        # An operator that has taken a DaemonSet over shares its fields with us, and sets its own images.
        if not (self.daemon_set and marks.owner_of(self.daemon_set) and (edit := edits.edited_image(self.daemon_set))):
            return None
        detail = f"{edit.editor} has changed the image of {edit.container} in DaemonSet {self.namespace}/{self.name}"
        remedy = "Run `pulumi up --refresh` to undo that. To keep the image, first put it in the stack's config."
        return Problem(Shared.IMAGE_EDITED, Severity.FATAL, detail, remedy)

    def behind(self, fleet: Iterable[Node]) -> list[Node]:
        """Return the Ready nodes that a roll has yet to reach."""
        working = [node for node in fleet if node.ready and node.is_linux and node.name in self.pods]
        return [node for node in working if self.is_outdated(self.pods[node.name])]

    def fault(self) -> Problem | None:
        """Return what is wrong with the DaemonSet itself, and so on every node."""
        if self.daemon_set is None:
            return missing(f"DaemonSet {self.namespace}/{self.name}")
        return self.deletion or self._edit

    def holdups(self) -> list[Problem]:
        """Return what holds a verdict back even if no node needs the DaemonSet now."""
        return [*filter(None, [self.fault()]), *self.settling()]

    def log_command(self, node: Node) -> str:
        return f"`kubectl -n {self.namespace} logs {self.pods[node.name].name}`"

    def restart_command(self, node: Node) -> str:
        return f"`kubectl -n {self.namespace} delete pod {self.pods[node.name].name}`"

    def problem(self, node: Node, *, image_key: str) -> Problem | None:
        """Return the first reason why the node has no ready, current pod. `image_key` is the setting for its image."""
        if problem := self.fault():
            return problem
        pod = self.pods.get(node.name)
        if pod is None:
            return self._no_pod(node)
        if pod.terminating or self.is_outdated(pod):
            return self._outdated()
        return None if pod.ready else pod_problem(pod, node, image_key=image_key)

    def discovery_severity(self, node: Node, seconds: int) -> Severity:
        """Judge a running pod that has reported no hardware, so that a wait ends `seconds` after the pod's start.

        A wait bears a stuck problem for a while, which spares a pod whose report is gone only for a moment.
        """
        age = self.read_at - self.pods[node.name].ready_since
        return Severity.WAITING if age < seconds - report.STUCK_SECONDS else Severity.STUCK

    def settling(self) -> list[Problem]:
        """Hold a verdict back just after a change: a node still advertises what the previous pod offered."""
        changed = dig(self.daemon_set, "metadata", "generation", default=1) > 1
        # Not minReadySeconds: a refresh would take those seconds for a failure, and plan an update.
        young = [
            pod for pod in self.pods.values() if pod.ready and abs(self.read_at - pod.ready_since) < SETTLE_SECONDS
        ]
        if not (changed and young):
            return []
        detail = f"the new {self.name} pods have not yet run for {SETTLE_SECONDS} s"
        return [Problem(Shared.POD_STARTING, Severity.WAITING, detail, "If this lasts, the pods keep restarting.")]

    def roll(
        self, fleet: Sequence[Node], *, image_key: str, allowance_key: str, rebooting: bool = False
    ) -> list[Problem]:
        """Hold a verdict back until a roll has reached every Ready node, and say so if it has stopped.

        It is no one node's problem, since `wait.minReadyPercent` could spare those that still have their old pod.
        `rebooting` says that NotReady nodes are expected back.
        """
        allowance, behind = rolling.allowance_of(self.daemon_set), self.behind(fleet)
        if allowance is None or not behind:
            return []
        names = tuple(node.name for node in behind)
        served = [node for node in fleet if node.name in self.pods or placement.places(self.daemon_set, node)]
        obstacles = {node.name: obstacle for node in served if (obstacle := self._obstacle(node, image_key))}
        if rebooting:
            obstacles = {name: why for name, why in obstacles.items() if why.cause != Shared.NODE_NOT_READY}
        if len(obstacles) < rolling.pods_at_once(allowance, len(served)):
            return [dataclasses.replace(self._outdated(), nodes=names)]
        first = min(obstacles, key=lambda name: (-obstacles[name].severity, name))
        obstacle = obstacles[first]
        detail = (
            f"{self.name} stopped rolling at {text.some(obstacles)}, so the other nodes keep their old pod. "
            f"{first} has {obstacle.cause}: {obstacle.detail}"
        )
        remedy = f"{obstacle.remedy} If only such nodes are at fault, raise {allowance_key}."
        if obstacle.cause == Shared.NODE_NOT_READY:
            remedy = "Run `pulumi up`, which makes allowance for the nodes that are NotReady when it starts."
        severity = max(obstacle.severity, Severity.STUCK)
        return [Problem(Shared.ROLL_STOPPED, severity, detail, remedy, names, log=obstacle.log)]

    def _obstacle(self, node: Node, image_key: str) -> Problem | None:
        """Return why the node uses up a roll's allowance and is not about to give it back."""
        pod = self.pods.get(node.name)
        if not node.ready:
            return report.not_ready(node)
        if pod is None:
            return self._no_pod(node) if self.refusal else None
        if pod.ready or pod.terminating or self.is_outdated(pod):
            return None
        problem = pod_problem(pod, node, image_key=image_key)
        is_overdue = 0 < pod.ready_since < self.read_at - report.STUCK_SECONDS
        return problem if problem.cause != Shared.POD_STARTING or is_overdue else None

    def _outdated(self) -> Problem:
        detail = f"the {self.name} pod is from before the last change"
        remedy = f"If this lasts, see `kubectl -n {self.namespace} rollout status daemonset/{self.name}`."
        return Problem(Shared.POD_OUTDATED, Severity.WAITING, detail, remedy)

    def _no_pod(self, node: Node) -> Problem:
        return taint_problem(node, placement.tolerations(self.daemon_set)) or self.no_pod()

    def no_pod(self) -> Problem:
        """Return why a node that should have a pod has none."""
        if "PodSecurity" in self.refusal:
            label = "pod-security.kubernetes.io/enforce=privileged"
            remedy = f"Run `kubectl label --overwrite namespace {self.namespace} {label}`."
            return Problem(Shared.POD_SECURITY_REFUSED, Severity.STUCK, text.clip(self.refusal), remedy)
        if "security context constraint" in self.refusal:
            remedy = "If our SCC or its grant was edited or deleted, `pulumi up --refresh` restores it."
            return Problem(Shared.SCC_REFUSED, Severity.STUCK, text.clip(self.refusal), remedy)
        if self.refusal:
            remedy = f"Exempt namespace {self.namespace} from the quota or admission policy that the message names."
            return Problem(Shared.POD_REFUSED, Severity.STUCK, text.clip(self.refusal), remedy)
        remedy = f"If this lasts, see `kubectl -n {self.namespace} describe daemonset {self.name}`."
        return Problem(Shared.POD_STARTING, Severity.WAITING, f"{self.name} has no pod on the node yet", remedy)


def has_rolled_out(workload: Json) -> bool:
    """Tell whether a Deployment or DaemonSet has pods, and all of them are current and ready."""
    status = dig(workload, "status", default={})
    counts = {status.get(count, 0) for count in _COUNTS[workload["kind"]]}
    return status.get("observedGeneration") == workload["metadata"]["generation"] and len(counts) == 1 and counts != {0}


def missing(what: str) -> Problem:
    remedy = "Run `pulumi up --refresh`, unless a run is making or removing it now."
    return Problem(Shared.OBJECT_MISSING, Severity.FATAL, f"{what} does not exist", remedy)


def not_linux(selected: Iterable[Node], *, selector_key: str) -> list[Problem]:
    """Name the nodes that a diagnosis leaves out, though a selector takes them in."""
    names = tuple(node.name for node in selected if not node.is_linux)
    detail = "our images run only on Linux, so the node is left out"
    remedy = f"To keep a pod that cannot start off it, add `{OPERATING_SYSTEM}: linux` to {selector_key}."
    return [Problem(Shared.NOT_LINUX, Severity.NOTE, detail, remedy, names)] if names else []


def taint_problem(node: Node, tolerations: list[Json]) -> Problem | None:
    if not (taints := node.untolerated(tolerations)):
        return None
    detail = f"the taint {taints[0]} is not tolerated"
    # Cloud providers and CNI plugins taint a new node for its first moments.
    return Problem(Shared.UNTOLERATED_TAINT, Severity.STUCK, detail, "Add it to `tolerations`, or leave the node out.")


def pod_problem(pod: Pod, node: Node, *, image_key: str) -> Problem:
    """Return why a pod is not ready."""
    message = text.clip(pod.message)
    if OTHER_ARCHITECTURE.search(pod.message):
        return no_image_for(node, pod.image, image_key)
    if pod.reason in PULL_FAILURES:
        remedy = f"Check {image_key} and imagePullSecrets."
        if ".dkr.ecr." in pod.image:
            remedy = (
                "ECR needs a login: give the nodes' IAM role ECR read rights (a pull secret's token lasts 12 hours), "
                f"and set {image_key} to your region's registry or to a mirror."
            )
        return Problem(Shared.IMAGE_PULL_FAILED, Severity.STUCK, f"{pod.image} cannot be pulled: {message}", remedy)
    if pod.reason in ("CrashLoopBackOff", "Error", "OOMKilled", "RunContainerError", "StartError"):
        remedy = f"Read `kubectl -n {pod.namespace} logs {pod.name} -c {pod.container} --previous`."
        detail = f"container {pod.container} keeps exiting: {message}"
        return Problem(Shared.CRASH_LOOP, Severity.STUCK, detail, remedy, log=log_of(pod))
    remedy = f"If this lasts, see `kubectl -n {pod.namespace} describe pod {pod.name}`."
    if pod.reason == "Unschedulable":
        return Problem(Shared.POD_UNSCHEDULABLE, Severity.WAITING, f"the pod does not fit the node: {message}", remedy)
    return Problem(Shared.POD_STARTING, Severity.WAITING, f"{pod.container or pod.name} is not ready yet", remedy)


def log_of(pod: Pod) -> report.Log:
    """Return that of its first container that is not working. Until it runs again, that is of the run that failed."""
    return report.Log(pod.namespace, pod.name, pod.container)


def no_image_for(node: Node, image: str, image_key: str) -> Problem:
    remedy = f"Set {image_key} to an image that has {node.architecture}, or leave these nodes out with nodeSelector."
    return Problem(
        Shared.NO_IMAGE_FOR_ARCHITECTURE, Severity.FATAL, f"{image} is not built for {node.architecture}", remedy
    )
