"""KMM on ModuleImagesConfigs that no Module owns, with manifests written here."""

import pytest

from sandbox.cluster import Sandbox
from sandbox.crds import kmm
from sandbox.spec import ClusterSpec
from tests.e2e.test_standins import BUILD, REGISTRY, Case

UNSEEN_KERNEL = "6.12.0-1.el10.x86_64"


@pytest.fixture(scope="module")
def cluster():
    with Sandbox({"nodeGroups": [{"name": "plain"}]}) as started:
        yield started


def ask(case, name, *, dockerfile="FROM builder", entry=None, **spec):
    """Ask for the case's one image, for a kernel that no node runs unless `entry` has another."""
    case.apply("v1", "ConfigMap", "recipe", data={"dockerfile": dockerfile})
    image = {"image": f"{REGISTRY}/{case.name}/efa:ahead", "kernelVersion": UNSEEN_KERNEL}
    images = [image | ({"build": BUILD} if entry is None else entry)]
    case.apply(kmm.API_VERSION, "ModuleImagesConfig", name, spec={"images": images, **spec})


def reaches(case, name, state):
    def states():
        status = case.api.get("ModuleImagesConfig", name, case.name).get("status", {})
        return [entry["status"] for entry in status.get("imagesStates", [])]

    return case.cluster.until(lambda: states() == [state])


def test_a_build_is_pushed_only_on_request_and_counts_as_existing_either_way():
    with Sandbox({"kmm": "2.5", "crds": "minimal"}) as cluster:
        case = Case(cluster, "unpushed")
        ask(case, "build")
        reaches(case, "build", "Exists")
        ask(case, "look", entry={"skipWaitMissingImage": True})
        reaches(case, "look", "DoesNotExist")

        ask(case, "push", pushBuiltImage=True)
        reaches(case, "push", "Exists")
        ask(case, "look-again", entry={"skipWaitMissingImage": True})
        reaches(case, "look-again", "Exists")


def test_the_toolkit_is_known_only_for_a_kernel_that_some_node_has_had(cluster):
    case = Case(cluster, "toolkit")
    ask(case, "ahead", dockerfile="FROM $DTK_AUTO", pushBuiltImage=True)
    reaches(case, "ahead", "NeedsBuilding")
    cluster.settle()
    assert cluster.api.list("Build", case.name) == []

    kernel = "5.14.0-999.el9_6.x86_64"
    [passing] = cluster.add_nodes({"name": "passing", "kernel": kernel})
    cluster.settle()
    cluster.remove_node(passing)
    ask(case, "gone", dockerfile="FROM $DTK_AUTO", entry={"build": BUILD, "kernelVersion": kernel}, pushBuiltImage=True)
    reaches(case, "gone", "Exists")
    assert case.builds() == [(f"{REGISTRY}/toolkit/efa:ahead", True)]


def test_a_module_takes_over_a_config_of_its_name(cluster):
    case = Case(cluster, "taken")
    ask(case, "efa", entry={"skipWaitMissingImage": True})
    reaches(case, "efa", "DoesNotExist")
    uid = cluster.api.get("ModuleImagesConfig", "efa", case.name)["metadata"]["uid"]

    case.install()

    metadata = cluster.api.get("ModuleImagesConfig", "efa", case.name)["metadata"]
    assert (metadata["uid"], metadata["ownerReferences"][0]["kind"]) == (uid, "Module")


@pytest.mark.parametrize("crds", ["auto", "minimal"])
@pytest.mark.parametrize("minor", range(4, 8))
def test_each_kmm_version_has_a_valid_crd_with_its_own_fields(cluster, crds, minor):
    crd = kmm.definitions(ClusterSpec(kmm=f"2.{minor}", crds=crds))[2]
    crd["metadata"]["name"], crd["spec"]["group"] = "moduleimagesconfigs.example.com", "example.com"
    accepted = cluster.api.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All", crd)
    fields = accepted["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
    assert ("pushBuiltImage" in fields, "tolerations" in fields) == (minor >= 5, minor >= 6)
