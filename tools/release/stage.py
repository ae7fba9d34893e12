"""A fixture's clusters and its empty stack, set up in the same way for recording and for restoring."""

import dataclasses
from collections.abc import Callable, Mapping

import yaml

from sandbox.cluster import Sandbox
from sandbox.proxy import write_kubeconfig
from sandbox.workspace import Stack
from tools.release.fixture import STACK_FILE, Fixture


@dataclasses.dataclass(frozen=True)
class Stage:
    stack: Stack
    clusters: dict[str, Sandbox]
    """By context."""
    cluster_ids: dict[str, str]


def set_up(fixture: Fixture, start_cluster: Callable[..., Sandbox], new_stack: Callable[..., Stack]) -> Stage:
    clusters = {}
    for site in fixture.sites:
        cluster = clusters[site.context] = start_cluster(site.spec)
        for obj in site.objects:
            cluster.api.create(obj)
    cluster_ids = {context: _cluster_id(cluster) for context, cluster in clusters.items()}

    first = next(iter(clusters.values()))
    stack = new_stack(first, program=fixture.program) if fixture.program else new_stack(first)
    stack.write_config(fixture.text(STACK_FILE, cluster_ids))
    log_in(stack, clusters)
    return Stage(stack, clusters, cluster_ids)


def log_in(stack: Stack, clusters: Mapping[str, Sandbox], user: str | None = None) -> None:
    """Write the stack's kubeconfig, for one of the sandbox's users or else its administrator.

    It is in the project folder, so a config can name it by a relative path. The first cluster is also `sandbox`.
    """
    path = stack.project / "kubeconfig.yaml"
    merged = {"apiVersion": "v1", "kind": "Config"}
    entries: dict[str, list[object]] = {"contexts": [], "clusters": [], "users": []}
    for context, cluster in {"sandbox": next(iter(clusters.values())), **clusters}.items():
        write_kubeconfig(path, cluster, context=context, token=cluster.token_for(user) if user else None)
        single = yaml.safe_load(path.read_text())
        for section, listed in entries.items():
            listed += single[section]
    path.write_text(yaml.safe_dump({**merged, "current-context": "sandbox", **entries}))
    stack.env["KUBECONFIG"] = str(path)


def _cluster_id(cluster: Sandbox) -> str:
    return str(cluster.api.request("GET", "/api/v1/namespaces/kube-system")["metadata"]["uid"])
