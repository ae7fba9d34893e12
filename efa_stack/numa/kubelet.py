"""The kubelet's Topology Manager settings. The exporter publishes what it is told, and never asks the kubelet."""

from collections.abc import Iterable, Mapping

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


@frozen.dataclass
class Source:
    """A KubeletConfig."""

    name: str
    pool_selector: Json | None
    values: Mapping[str, str]
    """The policy and the scope, where it sets them."""
    created: str = ""

    @classmethod
    def parse(cls, raw: Json) -> "Source":
        return cls._of(raw, dig(raw, "spec", "machineConfigPoolSelector"), raw)

    @classmethod
    def parse_hosted(cls, config_map: Json) -> "Source":
        """Read the copy that a hosted cluster gets. It selects its NodePool by the label that the nodes have."""
        selector = {"matchLabels": {NODE_POOL: config_map["metadata"]["labels"][NODE_POOL]}}
        try:
            return cls._of(config_map, selector, yaml.safe_load(dig(config_map, "data", "config", default="")))
        except (yaml.YAMLError, AttributeError):
            where = f"ConfigMap {objects.path_of(config_map)}"
            remedy = "Correct the NodePool's kubelet config on the management cluster."
            raise errors.Refusal(errors.Fault(where, "its key `config` is not a KubeletConfig", remedy)) from None

    @classmethod
    def _of(cls, holder: Json, selector: Json | None, document: Json | None) -> "Source":
        config = dig(document, "spec", "kubeletConfig", default={})
        values = {key: str(config[key]) for key in DEFAULTS if config.get(key)}
        return cls(holder["metadata"]["name"], selector, values, holder["metadata"].get("creationTimestamp", ""))


def in_force(sources: Iterable[Source]) -> dict[str, str]:
    """Return both values, as the standalone exporter exits without either. The newest source wins."""
    values = dict(DEFAULTS)
    for source in sorted(sources, key=lambda source: (source.created, source.name)):
        values |= source.values
    return values


def disagreement(sources: Iterable[Source]) -> str:
    """Return how one pool's sources contradict each other, if they do."""
    listed = list(sources)
    for key in DEFAULTS:
        by_name = {source.name: source.values[key] for source in listed if key in source.values}
        if len(set(by_name.values())) > 1:
            return f"{key} is {text.some(f'{value} in {name}' for name, value in by_name.items())}"
    return ""
