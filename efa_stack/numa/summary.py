"""What a first run has found and will do."""

from collections.abc import Sequence

from efa_stack.core import text
from efa_stack.core.nodes import Node
from efa_stack.numa import kubelet
from efa_stack.numa.groups import Group
from efa_stack.numa.selinux import SelinuxType
from efa_stack.numa.settings import DEFAULT_IMAGE, NumaSettings


def of_a_first_run(settings: NumaSettings, groups: Sequence[Group], fleet: Sequence[Node]) -> str:
    if not groups:
        return "nodeGroups is empty, so no exporter will run."
    image = (settings.image_spec or DEFAULT_IMAGE).partition("@")[0]
    return " ".join([*(_of_a_group(group, fleet) for group in groups), f"The exporter is {image}."])


def _of_a_group(group: Group, fleet: Sequence[Node]) -> str:
    names = [node.name for node in fleet if node.is_linux and group.selects(node)]
    members = text.nodes(names) if names else "no node yet"
    policy = f"policy {group.kubelet[kubelet.POLICY]}" if group.kubelet else "the policy in each node's kubelet config"
    reboot = ", after a reboot into the SELinux policy" if group.selinux_type is SelinuxType.CUSTOM else ""
    return f"Group {group.name} has {members} and will publish {policy}{reboot}."
