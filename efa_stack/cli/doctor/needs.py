"""What efa-stack would need on a cluster. NFD and KMM are looked for as `efa-stack:prerequisites` does it."""

import dataclasses
import os
import shlex
from collections.abc import Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import commands, frozen, nfd, objects, placement, prerequisites, rights, text
from efa_stack.core.objects import Json
from efa_stack.core.prerequisites import Prerequisite
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import labels
from efa_stack.efa.doctor import adoption, diagnosis
from efa_stack.efa.doctor.hosts import Host
from efa_stack.efa.doctor.plugins import Plugin
from efa_stack.efa.doctor.snapshot import Attempts
from efa_stack.efa.doctor.state import Survey
from efa_stack.efa.driver import kmm
from efa_stack.efa.driver.images import snapshot as kmm_snapshot
from efa_stack.efa.settings import KEY
from efa_stack.prerequisites import guards, nfd_chain, olm, operator_chain, snapshot, state
from efa_stack.prerequisites.causes import InstallCause
from efa_stack.prerequisites.olm import Operator
from efa_stack.prerequisites.settings import NFD_IMAGE, PrerequisitesSettings
from efa_stack.prerequisites.state import NfdState, Snapshot

RIGHTS = (
    *rights.to(objects.DEPLOYMENTS, "get", "list"),
    *rights.to(objects.CRDS, "get"),
    *rights.to(olm.SUBSCRIPTIONS, "list"),
    *rights.to(olm.GROUPS, "list"),
    *rights.to(olm.VERSIONS, "get", "list"),
    *rights.to(olm.INSTALL_PLANS, "get"),
    *rights.to(state.INSTANCES, "list"),
)
_KMM_FOR = "efa-stack needs 2.0, 2.3 for tainted nodes, and 2.4 for rollouts and pools"


@frozen.dataclass
class Need:
    what: str
    detail: str
    state: str = ""
    """Of NFD and KMM: Present, Missing, Unfit, NotNeeded or Unknown."""
    version: str = ""


@frozen.dataclass
class Needs:
    items: Sequence[Need]
    config: Json | None = None
    """None where `efa-stack import` prints it, or no stack is needed."""


def of(
    reader: Reader,
    attempts: Attempts,
    survey: Survey,
    plugins: Sequence[Plugin],
    hosts: Sequence[Host],
    stack: str | None,
) -> Needs:
    with_efa = diagnosis.efa_hosts(hosts)
    served = [host for host in with_efa if not labels.is_auto_mode(host.node)]
    if with_efa and not served:
        return Needs([Need("Nothing", "EKS Auto Mode brings the driver and the plugin of every EFA node.")])
    settings = PrerequisitesSettings().decided(list(Prerequisite))
    installations = attempts.read("NFD's and KMM's installations", lambda: snapshot.read(reader, settings))
    of_nfd = _nfd(installations, installations.nfd, served) if installations and installations.nfd else _unknown("NFD")
    of_kmm = Need("KMM", "not needed: off OpenShift, the node image brings the driver.", "NotNeeded")
    if reader.platform.open_shift:
        known = attempts.read("KMM's version", lambda: _kmm(reader, installations)) if installations else None
        of_kmm = known or _unknown("KMM")

    items = [of_nfd, of_kmm]
    if not with_efa:
        items.insert(0, Need("Nodes", "launch some with EFA interfaces. Those that join later are set up with no run."))
    kubeconfig = _absolute(reader.kubeconfig) if isinstance(reader.kubeconfig, str) else None
    flags = ["--stack", stack] if stack else ["--context", reader.context]
    flags += ["--kubeconfig", kubeconfig] if kubeconfig else []
    steps = adoption.hand_over(survey, plugins, served, shlex.join(["efa-stack", "import", *flags]))
    items += [Need("Hand-over", step) for step in dict.fromkeys(steps)]
    destination = commands.Destination(reader.context, reader.kubeconfig)
    items = [dataclasses.replace(need, detail=destination.complete(need.detail)) for need in items]
    if adoption.can_be_imported(survey, plugins):
        return Needs(items)
    config: Json = objects.compact({"kubernetes:context": reader.context, "kubernetes:kubeconfig": kubeconfig})
    if {of_nfd.state, of_kmm.state} & {"Missing", "Unknown"}:
        config[prerequisites.KEY] = {}
    return Needs(items, config | {KEY: adoption.settings(survey, served)})


def _absolute(paths: str) -> str:
    """A stack's program runs in another folder."""
    expanded = map(os.path.expanduser, filter(None, paths.split(os.pathsep)))
    return os.pathsep.join(map(os.path.abspath, expanded))


def _unknown(what: str) -> Need:
    return Need(what, f"could not be read. {prerequisites.KEY} installs it only if it is missing.", "Unknown")


def _nfd(installations: Snapshot, installed: NfdState, served: Sequence[Host]) -> Need:
    problems = [
        problem for problem in nfd_chain.problems(installed, installations.read_at) if problem.severity > Severity.NOTE
    ]
    version = installed.operator.release if installed.operator else ""
    if installed.worker and not version:
        image = placement.pod_spec(installed.worker)["containers"][0]["image"]
        version = image.rpartition("/")[2].partition("@")[0].partition(":")[2]
    if problems and problems[0].cause == InstallCause.NOT_INSTALLED:
        if installed.operator and installed.operator.evidence:
            return Need("NFD", f"its operator has not been told to start it. {prerequisites.KEY} does.", "Missing")
        return _missing("NFD", installations, installed.operator)
    if problems:
        return _unfit("NFD", problems[0], version)
    detail = f"{version or 'an unknown version'} runs, and is used as it is."
    ready = [host.node for host in served if host.node.ready]
    # A worker can be set to give no labels, so their absence means something only if other nodes have them.
    if any(map(nfd.knows, ready)) and (unknown := [node.name for node in ready if not nfd.knows(node)]):
        detail = f"its worker has not run on {text.nodes(unknown)}. Let it tolerate their taints."
        return Need("NFD", detail, "Unfit", version)
    return Need("NFD", detail, "Present", version)


def _kmm(reader: Reader, installations: Snapshot) -> Need:
    operator = installations.kmm
    assert operator
    if operator.evidence is None:
        return _missing("KMM", installations, operator)
    if problem := operator_chain.problem(operator, installations.read_at):
        return _unfit("KMM", problem, operator.release)
    features = kmm_snapshot.features(reader)
    if features is None:
        return Need("KMM", f"{operator.release or '1.x'} is too old: {_KMM_FOR}.", "Unfit", operator.release)
    version = operator.release or _by_its_schema(features)
    detail = "runs, and is used as it is." if features.image_states else f"runs. {_KMM_FOR}."
    return Need("KMM", f"{version} {detail}", "Present", version)


def _by_its_schema(features: kmm.Features) -> str:
    newest_first = {
        "2.7 or later": features.signs_in_place,
        "2.6": features.rebuild_trigger,
        "2.4 or 2.5": features.image_states,
        "2.3": features.tolerations,
        "2.1 or 2.2": features.in_tree_list,
    }
    return next((version for version, has_its_field in newest_first.items() if has_its_field), "2.0")


def _missing(what: str, installations: Snapshot, operator: Operator | None) -> Need:
    for fault in guards.faults(installations.platform, [operator] if operator else []):
        remedy = operator.group_remedy if operator and operator.group_misfit else "Install it by hand."
        return Need(what, f"missing, and efa-stack {fault.what}. {remedy}", "Unfit")
    source = "Red Hat's operator" if operator else NFD_IMAGE.rpartition(":")[2]
    least = " (2.0 or later is needed)" if what == "KMM" else ""
    return Need(what, f"missing{least}. {prerequisites.KEY} installs {source}.", "Missing")


def _unfit(what: str, problem: Problem, version: str) -> Need:
    return Need(what, f"{problem.detail}. {problem.remedy}", "Unfit", version)
