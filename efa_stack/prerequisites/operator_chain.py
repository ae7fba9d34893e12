"""The first broken link of an install through OLM: resolved, unpacked, approved, applied, running.

The conditions and phases are those of operator-framework/api, pkg/operators/v1alpha1. A Subscription's conditions
outlast their cause by some seconds, so none of them ends a wait at once.
"""

import dataclasses

from efa_stack.core import objects, report, text, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.prerequisites import KEY
from efa_stack.core.report import Problem, Severity
from efa_stack.prerequisites import catalogs, olm
from efa_stack.prerequisites.causes import InstallCause
from efa_stack.prerequisites.olm import Operator

_OLM_PODS = "`kubectl -n openshift-operator-lifecycle-manager get pods`"
_APPROVED = """'{"spec":{"approved":true}}'"""


def problem(operator: Operator, now: float) -> Problem | None:
    if operator.is_ready:
        return None
    if operator.evidence is None:
        return not_installed(operator.package.title)
    broken = _unfit_group(operator) or _not_running(operator) or _not_applied(operator, now)
    return dataclasses.replace(broken, detail=f"{operator.package.title}: {broken.detail}")


def not_installed(what: str) -> Problem:
    return Problem(InstallCause.NOT_INSTALLED, Severity.FATAL, f"{what} is not installed", "Run `pulumi up --refresh`.")


def pod_problem(pod: Pod) -> Problem:
    """Return why a pod that an operator's bundle describes is not ready. No setting of ours reaches it."""
    if pod.reason in workloads.PULL_FAILURES:
        detail = f"{pod.image} cannot be pulled: {text.clip(pod.message)}"
        remedy = (
            "Check the cluster's pull secret. A disconnected cluster needs the image in its mirror, and an "
            "ImageDigestMirrorSet that leads there."
        )
        return Problem(Shared.IMAGE_PULL_FAILED, Severity.STUCK, detail, remedy)
    if pod.reason == "Unschedulable":
        remedy = "Add a node that the pod may use, or free one."
        return Problem(
            Shared.POD_UNSCHEDULABLE, Severity.WAITING, f"{pod} fits no node: {text.clip(pod.message)}", remedy
        )
    return workloads.pod_problem(pod, Node(pod.node, architecture=pod.node), image_key="the operator's image")


def _unfit_group(operator: Operator) -> Problem | None:
    if operator.controller or (operator.groups and not operator.group_misfit):
        return None
    if not operator.groups:
        detail = f"namespace {operator.namespace} has no OperatorGroup"
        remedy = "Run `pulumi up --refresh` if this stack installed the operator, or else create one."
        return Problem(InstallCause.OPERATOR_GROUP_UNFIT, Severity.STUCK, detail, remedy)
    return Problem(InstallCause.OPERATOR_GROUP_UNFIT, Severity.STUCK, operator.group_misfit, operator.group_remedy)


def _not_running(operator: Operator) -> Problem | None:
    """Return None while OLM has not got as far as a ClusterServiceVersion."""
    installed = operator.version or operator.controller
    if installed is None:
        return None
    of_pods = [pod_problem(pod) for pod in operator.pods if not (pod.ready or pod.terminating)]
    if named := [trouble for trouble in of_pods if trouble.cause != Shared.POD_STARTING]:
        return max(named, key=lambda trouble: trouble.severity)
    if dig(operator.install_plan, "status", "phase") == "Failed":
        return _failed_plan(operator, operator.install_plan)
    name, status = installed["metadata"]["name"], dig(installed, "status", default={})
    kind = "clusterserviceversion" if operator.version else "deployment"
    describe = f"`kubectl -n {operator.namespace} describe {kind} {name}`"
    said = _quoted(status)
    if status.get("phase") == "Failed":
        # OLM keeps trying, so even this can turn into Succeeded.
        detail = f"{name} has failed with {text.clip(status.get('reason', ''))}{said}"
        return Problem(InstallCause.OPERATOR_FAILED, Severity.STUCK, detail, f"Mend what {describe} shows.")
    detail = f"{name} is {text.clip(status.get('phase', 'starting'))}{said}"
    return Problem(InstallCause.OPERATOR_INSTALLING, Severity.WAITING, detail, f"If this lasts, see {describe}.")


def _not_applied(operator: Operator, now: float) -> Problem:
    subscription = operator.subscription
    assert subscription
    if name := dig(subscription, "status", "installedCSV"):
        detail = f"its Subscription names ClusterServiceVersion {text.clip(name)}, which has been deleted"
        return Problem(InstallCause.OPERATOR_REMOVED, Severity.STUCK, detail, _start_over(operator))
    conditions = dig(subscription, "status", "conditions", default=[])
    raised = {condition["type"]: condition for condition in conditions if condition["status"] == "True"}
    if obstacle := _of_the_plan(operator, raised) or _of_the_catalog(operator, raised):
        return obstacle
    created = objects.seconds_of(subscription["metadata"]["creationTimestamp"])
    if not subscription.get("status") and now - created > report.STUCK_SECONDS:
        remedy = f"See that OLM's catalog-operator runs: {_OLM_PODS}."
        return Problem(InstallCause.OLM_SILENT, Severity.STUCK, "OLM has not picked up its Subscription", remedy)
    describe = f"kubectl -n {operator.namespace} describe subscriptions.operators.coreos.com,installplans"
    detail = f"OLM is working on its Subscription{_quoted(dig(operator.install_plan, 'status'))}"
    return Problem(InstallCause.OPERATOR_INSTALLING, Severity.WAITING, detail, f"If this lasts, see `{describe}`.")


def _of_the_plan(operator: Operator, raised: dict[str, Json]) -> Problem | None:
    plan = operator.install_plan
    phase = dig(plan, "status", "phase")
    if phase == "Failed":
        return _failed_plan(operator, plan)
    if plan and phase == "RequiresApproval" and not dig(plan, "spec", "approved"):
        name = plan["metadata"]["name"]
        detail = f"InstallPlan {name} waits for a person, as a Subscription in {operator.namespace} is Manual"
        patch = f"kubectl -n {operator.namespace} patch installplan {name} --type merge -p {_APPROVED}"
        return Problem(InstallCause.APPROVAL_NEEDED, Severity.STUCK, detail, f"Run `{patch}`.")
    if "InstallPlanMissing" in raised:
        detail = "its InstallPlan was deleted before it had finished"
        return Problem(InstallCause.INSTALL_PLAN_FAILED, Severity.STUCK, detail, _start_over(operator))
    return None


def _of_the_catalog(operator: Operator, raised: dict[str, Json]) -> Problem | None:
    jobs = f"`kubectl -n {olm.MARKETPLACE} get jobs,pods`"
    if failed := raised.get("BundleUnpackFailed"):
        remedy = (
            "Let the nodes pull the bundle's image, which a disconnected cluster needs in its mirror. Then delete the "
            f"failed Job that {jobs} lists, and the ConfigMap of the same name."
        )
        detail = f"its bundle could not be unpacked{_quoted(failed)}"
        return Problem(InstallCause.BUNDLE_UNPACK_FAILED, Severity.STUCK, detail, remedy)
    if "BundleUnpacking" in raised:
        remedy = f"OLM gives up after 10 minutes. If the image cannot be pulled, {jobs} shows it."
        return Problem(InstallCause.BUNDLE_UNPACKING, Severity.WAITING, "OLM is pulling its bundle", remedy)
    unresolved = raised.get("ResolutionFailed")
    if unresolved and unresolved.get("reason") == "ConstraintsNotSatisfiable":
        remedy = (
            f"Compare its catalog and channel with `kubectl -n {olm.MARKETPLACE} describe packagemanifest "
            f"{operator.package.name}`. If this stack made it, {KEY}.catalog and {operator.package.key}.channel change "
            "them. If the message names another package, mend or delete that one's Subscription or "
            f"ClusterServiceVersion in {operator.namespace}."
        )
        detail = f"OLM cannot resolve its Subscription{_quoted(unresolved)}"
        return Problem(InstallCause.RESOLUTION_FAILED, Severity.STUCK, detail, remedy)
    if silent := unresolved or (None if operator.install_plan else raised.get("CatalogSourcesUnhealthy")):
        remedy = f"One broken catalog stops every install. Mend or remove it: {catalogs.LIST_CATALOGS}."
        detail = f"a catalog does not answer{_quoted(silent)}"
        return Problem(InstallCause.CATALOG_UNAVAILABLE, Severity.STUCK, detail, remedy)
    return None


def _failed_plan(operator: Operator, plan: Json | None) -> Problem:
    conditions = dig(plan, "status", "conditions", default=[])
    said = next(filter(None, map(_quoted, [*conditions, dig(plan, "status")])), "")
    detail = f"InstallPlan {dig(plan, 'metadata', 'name')} has failed, and OLM does not try again{said}"
    return Problem(InstallCause.INSTALL_PLAN_FAILED, Severity.FATAL, detail, f"Mend that. {_start_over(operator)}")


def _start_over(operator: Operator) -> str:
    doomed = [f"subscriptions.operators.coreos.com/{dig(operator.subscription, 'metadata', 'name')}"]
    if operator.version:
        doomed.append(f"clusterserviceversion/{operator.version['metadata']['name']}")
    return f"To start over, run `kubectl -n {operator.namespace} delete {' '.join(doomed)}` and `pulumi up --refresh`."


def _quoted(holder: Json | None) -> str:
    message = dig(holder, "message")
    return f": {text.clip(message)}" if message else ""
