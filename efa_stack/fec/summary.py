"""What a first run has found and will do."""

from collections.abc import Sequence

from efa_stack.core import text
from efa_stack.fec.matching import Assignment
from efa_stack.fec.settings import RED_HAT_REGISTRY, FecSettings
from efa_stack.fec.state import Snapshot


def of_a_first_run(settings: FecSettings, snapshot: Snapshot, assignments: Sequence[Assignment]) -> str:
    labelled = [node.name for node in snapshot.inventory.nodes if node.has(settings.node_selector)]
    sentences = [f"Found cards on {text.nodes(labelled)}." if labelled else "No selected node is known to have a card."]
    if snapshot.upstream.namespaces:
        sentences.append("sriov-fec-operator runs the workloads, so only the nodes' specs will be written.")
    else:
        sentences.append(f"The labeler will look for cards, and the daemon {settings.daemon.image} will program them.")
        needs_login = any(part.image.startswith(f"{RED_HAT_REGISTRY}/") for part in (settings.labeler, settings.daemon))
        if needs_login and not (snapshot.platform.open_shift or settings.image_pull_secrets):
            sentences.append(f"{RED_HAT_REGISTRY} needs a Red Hat login: see imagePullSecrets.")
    if not settings.policies:
        sentences.append("There is no policy, so no card gets VFs.")
    for policy in settings.policies:
        cards = sum(winner is policy for assignment in assignments for winner in assignment.winners.values())
        whose = f"each of {text.count(cards, 'known card')}" if cards else "each card that it wins"
        sentences.append(f"Policy {policy.name} gives {whose} {text.count(policy.physical_function.vf_amount, 'VF')}.")
    return " ".join(sentences)
