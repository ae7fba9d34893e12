"""The images of a driver revision, whose Module selects no node until they exist."""

import dataclasses

import pytest

from efa_stack.core import plan as core_plan
from efa_stack.core.nodes import Node
from efa_stack.core.report import Severity
from efa_stack.efa.driver import diagnosis, guards, plan, snapshot
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.settings import Driver
from tests.unit.efa.driver.ahead import NEXT, NEXT_KERNEL, TOOLKIT, Cluster, image_configs
from tests.unit.efa.driver.recorded import IMAGE, KERNEL, OLDER_IMAGE, SIGNED_IMAGE, SIGNING, node

P5, OTHER_P5 = Node.parse(node("p5-0")), Node.parse(node("p5-1"))
UPGRADED = Node.parse(node("p5-2", kernel=NEXT_KERNEL))


class Revision:
    def __init__(self, kmm="2.7", **settings):
        self.cluster = Cluster(kmm)
        self.driver = dataclasses.replace(
            self.cluster.target().driver,
            settings=Driver.model_validate(settings or {"installerVersion": "1.50.0"}),
            module_name="aws-efa-r1",
            family="aws-efa",
            node_selector={"revision": "r1"},
        )

    def read(self, begun=None):
        reader = self.cluster.reader()
        return snapshot.read_revision(reader, self.driver, begun or snapshot.read(reader, self.driver))

    def planned(self, *movers):
        steps = plan.declared(self.driver, self.read(), "survey", movers)
        series = [Series.of(KERNEL, "amd64")]
        return [core_plan.fill(step.manifest, lambda later: later.compute(series)) for step in steps]

    def write(self, *movers):
        self.cluster.store(self.planned(*movers))
        self.cluster.dockerfile = self.cluster.ahead.get(("ConfigMap", self.driver.dockerfile_name))

    def kernels(self, *movers):
        return [config["spec"]["images"][0]["kernelVersion"] for config in image_configs(self.planned(*movers))]

    def unbuilt(self, *movers):
        return diagnosis.unbuilt(self.driver, snapshot.images_ahead(self.cluster.reader(), self.driver), movers)


def test_each_kernel_of_the_movers_is_built_once_in_the_released_repository():
    revision = Revision()

    assert revision.kernels(P5, OTHER_P5, UPGRADED) == [KERNEL, NEXT_KERNEL]
    [config] = image_configs(revision.planned(P5))
    assert config["spec"]["images"][0]["image"] == OLDER_IMAGE


def test_a_revision_that_no_node_moves_to_builds_nothing():
    assert Revision().kernels() == []


@pytest.mark.parametrize("movers", [(P5, UPGRADED), (P5,), ()])
def test_the_configs_stay_as_they_are_while_they_cover_the_movers(movers):
    revision = Revision()
    first = revision.planned(P5, UPGRADED)
    revision.write(P5, UPGRADED)

    assert revision.planned(*movers) == first


def test_a_mover_with_a_new_kernel_replaces_the_configs_that_no_mover_needs():
    revision = Revision()
    revision.write(P5)

    assert revision.kernels(UPGRADED) == [NEXT_KERNEL]


def test_a_prebuild_serves_the_movers_of_its_kernel():
    revision = Revision(prebuild=[NEXT])
    revision.write(UPGRADED)
    name = revision.cluster.config["metadata"]["name"]
    revision.cluster.set_state("Exists")

    assert TOOLKIT in revision.cluster.ahead["ConfigMap", name]["data"]["dockerfile"]
    assert revision.unbuilt(UPGRADED) == []


def test_only_the_movers_whose_image_is_not_known_to_exist_are_held_back():
    revision = Revision()
    revision.write(P5)
    revision.cluster.set_state("Exists")

    assert revision.unbuilt(P5, OTHER_P5) == []
    assert [(problem.cause, problem.nodes) for problem in revision.unbuilt(P5, UPGRADED)] == [
        ("ObjectMissing", ("p5-2",))
    ]


@pytest.mark.parametrize(
    ("status", "verdict"),
    [({"phase": "Running"}, ("Building", Severity.WAITING)), ({}, ("BuildFailed", Severity.FATAL))],
)
def test_a_build_is_one_problem_for_all_that_wait_for_it(status, verdict):
    revision = Revision()
    revision.write(P5)
    revision.cluster.set_state("NeedsBuilding")
    revision.cluster.add_build_ahead("failedBuild", **status)

    [problem] = revision.unbuilt(OTHER_P5, P5)

    assert (problem.cause, problem.severity, problem.nodes) == (*verdict, ("p5-0", "p5-1"))


def test_a_mover_that_the_module_would_not_map_is_held_back_though_its_image_exists():
    revision, el10 = Revision(futureKernels=False), Node.parse(node(kernel="6.12.0-211.el10_2.x86_64"))
    revision.write(el10)
    revision.cluster.set_state("Exists")

    assert [problem.cause for problem in revision.unbuilt(el10)] == ["NoKernelMapping"]


def test_a_signature_that_another_revision_made_outlives_that_revisions_record():
    revision = Revision(**SIGNING)
    revision.cluster.add_record("aws-efa", SIGNED_IMAGE)
    revision.write(P5)
    revision.cluster.set_state("Exists")
    revision.cluster.others.clear()
    revision.write(P5)

    assert revision.unbuilt(P5) == []


def test_an_image_of_unknown_signature_moves_no_node():
    revision = Revision(**SIGNING)
    revision.write(P5)
    revision.cluster.set_state("Exists")

    assert [problem.cause for problem in revision.unbuilt(P5)] == ["SignatureUnknown"]


def test_revisions_need_kmm_2_4():
    revision = Revision("2.3")

    [fault] = guards.faults(revision.driver, revision.read(), with_revisions=True)

    assert "older than 2.4" in fault.what
    assert list(guards.faults(revision.driver, revision.read())) == []


def test_a_second_revision_shares_the_reads_of_the_nodes_and_of_kmms_schema():
    revision = Revision()
    first = snapshot.read(revision.cluster.reader(), revision.cluster.target().driver)
    revision.cluster.paths.clear()

    second = revision.read(first)

    assert (second.features, second.series) == (first.features, first.series)
    assert [path for path in revision.cluster.paths if path.endswith(("/nodes", "/modules.kmm.sigs.x-k8s.io"))] == []


def test_one_list_of_the_nodes_configs_serves_every_revision():
    revision = Revision()
    revision.write(P5)
    cluster, reader = revision.cluster, revision.cluster.reader()
    drivers = {"old": cluster.target().driver, "new": revision.driver}
    modules = {name: snapshot.read(reader, driver).module for name, driver in drivers.items()}
    cluster.paths.clear()

    old, new = snapshot.observe_each(reader, drivers, modules, partial=()).values()

    assert (old.running(P5).image, new.nodes) == (IMAGE, {})
    assert len([path for path in cluster.paths if "nodemodulesconfigs" in path]) == 1
