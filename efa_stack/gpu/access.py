"""The account of each part, and what it may do."""

from efa_stack.core import manifests, objects
from efa_stack.core.objects import Api, Json
from efa_stack.core.plan import Declared
from efa_stack.core.rights import READ_VERBS
from efa_stack.gpu.target import DRIVER, PLUGIN, TOOLKIT, VGPU_MANAGER, Part, Target

_RESOURCE_CLAIMS = Api("resource.k8s.io/v1", "ResourceClaim", "resourceclaims")


def role_apis(part: Part) -> tuple[Api, Api]:
    """Return the kinds of the part's role and of its binding."""
    if part is TOOLKIT:
        return objects.ROLES, objects.ROLE_BINDINGS
    return objects.CLUSTER_ROLES, objects.CLUSTER_ROLE_BINDINGS


def rules(target: Target, part: Part) -> list[Json]:
    if part is TOOLKIT:
        return [manifests.rule(objects.DAEMON_SETS, "list")]
    if part is PLUGIN:
        return [manifests.rule(objects.NODES, *READ_VERBS)]
    node_writes = ("patch", "update") if part is DRIVER else ("patch",)
    granted = [
        manifests.rule(objects.NODES, *READ_VERBS, *node_writes),
        manifests.rule(objects.PODS, *READ_VERBS),
        manifests.rule(objects.PODS, "create", subresource="eviction"),
        manifests.rule(objects.DAEMON_SETS, "get"),
    ]
    if part is DRIVER:
        granted.append(manifests.rule(_RESOURCE_CLAIMS, "get", "list"))
    if target.open_shift:
        granted.append(manifests.rule(objects.CLUSTER_VERSIONS, "get", "list"))
    return granted


def declared(target: Target, part: Part) -> list[Declared]:
    namespace, name = target.settings.namespace, part.cluster_name
    role_api, binding_api = role_apis(part)
    account, role = f"{part.key}-account", f"{part.key}-role"
    binding = manifests.binding(binding_api, name, namespace, role_kind=role_api.kind, role=name, account=part.name)
    steps = [
        Declared(account, manifests.service_account(part.name, namespace)),
        Declared(role, manifests.new(role_api, name, namespace, rules=rules(target, part))),
        Declared(f"{part.key}-binding", binding, after=(account, role)),
    ]
    if target.open_shift:
        scc = manifests.scc(
            name,
            namespace,
            part.name,
            volumes=["configMap", "emptyDir", "hostPath", "projected", "secret"],
            allowPrivilegedContainer=True,
            allowPrivilegeEscalation=True,
            allowHostPID=part is not PLUGIN or target.is_third,
            allowHostIPC=part is VGPU_MANAGER,
        )
        steps.append(Declared(f"{part.key}-scc", scc, after=(account,)))
    return steps
