"""How an exporter on plain Kubernetes gets the policy from its node."""

import posixpath
from importlib import resources

from efa_stack.core import editions, frozen, manifests
from efa_stack.core.objects import Json
from efa_stack.numa import kubelet
from efa_stack.numa.groups import Group

_SUMMARY_DIRECTORY = "/run/kubelet-config"


@frozen.dataclass
class Access:
    """The parts of a pod that give its exporter a kubelet config."""

    path: str
    """In the exporter's container."""
    mount: Json
    volumes: list[Json]
    init_containers: list[Json]


def access(group: Group) -> Access | None:
    """Return None if the group's policy is known without the node."""
    if group.kubelet is not None:
        return None
    stated = group.entry.kubelet.config_file if group.entry.kubelet else None
    if group.edition < editions.THIRD:
        return _direct(stated or kubelet.DEFAULT_FILE)
    return _summarised([stated] if stated else [*kubelet.EKS_FILES, kubelet.DEFAULT_FILE])


def _direct(file: str) -> Access:
    directory, name = posixpath.split(file)
    mount = manifests.mount("host-kubelet", "/host-var-lib-kubelet", read_only=True)
    return Access(f"{mount['mountPath']}/{name}", mount, [manifests.host_path("host-kubelet", directory)], [])


def _drop_ins(file: str) -> str:
    """Return the directory that the kubelet's `--config-dir` most likely names. A pod cannot see that flag."""
    if file == kubelet.DEFAULT_FILE:
        return kubelet.DEFAULT_DROP_INS
    # k3s and RKE2 keep all of their config in drop-ins.
    directory = posixpath.dirname(file)
    return directory if directory.endswith(".conf.d") else f"{file}.d"


def _summarised(files: list[str]) -> Access:
    places = [place for file in files for place in (file, _drop_ins(file))]
    # With no type, a directory that the node lacks is made empty, and does not hold the pod back.
    directories = [*dict.fromkeys(map(posixpath.dirname, files))]
    if kubelet.DEFAULT_DROP_INS in places and kubelet.DEFAULT_DROP_INS not in directories:
        directories.append(kubelet.DEFAULT_DROP_INS)
    on_host = [manifests.host_path(f"host-kubelet-{index}", path) for index, path in enumerate(directories)]
    summary: Json = {"name": "kubelet-config", "emptyDir": {}}
    path = f"{_SUMMARY_DIRECTORY}/config.yaml"
    script = resources.files(__package__).joinpath("read_kubelet_config.sh").read_text()
    # Without its comments, so that rewording one restarts no pod.
    code = "".join(line for line in script.splitlines(keepends=True) if line.strip() and not line.startswith("#"))
    reader = {
        "name": "read-kubelet-config",
        "command": ["/bin/sh", "-c", code, "sh", path, *(f"/host{place}" for place in places)],
        "volumeMounts": [
            manifests.mount(summary["name"], _SUMMARY_DIRECTORY),
            *(
                manifests.mount(volume["name"], f"/host{volume['hostPath']['path']}", read_only=True)
                for volume in on_host
            ),
        ],
    }
    return Access(
        path, manifests.mount(summary["name"], _SUMMARY_DIRECTORY, read_only=True), [summary, *on_host], [reader]
    )
