import pytest

from efa_stack.core import errors
from efa_stack.numa import groups, kubelet
from efa_stack.numa.selinux import SelinuxType
from tests.unit.numa.worlds import CUSTOM, HOSTED, PLAIN, node, open_shift, pool, settings, source

COMPUTE = {"machineConfigPoolSelector": {"matchLabels": {"tier": "compute"}}}


@pytest.mark.parametrize(
    ("chosen", "layout", "expected"),
    [
        (["gpus"], open_shift(), "nodeGroups[0]: there is no MachineConfigPool gpus\n    The pools are gpu, worker."),
        ([{"machineConfigPoolSelector": {"matchLabels": {"a": "b"}}}], open_shift(), "matches no MachineConfigPool"),
        (["gpu", COMPUTE], open_shift(), "nodeGroups[1]: chooses pool gpu, and so does group 0"),
        (["gpu"], open_shift(pool("gpu", node_selector=None)), "pool gpu has no nodeSelector"),
        (["gpu"], open_shift(pool("gpu", node_selector={"matchLabels": {}})), "pool gpu has no nodeSelector"),
        ([COMPUTE], open_shift(pool("p" * 64)), "does not fit a label"),
        (["gpu"], open_shift(pool("gpu", config_selector=None), version=(4, 17)), "would not pick up"),
        (["gpu"], open_shift(version=None), "has no completed version"),
        ([{"nodeSelector": {}}], open_shift(), "are for plain Kubernetes"),
        ([{"poolName": "gpu", "kubelet": {}}], HOSTED, "are for plain Kubernetes"),
        ([COMPUTE], HOSTED, "Name a NodePool with poolName."),
        ([{"poolName": "gpu"} | CUSTOM], HOSTED, "cannot be installed from a hosted cluster"),
        (["worker"], PLAIN, "has no nodeSelector"),
        ([{"nodeSelector": {}} | CUSTOM], PLAIN, "needs OpenShift"),
    ],
)
def test_a_group_that_does_not_fit_the_cluster_is_refused(chosen, layout, expected):
    with pytest.raises(errors.Refusal) as refusal:
        groups.resolve(settings(*chosen), layout)
    assert expected in str(refusal.value)


def test_the_faults_of_all_groups_come_together():
    with pytest.raises(errors.Refusal) as refusal:
        groups.resolve(settings("a", "gpu", "b"), open_shift())
    assert [fault.where[-3:] for fault in refusal.value.faults] == ["[0]", "[2]"]


@pytest.mark.parametrize("group", [COMPUTE, {"machineConfigPoolSelector": {}}])
def test_a_selector_gives_one_group_for_each_pool_in_any_order(group):
    resolved = groups.resolve(settings(group), open_shift(pool("worker"), pool("gpu")))
    assert [member.name for member in resolved] == ["gpu", "worker"]
    assert resolved == groups.resolve(settings(group), open_shift(pool("gpu"), pool("worker")))


def test_worker_leaves_a_custom_pools_nodes_only_to_that_pools_own_group():
    [alone] = groups.resolve(settings("worker"), open_shift())
    worker, gpu = groups.resolve(settings("worker", "gpu"), open_shift())
    assert [group.selects(node("a", "gpu")) for group in (alone, worker, gpu)] == [True, False, True]
    assert worker.selects(node("b", "worker"))


@pytest.mark.parametrize(
    ("version", "annotation", "policy"),
    [
        ((4, 17), "", SelinuxType.CUSTOM),
        ((4, 18), "", SelinuxType.BUILT_IN),
        ((5, 0), "Custom", SelinuxType.BUILT_IN),
        ((4, 20), "custom", SelinuxType.CUSTOM),
    ],
)
def test_the_custom_policy_is_used_only_where_needed(version, annotation, policy):
    entry = {"poolName": "gpu", "annotations": dict.fromkeys(CUSTOM["annotations"], annotation)}
    assert groups.resolve(settings(entry), open_shift(version=version))[0].selinux_type is policy


@pytest.mark.parametrize(("edition", "gpu"), [(2, ("restricted", "pod")), (3, ("none", "pod"))])
def test_a_kubelet_config_serves_every_pool_that_it_matches_until_a_later_one_replaces_it(edition, gpu):
    sources = [
        source("all", {"matchLabels": {"tier": "compute"}}, topologyManagerPolicy="restricted"),
        source("no selector", None, topologyManagerPolicy="best-effort"),
        source("scope", {"matchLabels": {"pool": "gpu"}}, topologyManagerScope="pod"),
    ]
    resolved = groups.resolve(settings("worker", "gpu"), open_shift(kubelets=sources), edition)
    assert [(*group.kubelet.values(), group.disagreement) for group in resolved] == [
        ("restricted", "container", ""),
        (*gpu, "topologyManagerPolicy is none in scope, restricted in all"),
    ]


def test_of_two_kubelet_configs_that_disagree_the_newest_counts():
    sources = [source("a", {}, "2026-02-01", topologyManagerPolicy="restricted")]
    sources.append(source("b", {}, topologyManagerPolicy="none"))
    [group] = groups.resolve(settings("gpu"), open_shift(kubelets=sources))
    assert group.kubelet[kubelet.POLICY] == "restricted"
    assert group.disagreement == "topologyManagerPolicy is none in b, restricted in a"


@pytest.mark.parametrize("content", ["a: [", "text", "spec: {kubeletConfig: [1]}"])
def test_a_hosted_kubelet_config_that_is_none_is_refused(content):
    metadata = {"name": "a", "namespace": "b", "labels": {kubelet.NODE_POOL: "gpu"}}
    with pytest.raises(errors.Refusal, match="ConfigMap b/a: its key `config` is not a KubeletConfig"):
        kubelet.KubeletConfig.parse_hosted({"metadata": metadata, "data": {"config": content}})
