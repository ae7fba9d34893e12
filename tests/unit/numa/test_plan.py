import pytest
import yaml

from efa_stack.core import objects
from efa_stack.numa import plan, selinux, topology
from efa_stack.numa.selinux import SelinuxType
from efa_stack.numa.state import Snapshot
from sandbox import crds
from tests.unit.numa.worlds import CUSTOM, HOSTED, PLAIN, open_shift, planned, pool, settings, source, steps

GPU_CUSTOM = {"poolName": "gpu"} | CUSTOM
SHARED = {"account", "role", "cluster-role", "binding", "cluster-binding", "crd"}


def pod(step):
    return step.manifest["spec"]["template"]["spec"]


def arguments(config=None, **more):
    return set(
        pod(steps(settings({"poolName": "gpu", "config": config}, **more))["exporter-gpu"])["containers"][0]["args"]
    )


def test_the_keys_are_part_of_the_urns_and_never_change():
    assert set(steps(settings(), PLAIN)) == SHARED
    assert set(steps(settings("gpu"), HOSTED)) == SHARED | {
        "scc",
        "legacy-scc",
        "metrics",
        "config-gpu",
        "exporter-gpu",
    }
    assert set(steps(settings({"nodeSelector": {"a": "b"}}), PLAIN)) - SHARED == {
        "config-nodes-db4a7e",
        "exporter-nodes-db4a7e",
    }


@pytest.mark.parametrize(
    ("version", "digest"), [((4, 17), "67a098980e"), ((4, 18), "b224fb8d48"), ((5, 0), "b224fb8d48")]
)
def test_the_policy_stays_the_same_between_releases_as_any_change_reboots_the_pool(version, digest):
    assert objects.digest(selinux.machine_config(pool("gpu"), version)) == digest


@pytest.mark.parametrize(
    ("config", "added", "removed"),
    [
        ({"podsFingerprinting": "Enabled"}, {"--pods-fingerprint-method=all"}, 1),
        ({"podsFingerprinting": "Disabled"}, {"--pods-fingerprint=false"}, 2),
        ({"infoRefreshPeriod": "90s"}, {"--sleep-interval=1m30s"}, 1),
        ({"infoRefreshMode": "Events"}, {"--notify-file=/run/rte/notify"}, 0),
        ({"infoRefreshPause": "Enabled"}, {"--no-publish"}, 0),
    ],
)
def test_each_setting_changes_its_own_arguments(config, added, removed):
    assert (arguments(config) - arguments(), len(arguments() - arguments(config))) == (added, removed)


def test_the_pull_policy_is_left_to_kubernetes_unless_it_is_set():
    def policies(**more):
        spec = pod(steps(settings({"poolName": "a", "nodeSelector": {}}, **more), PLAIN)["exporter-a"])
        return [container.get("imagePullPolicy") for container in [*spec["initContainers"], *spec["containers"]]]

    assert (policies(), policies(imagePullPolicy="Always")) == ([None] * 3, ["Always"] * 3)


def test_the_log_level_is_the_verbosity():
    assert "-v=2" in arguments()
    assert arguments(logLevel="TraceAll") - arguments() == {"-v=8"}


def test_a_pool_that_selects_by_expression_does_not_get_every_node():
    expression = {"key": "gpu", "operator": "Exists"}
    spec = pod(
        steps(settings("gpu"), open_shift(pool("gpu", node_selector={"matchExpressions": [expression]})))[
            "exporter-gpu"
        ]
    )
    required = spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    assert required == {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}


def test_a_stated_policy_needs_no_file_of_the_node():
    group = {"poolName": "a", "nodeSelector": {}, "kubelet": {"topologyManagerPolicy": "restricted"}}
    spec = pod(steps(settings(group), PLAIN)["exporter-a"])
    flags = {"--topology-manager-policy=restricted", "--topology-manager-scope=container", "--metrics-mode=disabled"}
    assert flags <= set(spec["containers"][0]["args"])
    assert {volume["name"] for volume in spec["volumes"]} == {
        "host-sys",
        "host-podresources",
        "config",
        "run-pfpstatus",
    }


def test_the_config_has_both_kubelet_values_and_the_excludes_that_can_match():
    result = planned(settings("gpu", podExcludes=[{"namespace": "a*", "name": "*"}, {"name": "b"}]))
    assert yaml.safe_load(result.manifest("config-gpu")["data"]["config.yaml"]) == {
        "kubelet": {"topologyManagerPolicy": "none", "topologyManagerScope": "container"},
        "podExclude": [{"namespacePattern": "a*", "namePattern": "*"}],
    }
    assert ["podExcludes[1] matches no pod" in warning for warning in result.warnings] == [True]


def test_a_kubelet_config_changes_only_its_own_pool():
    wanted, sources = (
        settings("worker", "gpu"),
        [source("a", {"matchLabels": {"pool": "gpu"}}, topologyManagerScope="pod")],
    )
    before, after = steps(wanted), steps(wanted, open_shift(kubelets=sources))
    assert {key for key in before if before[key] != after[key]} == {"config-gpu", "exporter-gpu"}


def test_only_its_own_exporter_waits_for_a_pool():
    by_key = steps(settings("worker", GPU_CUSTOM))
    assert {"policy-gpu", "rollout-gpu"} <= set(by_key["exporter-gpu"].after)
    assert not any(key.endswith("-gpu") for key in by_key["exporter-worker"].after)
    assert [SelinuxType.of(by_key[f"exporter-{name}"].manifest) for name in ("worker", "gpu")] == [
        SelinuxType.BUILT_IN,
        SelinuxType.CUSTOM,
    ]


def test_a_run_that_does_not_wait_deletes_a_policy_at_once():
    live = {"gpu": planned(settings(GPU_CUSTOM)).manifest("policy-gpu")}
    assert "policy-gpu" in steps(settings("gpu"), policies=live)
    assert "policy-gpu" not in steps(settings("gpu", wait={"readySeconds": 0}), policies=live)


def test_a_paused_pool_gets_no_policy_and_is_not_waited_for():
    by_key = steps(settings(GPU_CUSTOM), open_shift(pool("gpu", paused=True)))
    assert "policy-gpu" not in by_key
    assert set(by_key["exporter-gpu"].after) <= by_key.keys()


@pytest.mark.parametrize("groups", [[GPU_CUSTOM], ["gpu"], []], ids=["new content", "not needed", "dropped"])
def test_a_paused_pool_keeps_its_policy_and_its_selinux_type(groups):
    old = steps(settings("gpu"), open_shift(version=(4, 17)))
    live = {"policies": {"gpu": old["policy-gpu"].manifest}, "exporters": {"gpu": old["exporter-gpu"].manifest}}
    by_key = steps(settings(*groups), open_shift(pool("gpu", paused=True)), **live)
    assert (by_key["policy-gpu"].keep, by_key["policy-gpu"].manifest) == (True, old["policy-gpu"].manifest)
    assert [SelinuxType.of(step.manifest) for key, step in by_key.items() if key == "exporter-gpu"] == [
        SelinuxType.CUSTOM
    ] * len(groups)


@pytest.mark.parametrize(
    ("sources", "policy"), [((), SelinuxType.BUILT_IN), (["51-numaresourcesoperator-gpu"], SelinuxType.CUSTOM)]
)
def test_a_run_that_does_not_wait_switches_an_exporter_only_once_its_nodes_have_the_policy(sources, policy):
    live = {"gpu": planned(settings("gpu")).manifest("exporter-gpu")}
    layout = open_shift(pool("gpu", sources=frozenset(sources)))
    step = steps(settings(GPU_CUSTOM, wait={"readySeconds": 0}), layout, exporters=live)["exporter-gpu"]
    assert (SelinuxType.of(step.manifest), "rollout-gpu" in step.after) == (policy, False)


@pytest.mark.parametrize(
    ("install", "snapshot", "expected"),
    [
        (True, {}, (False, False)),
        (True, {"crd": topology.crd(), "owns_crd": True}, (False, False)),
        (True, {"crd": topology.crd()}, None),
        (False, {"crd": topology.crd()}, None),
        (False, {"crd": topology.crd(), "owns_crd": True}, (True, True)),
    ],
)
def test_the_crd_is_declared_only_if_it_is_absent_or_ours(install, snapshot, expected):
    step = steps(settings(installCrd=install), **snapshot).get("crd")
    assert (step and (step.keep, step.retain)) == expected


def test_a_paused_plan_keeps_what_is_live_in_the_same_order_and_makes_nothing():
    wanted = settings(GPU_CUSTOM)
    live = steps(wanted)
    snapshot = Snapshot(
        open_shift(), exporters={"gpu": live["exporter-gpu"].manifest}, policies={"gpu": live["policy-gpu"].manifest}
    )
    existing = [step for step in plan.common_objects(wanted, snapshot) if step.key != "role"]
    kept = plan.paused(existing, {"gpu": live["config-gpu"].manifest}, snapshot).objects
    assert all(step.keep for step in kept)
    assert {step.key: set(step.after) for step in kept} == {
        key: set(step.after) - {"role", "rollout-gpu"} for key, step in live.items() if key != "role"
    }


def fields_of(schema, path=""):
    """Return the type of every field that a schema keeps, and whether it is required."""
    fields = {}
    for name, field in schema.get("items", schema).get("properties", {}).items():
        if f"{path}{name}" not in ("apiVersion", "kind", "metadata"):
            fields[f"{path}{name}"] = (field.get("type"), name in schema.get("items", schema).get("required", []))
            fields |= fields_of(field, f"{path}{name}.")
    return fields


def shape(crd):
    versions = crd["spec"]["versions"]
    return {
        version["name"]: (version["storage"], fields_of(version["schema"]["openAPIV3Schema"])) for version in versions
    }


def test_our_crd_keeps_and_requires_what_the_upstream_one_does():
    ours = shape(topology.crd())
    assert {name: (stored, len(fields)) for name, (stored, fields) in ours.items()} == {
        "v1alpha1": (False, 16),
        "v1alpha2": (True, 19),
    }
    # The upstream file is there in CI, and not in a fresh clone.
    for path in crds.UPSTREAM.glob("numa/topology.node.k8s.io_*.yaml"):
        assert ours == shape(yaml.safe_load(path.read_text()))
