"""Turns the outcomes of a pod's containers into the status that a kubelet reports."""

from collections.abc import Mapping

from sandbox.api import Object
from sandbox.standins.containers import Exited, Outcome, Running, Waiting

# A real container gets here after a minute or so of restarts.
_RESTARTS_OF_A_CRASH_LOOP = 3


def render(pod: Object, outcomes: Mapping[str, Outcome], since: str, host_ip: str, pod_ip: str) -> Object:
    """`outcomes` lacks the containers whose turn has not come."""
    spec = pod["spec"]
    init_containers = spec.get("initContainers", [])
    initialized = all(lets_the_next_start(container, outcomes.get(container["name"])) for container in init_containers)
    not_started = Waiting("PodInitializing" if init_containers else "ContainerCreating")
    init = [
        _container(pod, container, outcomes.get(container["name"], not_started), since) for container in init_containers
    ]
    main = [
        _container(pod, container, outcomes.get(container["name"], not_started), since)
        for container in spec["containers"]
    ]
    ready = all(status["ready"] for status in main)
    conditions = {"PodScheduled": True, "Initialized": initialized, "ContainersReady": ready, "Ready": ready}
    return {
        "phase": _phase(init, main),
        "conditions": [{"type": k, "status": str(v), "lastTransitionTime": since} for k, v in conditions.items()],
        "hostIP": host_ip,
        "podIP": pod_ip,
        "podIPs": [{"ip": pod_ip}],
        "startTime": since,
        "qosClass": pod["status"]["qosClass"],
        "initContainerStatuses": init,
        "containerStatuses": main,
        # The controller manager's, which names the claims that it made from templates.
        "resourceClaimStatuses": pod["status"].get("resourceClaimStatuses", []),
    }


def lets_the_next_start(init_container: Object, outcome: Outcome | None) -> bool:
    if init_container.get("restartPolicy") == "Always":
        return isinstance(outcome, Running)
    return isinstance(outcome, Exited) and outcome.code == 0


def _phase(init: list[Object], main: list[Object]) -> str:
    if any(status["state"].get("terminated", {}).get("exitCode") for status in init):
        return "Failed"
    if all("terminated" in status["state"] for status in main):
        return "Failed" if any(status["state"]["terminated"]["exitCode"] for status in main) else "Succeeded"
    never_ran = any("waiting" in status["state"] and not status["restartCount"] for status in main)
    return "Pending" if never_ran else "Running"


def _container(pod: Object, container: Object, outcome: Outcome, since: str) -> Object:
    status = {"name": container["name"], "image": container["image"], "imageID": "", "ready": False, "restartCount": 0}
    if isinstance(outcome, Waiting):
        return {**status, "state": {"waiting": {"reason": outcome.reason, "message": outcome.message}}}
    if isinstance(outcome, Running):
        return {**status, "ready": outcome.ready, "started": True, "state": {"running": {"startedAt": since}}}
    ended = {
        "exitCode": outcome.code,
        "reason": outcome.reason or ("Error" if outcome.code else "Completed"),
        "message": outcome.message,
        "startedAt": since,
        "finishedAt": since,
    }
    if not restarts(pod, container, outcome):
        return {**status, "state": {"terminated": ended}}
    message = f"back-off 40s restarting failed container={container['name']} pod={pod['metadata']['name']}"
    return {
        **status,
        "restartCount": _RESTARTS_OF_A_CRASH_LOOP,
        "state": {"waiting": {"reason": "CrashLoopBackOff", "message": message}},
        "lastState": {"terminated": ended},
    }


def restarts(pod: Object, container: Object, outcome: Exited) -> bool:
    policy = pod["spec"]["restartPolicy"]
    if outcome.code:
        return bool(policy != "Never")
    return policy == "Always" and container in pod["spec"]["containers"]
