"""What efa-stack would have to take over, or be told, to run EFA on a cluster."""

from collections.abc import Iterator, Sequence

from efa_stack.core import objects, text
from efa_stack.core.objects import Json
from efa_stack.efa import hardware, labels
from efa_stack.efa.doctor.hosts import Host
from efa_stack.efa.doctor.plugins import InstalledBy, Plugin
from efa_stack.efa.doctor.state import Survey
from efa_stack.efa.target import AWS, DRA

_PRINTS = "prints the config, and the commands that hand it over under running jobs"


def can_be_imported(survey: Survey, plugins: Sequence[Plugin]) -> bool:
    return bool(survey.operators) or any(
        plugin.is_aws_plugin and plugin.installer is not InstalledBy.OURS for plugin in plugins
    )


def hand_over(survey: Survey, plugins: Sequence[Plugin], hosts: Sequence[Host], importing: str) -> Iterator[str]:
    """Yield what must become of each program that serves EFA now. `importing` is the command for this cluster."""
    if survey.operators:
        yield f"ocp-efa-operator manages EFA. `{importing}` {_PRINTS}."
    for plugin in plugins:
        if plugin.installer is InstalledBy.OURS:
            yield f"DaemonSet {plugin.path} has been handed to a stack. Run `pulumi up` there."
        elif plugin.installer is InstalledBy.ADD_ON and plugin.is_aws_plugin:
            yield (
                f"EKS would restore its add-on, so release it first with `aws eks delete-addon --preserve`, giving "
                f"--cluster-name and --addon-name. Then `{importing}` {_PRINTS}."
            )
        elif plugin.is_aws_plugin:
            yield f"AWS's plugin runs already. `{importing}` {_PRINTS}."
        elif not (plugin.is_dra or (plugin.installer is InstalledBy.OPERATOR and survey.operators)):
            yield f"Remove DaemonSet {plugin.path}, or keep clear of its nodes with nodeSelector."
    if any(host.published and not labels.is_auto_mode(host.node) for host in hosts):
        yield (
            "efa-stack runs a DRA driver of its own, and takes over no other. Once no pod has a claim, remove the DRA "
            "driver and its DeviceClass. Or keep clear of its nodes with nodeSelector, and use the flavour aws."
        )
    if survey.modules and not survey.operators:
        names = text.some(map(objects.path_of, survey.modules))
        yield f"Module {names} loads a driver already. Remove it, or set driver.mode to host to go on using it."


def settings(survey: Survey, hosts: Sequence[Host]) -> Json:
    """Return where the defaults would fail. IBM's plugin is for amd64 alone, and offers any RDMA device."""
    # Jobs that have claims find no device under a plugin.
    is_on_dra = any(host.published for host in hosts) and not any(host.offers for host in hosts)
    if is_on_dra and survey.platform.serves(objects.DEVICE_CLASSES):
        return {"devicePlugin": {"flavor": DRA.name}}
    misfits = [
        host for host in hosts if host.node.architecture != "amd64" or hardware.has_other_rdma_devices(host.node)
    ]
    return {"devicePlugin": {"flavor": AWS.name}} if survey.platform.open_shift and misfits else {}
