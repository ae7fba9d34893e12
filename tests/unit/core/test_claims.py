from efa_stack.core import claims
from efa_stack.core.claims import ResourceClaim
from efa_stack.core.objects import Json
from efa_stack.core.pods import ClaimedDevice, Pod, located


def claim(*pods: str, **result: object) -> Json:
    on_node = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["p5-0"]}]}
    allocation = {
        "devices": {"results": [{"driver": "dra.net", "pool": "a-pool", "device": "pci-1", **result}]},
        "nodeSelector": {"nodeSelectorTerms": [on_node]},
    }
    status = {"allocation": allocation, "reservedFor": [{"resource": "pods", "name": name} for name in pods]}
    return {"metadata": {"namespace": "jobs", "name": "efa"}, "status": status}


def holders(raw: Json, *bound: Pod) -> list[Pod]:
    return [pod for pod in claims.with_claimed_devices(bound, [ResourceClaim.parse(raw)]) if pod.holds(["dra.net"])]


def test_each_pod_that_shares_a_claim_holds_its_devices_and_keeps_its_job() -> None:
    bound = [Pod("jobs", name, "p5-0", controller="Job/train") for name in ("a", "b", "other")]
    held = holders(claim("a", "b"), *bound)
    assert [(pod.name, pod.job) for pod in held] == [("a", "jobs/Job/train"), ("b", "jobs/Job/train")]
    assert held[0].claimed == {ClaimedDevice("dra.net", "pci-1")}


def test_a_claim_is_a_job_before_its_pod_is_bound() -> None:
    assert located(holders(claim("a"))) == ["jobs/a on p5-0"]


def test_a_claim_that_is_allocated_to_no_pod_is_a_job() -> None:
    assert located(holders(claim())) == ["jobs/claim/efa on p5-0"]


def test_a_pod_of_the_same_name_in_another_namespace_holds_nothing() -> None:
    assert located(holders(claim("a"), Pod("other", "a", "p5-0"))) == ["jobs/a on p5-0"]


def test_neither_admin_access_nor_a_pending_claim_is_a_job() -> None:
    assert holders(claim("monitor", adminAccess=True)) == []
    assert holders(claim("a") | {"status": {}}) == []
