"""The kubelet's Topology Manager settings. The exporter publishes what it is told, and never asks the kubelet."""

from collections.abc import Iterable, Mapping, Sequence

import yaml

from efa_stack.core import errors, frozen, objects, text
from efa_stack.core.objects import Api, Json, dig

KUBELET_CONFIGS = Api("machineconfiguration.openshift.io/v1", "KubeletConfig", "kubeletconfigs", namespaced=False)
NODE_POOL = "hypershift.openshift.io/nodePool"
HOSTED_NAMESPACE = "openshift-config-managed"
HOSTED_LABEL = "hypershift.openshift.io/kubeletconfig-config=true"

POLICY, SCOPE = "topologyManagerPolicy", "topologyManagerScope"
DEFAULTS = {POLICY: "none", SCOPE: "container"}
DEFAULT_FILE = "/var/lib/kubelet/config.yaml"
"""kubeadm's."""
DEFAULT_DROP_INS = "/etc/kubernetes/kubelet.conf.d"
"""The directory that Kubernetes' documentation suggests for `--config-dir`."""
EKS_FILES = ("/etc/kubernetes/kubelet/config.json", "/etc/kubernetes/kubelet/kubelet-config.json")
"""Those of Amazon Linux 2023 and 2. In 2023 the user's settings are a drop-in (amazon-eks-ami, nodeadm)."""
OPEN_SHIFT_FILE = "/etc/kubernetes/kubelet.conf"


@frozen.dataclass
class KubeletConfig:
    name: str
    pool_selector: Json | None
    values: Mapping[str, str]
    """The policy and the scope, where it sets them."""
    created: str = ""

    @classmethod
    def parse(cls, raw: Json) -> "KubeletConfig":
        return cls._of(raw, dig(raw, "spec", "machineConfigPoolSelector"), raw)

    @classmethod
    def parse_hosted(cls, config_map: Json) -> "KubeletConfig":
        """Read the copy that a hosted cluster gets. It selects its NodePool by the label that the nodes have."""
        selector = {"matchLabels": {NODE_POOL: config_map["metadata"]["labels"][NODE_POOL]}}
        try:
            return cls._of(config_map, selector, yaml.safe_load(dig(config_map, "data", "config", default="")))
        except (yaml.YAMLError, AttributeError):
            where = f"ConfigMap {objects.path_of(config_map)}"
            remedy = "Correct the NodePool's kubelet config on the management cluster."
            raise errors.Refusal(errors.Fault(where, "its key `config` is not a KubeletConfig", remedy)) from None

    @classmethod
    def _of(cls, holder: Json, selector: Json | None, document: Json | None) -> "KubeletConfig":
        values = values_in(dig(document, "spec", "kubeletConfig", default={}))
        return cls(holder["metadata"]["name"], selector, values, holder["metadata"].get("creationTimestamp", ""))


def values_in(config: Json) -> dict[str, str]:
    return {key: str(config[key]) for key in DEFAULTS if config.get(key)}


def newest(configs: Iterable[KubeletConfig]) -> dict[str, str]:
    """Return both values, as the standalone exporter exits without either (v0.19.3, pkg/resourcetopologyexporter).

    Each KubeletConfig gives a whole file, and the last replaces the others (machine-config-operator,
    `MergeMachineConfigs` in pkg/controller/common/helpers.go).
    """
    last = max(configs, key=_age, default=None)
    return DEFAULTS | dict(last.values if last else {})


def merged(configs: Iterable[KubeletConfig]) -> dict[str, str]:
    """Return what editions 1 and 2 publish. It is part of their pods' hash, so it stays though it can be wrong."""
    values = dict(DEFAULTS)
    for config in sorted(configs, key=_age):
        values |= config.values
    return values


def disagreement(configs: Sequence[KubeletConfig]) -> str:
    """Return how one pool's KubeletConfigs contradict each other. One that leaves a key out resets it."""
    for key, default in DEFAULTS.items():
        by_name = {config.name: config.values.get(key, default) for config in configs}
        if len(set(by_name.values())) > 1:
            return f"{key} is {text.some(f'{value} in {name}' for name, value in by_name.items())}"
    return ""


def describe(values: Mapping[str, str]) -> str:
    return f"policy {values[POLICY]} with scope {values[SCOPE]}"


def _age(config: KubeletConfig) -> tuple[str, str]:
    return config.created, config.name
