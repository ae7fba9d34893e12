"""What a first run has found and will do."""

from efa_stack.core import objects, placement
from efa_stack.core.plan import Plan
from efa_stack.prerequisites import plan
from efa_stack.prerequisites.olm import Operator
from efa_stack.prerequisites.state import Snapshot


def of_a_first_run(snapshot: Snapshot, planned: Plan) -> str:
    manifests = {step.key: step.manifest for step in planned.objects}
    nfd, sentences = snapshot.nfd, []
    for operator in filter(None, [nfd.operator if nfd else None, snapshot.kmm]):
        sentences += _operator(operator, manifests.get(f"{operator.package.key}-subscription"))
    if plan.INSTANCE in manifests:
        sentences.append("A NodeFeatureDiscovery will start NFD.")
    elif worker := manifests.get("nfd-worker"):
        image = placement.pod_spec(worker)["containers"][0]["image"]
        sentences.append(f"NFD will run {image} in namespace {worker['metadata']['namespace']}.")
    elif nfd and (evidence := nfd.worker or nfd.master or nfd.instance):
        sentences.append(f"Found NFD's {objects.describe(evidence)}, which is used as it is.")
    elif nfd and nfd.has_only_labels:
        sentences.append("Found NFD's CRDs and labels, so none is installed.")
    if manifests:
        sentences.append("What is installed stays when the stack is destroyed.")
    return " ".join(sentences) or "No component needs anything that is installed here."


def _operator(operator: Operator, subscription: objects.Json | None) -> list[str]:
    if subscription:
        spec = subscription["spec"]
        return [f"OLM installs {spec['name']} from channel {spec['channel']} of catalog {spec['source']}."]
    if operator.evidence:
        return [f"Found {operator.package.title} in namespace {operator.namespace}, which is used as it is."]
    return []
