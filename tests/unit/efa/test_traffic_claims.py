"""The traffic test on nodes whose devices DRA hands out: whom it leaves alone, what it claims, and what it removes."""

import datetime

import pytest
import typer

from efa_stack.cli.traffic import claims as traffic_claims
from efa_stack.cli.traffic import session as traffic_session
from efa_stack.cli.traffic import trial as traffic_trial
from efa_stack.cluster.reader import Reader
from efa_stack.cluster.transport import Rejected
from efa_stack.core import errors
from efa_stack.efa import claimable, labels
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.verify import claims, traffic
from efa_stack.efa.verify.nccl import pairing, pods
from tests.unit.efa.explain.scenes import AWS, GPU
from tests.unit.efa.explain.test_claims import CLASS, NVIDIA, DraScene, request

WITH_EFA = {labels.PRESENT: "true", labels.COUNT: "4"}
DRA = {"devicePlugin": {"flavor": "dra"}}
KINDS = {"pods": "Pod", "resourceclaims": "ResourceClaim", "priorityclasses": "PriorityClass"}


class Writable(DraScene):
    kubeconfig = None
    refused = ""
    """The kind that admission rejects."""

    def request(self, method, path, *, body=None, **options):
        if method == "DELETE":
            plural, name = path.split("/")[-2:]
            self.api.objects.pop((KINDS[plural], "efa-system" if "/namespaces/" in path else "", name), None)
            return {}
        if method == "POST" and "kind" in body:
            if body["kind"] == self.refused:
                raise Rejected(403, errors.Fault(path, "exceeded quota"))
            made = self.api.put(body)
            made["metadata"]["creationTimestamp"] = datetime.datetime.now(datetime.UTC).isoformat()
            return made
        return super().request(method, path, body=body, **options)

    def prepare(self, settings=DRA, **more):
        validated = EfaSettings.model_validate(settings)
        return traffic_trial.prepare(Reader(self), validated, traffic_trial.Options(), past_cordons=False, **more)

    def select(self, settings=DRA):
        run, members = self.prepare(settings)
        selection = traffic.select(members, traffic_claims.efa_users(Reader(self)), run, every=True)
        selection = traffic.with_each_device(selection, run)
        return selection.devices, {problem.nodes[0]: problem.cause for problem in selection.left_out}

    def made(self):
        return sorted(kind for kind, _, name in self.api.objects if "verify" in name)


@pytest.fixture
def cluster():
    made = Writable()
    made.dra_node("dra", labels=WITH_EFA)
    made.node("plugin", {AWS: 4, GPU: 8}, labels=WITH_EFA)
    return made


def test_each_node_is_tested_in_its_own_way_unless_it_has_both(cluster):
    cluster.dra_node("moved", offers={AWS: 0}, labels=WITH_EFA)
    cluster.dra_node("short", usable=3, labels=WITH_EFA)
    cluster.dra_node("both", offers={AWS: 4}, labels=WITH_EFA)
    assert cluster.select() == ({"dra": 4, "moved": 4, "plugin": 4}, {"both": "SecondPlugin", "short": "NotAdvertised"})

    run, members = cluster.prepare()
    made = {node.name: claims.in_place_of_limits(run.pod(node)) for node in members}
    pod, [claim] = made["dra"]
    assert pod["spec"]["resourceClaims"] == [{"name": "efa", "resourceClaimName": claim["metadata"]["name"]}]
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {"memory": "2Gi"}
    asked = claim["spec"]["devices"]["requests"][0]["exactly"]
    assert (asked["deviceClassName"], asked["count"]) == (CLASS, 4)
    assert made["plugin"] == (run.pod(next(node for node in members if node.name == "plugin")), [])


@pytest.mark.parametrize(
    ("given", "pod", "is_busy"),
    [
        ({"efa": 1, "pods": ["p"]}, {}, True),
        ({"efa": 1, "pods": ["not-bound-yet"]}, None, True),
        ({"efa": 1}, None, True),
        ({"gpus": 1, "pods": ["p"]}, {}, False),
        ({"gpus": 1, "pods": ["p"]}, {"volumes": [{"hostPath": {"path": "/dev/infiniband"}}]}, True),
    ],
)
def test_a_claim_for_efa_keeps_the_test_away(cluster, given, pod, is_busy):
    cluster.claim("c", request(1), on="dra", **given)
    if pod is not None:
        cluster.claimant("p", on="dra", **pod)
    assert cluster.select()[1] == ({"dra": "Busy"} if is_busy else {})


@pytest.mark.parametrize("forbidden", ["resourceclaims", "resourceslices", "deviceclasses"])
def test_a_role_without_the_rights_for_dra_is_told_so(cluster, forbidden):
    cluster.api.forbidden = {forbidden}
    with pytest.raises(errors.Refusal, match=rf"(?s){forbidden}\.resource\.k8s\.io.*The stack uses DRA"):
        cluster.prepare()


def test_a_node_that_cannot_be_claimed_is_not_blamed(cluster):
    cluster.api.forbidden = {"resourceclaims"}
    assert cluster.select({}) == ({"plugin": 4}, {"dra": "NotChecked"})

    cluster.api.forbidden = set()
    del cluster.api.objects["DeviceClass", "", CLASS]
    assert cluster.select() == ({"plugin": 4}, {"dra": "NotChecked"})


def test_a_node_that_may_still_be_on_dra_is_not_flatly_said_to_offer_nothing(cluster):
    cluster.api.forbidden = {"resourceslices"}
    run, members = cluster.prepare({})
    [problem] = traffic.select(members, [], run, every=True).left_out
    assert problem.detail.endswith("unless by DRA: this user may not list ResourceSlices")


def test_an_all_reduce_claims_gpus_apart_from_the_efa_devices(cluster):
    run, members = cluster.prepare(claimed=claimable.RESOURCES)
    dra, plugin = pairing.select(members, [], run, ()).next_pair([])
    _, its_claims = claims.in_place_of_limits(pods.pod(run, dra, pods.Role.LAUNCHER))

    asked = [claim["spec"]["devices"]["requests"][0]["exactly"] for claim in its_claims]
    assert [(request["deviceClassName"], request["count"]) for request in asked] == [(CLASS, 4), (NVIDIA, 8)]
    assert claims.in_place_of_limits(pods.pod(run, plugin, pods.Role.WORKER))[1] == []

    del cluster.api.objects["DeviceClass", "", NVIDIA]
    run, members = cluster.prepare(claimed=claimable.RESOURCES)
    assert [(problem.cause, problem.nodes) for problem in pairing.select(members, [], run, ()).left_out] == [
        ("NotChecked", ("dra",))
    ]


@pytest.mark.parametrize("refused", ["", "Pod", "ResourceClaim"])
def test_no_claim_stays_when_a_round_is_cut_short(cluster, refused):
    run, members = cluster.prepare()
    received, cluster.refused = [], refused
    session = traffic_session.PodSession(Reader(cluster), run, received)

    with pytest.raises(errors.Refusal if refused else typer.Exit), session.round():
        session.create(run.pod(members[0]))
        assert cluster.made() == ["Pod", "PriorityClass", "ResourceClaim"]
        received.append(2)
        session.stop_if_signalled()
    assert cluster.made() == []


@pytest.mark.parametrize(
    ("old", "has_pod", "left"),
    [
        ((), True, ["Pod", "ResourceClaim"]),
        ((), False, ["ResourceClaim"]),
        (("ResourceClaim",), True, ["Pod", "ResourceClaim"]),
        (("ResourceClaim",), False, []),
        (("Pod", "ResourceClaim"), True, []),
    ],
)
def test_the_claims_of_a_killed_run_are_removed_and_those_of_a_live_one_are_not(cluster, old, has_pod, left):
    run, members = cluster.prepare()
    traffic_session.PodSession(Reader(cluster), run).create(run.pod(members[0]))
    if not has_pod:
        del cluster.api.objects["Pod", "efa-system", run.pod_name("dra")]
    for kind in old:
        cluster.api.all(kind)[0]["metadata"]["creationTimestamp"] = "2020-01-01T00:00:00Z"
    cluster.claim("a-job's", request(1), namespace="efa-system")

    cluster.prepare()
    assert cluster.made() == left
    assert ("ResourceClaim", "efa-system", "a-job's") in cluster.api.objects
