"""The rights that the EFA component needs."""

from efa_stack.core import kmm_apis, nfd, objects, pools, rights
from efa_stack.core.platform import Platform, rights_for_release
from efa_stack.efa import state
from efa_stack.efa.dra import access
from efa_stack.efa.driver import kmm, registry
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.target import Target

WIDEST = EfaSettings.model_validate({"driver": {"mode": "build"}, "rollout": {}})
"""The settings that the shipped ClusterRoles are made for. `tuning` is root on the nodes, and has roles of its own."""
FOR_TUNING = (*pools.rights_for_configs(), *rights_for_release())
FOR_DRA = access.NEEDED
"""These include ClusterRoles and their bindings, and so have roles of their own too."""
FOR_SLICES = tuple(rights.to(objects.RESOURCE_SLICES[0], "list"))
FOR_CLAIMS = tuple(rights.to(objects.RESOURCE_CLAIMS[0], "list"))
OPTIONAL = (
    *FOR_SLICES,
    *FOR_CLAIMS,
    *rights.to(kmm.QUOTAS, "list"),
    *rights.to(kmm_apis.BUILD_CONFIGS, "get"),
    *rights.to(registry.CONFIGS, "get", name=registry.NAME),
)
"""The shipped roles have these and the first release's do not. Without them, a run says what it could not check."""


def needed(settings: EfaSettings, platform: Platform) -> list[rights.Right]:
    target = Target.on(platform, settings)
    required = [
        *nfd.rights_for_rule(settings.namespace),
        *rights.to_run_daemon_sets(settings.namespace),
        # Other plugins, and the pods that hold devices, can be in any namespace.
        *rights.to(objects.DAEMON_SETS, "list"),
        *rights.to(objects.PODS, "list"),
        *rights.to(state.EFA_DRIVERS, "list"),
        *rights.to(kmm_apis.MODULES, "get", namespace=target.driver.namespace),
        *rights.to(pools.MACHINE_CONFIGS, "get"),
    ]
    if target.open_shift:
        required += rights.to_declare(objects.SCCS)
    if target.driver.uses_kmm or any(pool.driver.mode not in (None, "host") for pool in settings.pools):
        required += _for_kmm(target)
        if settings.driver.prebuild or settings.asks_for_revisions:
            required += _for_building_ahead(target.driver.namespace)
    if settings.asks_for_revisions:
        required += rights.to(kmm_apis.MODULES, "list", namespace=target.driver.namespace)
    if target.uses_dra:
        required += FOR_DRA
    if settings.tuning.wanted or settings.tuning.allow_reboot:
        required += FOR_TUNING
    if options := settings.alert_options:
        from efa_stack.efa.alerts import rights as alert_rights

        # The plan asks for the reads. Here they would be asked of `efa-stack status` too, which makes none of them.
        required += [right for right in alert_rights.needed(options, platform) if right.writes]
    return required


def _for_building_ahead(namespace: str) -> list[rights.Right]:
    return [
        *rights.to(objects.CRDS, "get", name=kmm_apis.IMAGE_CONFIG_CRD),
        *rights.to_declare(kmm_apis.IMAGE_CONFIGS, namespace),
        *rights.to(kmm_apis.BUILD_CONFIGS, "list", namespace=namespace),
    ]


def _for_kmm(target: Target) -> list[rights.Right]:
    namespace = target.driver.namespace
    required = [
        *rights.to(objects.CRDS, "get", name=kmm_apis.MODULE_CRD),
        *rights.to_declare(kmm_apis.MODULES, namespace),
        *rights.to_declare(objects.CONFIG_MAPS, namespace),
        *rights.to_declare(objects.SERVICE_ACCOUNTS, namespace),
        *rights.to(kmm_apis.NODE_CONFIGS, "list"),
        *rights.to(kmm_apis.IMAGE_CONFIGS, "get", namespace=namespace),
        *rights.to(kmm.BUILDS, "list", namespace=namespace),
        *rights.to(objects.IMAGE_STREAMS, "get", namespace="openshift", name="driver-toolkit"),
    ]
    return [*required, *rights.to_grant_privileged(namespace)] if target.open_shift else required
