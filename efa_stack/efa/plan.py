"""Settings and a snapshot in, the objects to declare out."""

from collections.abc import Iterator

from efa_stack.core import manifests as shared
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Later, Plan
from efa_stack.efa import labels, manifests, module
from efa_stack.efa.settings import KEY
from efa_stack.efa.state import Snapshot
from efa_stack.efa.target import Target

RULE = "rule"
SURVEY = "survey"
"""The gate after the rule, which finds the EFA nodes' kernel series."""
TUNING = "tuning"


def plan(target: Target, snapshot: Snapshot, machine_config: Json | None = None) -> Plan:
    """Which objects exist follows from the settings and the cluster's APIs, never from the nodes that are up."""
    settings = target.settings
    assert snapshot.nfd.api
    declared = [
        Declared(RULE, labels.RULE.manifest(snapshot.nfd.api, settings.name, settings.namespace)),
        Declared("plugin-account", shared.service_account(target.plugin_account, settings.namespace)),
    ]
    if target.open_shift:
        declared.append(Declared("scc", manifests.scc(target), after=("plugin-account",)))
    if target.uses_kmm:
        declared += _driver(target, snapshot)
    before_plugin = (SURVEY, *(step.key for step in declared))
    declared.append(Declared("plugin", manifests.daemon_set(target, snapshot.daemon_set), after=before_plugin))
    if machine_config:
        declared.append(Declared(TUNING, machine_config, after=(SURVEY,)))
    return Plan(tuple(declared), tuple(_warnings(target, snapshot)))


def _driver(target: Target, snapshot: Snapshot) -> list[Declared]:
    assert snapshot.kmm
    # KMM needs the account and its grant to unload the driver, so they must outlive the Module.
    needs = [Declared("loader-account", shared.service_account(target.loader_account, target.kmm_namespace))]
    if target.open_shift:
        grant = shared.privileged_grant(target.loader_account, target.kmm_namespace)
        needs.append(Declared("loader-grant", grant, after=("loader-account",)))
    if target.mode == "build":
        needs.append(Declared("dockerfile", module.dockerfile(target)))
    mappings = Later(SURVEY, lambda found: module.mappings(target, snapshot.module, found))
    after = (SURVEY, *(step.key for step in needs))
    return [*needs, Declared("module", module.module(target, snapshot.kmm, mappings), after=after)]


def _warnings(target: Target, snapshot: Snapshot) -> Iterator[str]:
    if snapshot.kmm and target.uses_kmm and not snapshot.kmm.tolerations:
        yield (
            "This KMM is older than 2.3 and has no tolerations: it skips tainted nodes, and unloads the driver "
            "from a node that is cordoned. Upgrade KMM before you run long jobs."
        )
    given = target.settings.driver.model_dump(exclude_defaults=True, exclude={"mode"})
    ignored = [f"driver.{key}" for key in given] + ["awsEfaInstallerVer"] * bool(target.settings.aws_efa_installer_ver)
    if ignored and not target.uses_kmm:
        yield f"{KEY}: driver mode host uses the node's own driver, so these have no effect: {', '.join(ignored)}."
