"""What the user asks about, in the forms that a person types."""

import enum
import re

from efa_stack.core import errors, frozen, pods, text
from efa_stack.core.pods import Pod

_NAME = re.compile(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?")
_FORMS = "Give NAMESPACE/NAME or NAMESPACE/KIND/NAME, or leave the namespace to --namespace."


class Kind(enum.StrEnum):
    ANY = "pod or job"
    POD = "Pod"
    JOB = "Job"
    JOB_SET = "JobSet"
    TRAIN_JOB = "TrainJob"
    PYTORCH_JOB = "PyTorchJob"
    MPI_JOB = "MPIJob"
    STATEFUL_SET = "StatefulSet"


_KINDS = {"po": Kind.POD, "sts": Kind.STATEFUL_SET} | {
    f"{kind.lower()}{plural}": kind for kind in Kind if kind is not Kind.ANY for plural in ("", "s")
}
# A TrainJob makes a JobSet of its own name.
_LABELS = {
    Kind.JOB_SET: pods.JOB_SET_LABEL,
    Kind.TRAIN_JOB: pods.JOB_SET_LABEL,
    Kind.PYTORCH_JOB: pods.KUBEFLOW_LABEL,
    Kind.MPI_JOB: pods.KUBEFLOW_LABEL,
}


@frozen.dataclass
class Subject:
    namespace: str
    kind: Kind
    name: str

    def __str__(self) -> str:
        return f"{'job' if self.kind is Kind.ANY else self.kind} {self.namespace}/{self.name}"

    def includes(self, pod: Pod) -> bool:
        if self.kind is Kind.POD:
            return pod.name == self.name
        if self.kind is Kind.ANY:
            return self.name in (pod.group, pod.controller.partition("/")[2])
        if self.kind in _LABELS:
            return pod.labels.get(_LABELS[self.kind]) == self.name
        return pod.controller == f"{self.kind}/{self.name}"


def parse(argument: str, namespace: str | None) -> Subject:
    def refusal(what: str, remedy: str = _FORMS) -> errors.Refusal:
        return errors.Refusal(errors.Fault(f'"{text.clip(argument, 80)}"', what, remedy))

    parts = argument.strip().split("/")
    if namespace is not None:
        if len(parts) == 1 or (len(parts) == 2 and _kind(parts[0])):
            parts.insert(0, namespace)
        elif parts[0] != namespace:
            raise refusal(f'does not start with a kind, or with "{text.clip(namespace, 80)}" as --namespace says')
    if len(parts) not in (2, 3):
        raise refusal("names no namespace" if len(parts) == 1 else "has too many parts")
    kind = _kind(parts[1]) if len(parts) == 3 else Kind.ANY
    if kind is None:
        known = ", ".join(kind.lower() for kind in Kind if kind is not Kind.ANY)
        raise refusal("has a kind that is not known here", f"Use one of {known}, or give the name of one of its pods.")
    for name in (parts[0], parts[-1]):
        if not _NAME.fullmatch(name):
            raise refusal(f'has "{text.clip(name, 80)}", which is not a name in Kubernetes')
    return Subject(parts[0], kind, parts[-1])


def absent(subject: Subject) -> errors.Refusal:
    where, namespace = f"{subject.namespace}/{subject.name}", subject.namespace
    remedy = f"`kubectl -n {namespace} get pods,jobs` lists what is there."
    if subject.kind in (Kind.ANY, Kind.POD, Kind.JOB):
        what = f"there is no {subject.kind} of this name"
    else:
        what = f"no pod belongs to a {subject.kind} of this name"
        remedy = f"`kubectl -n {namespace} describe {subject.kind.lower()} {subject.name}` says if it is suspended."
    return errors.Refusal(errors.Fault(where, what, remedy))


def misreading(subject: Subject) -> str:
    """Return a remedy for KIND/NAME, as kubectl takes it, or else nothing."""
    is_suspect = subject.kind is Kind.ANY and _kind(subject.namespace)
    return f'"{subject.namespace}" was taken for the namespace. {_FORMS}' if is_suspect else ""


def _kind(word: str) -> Kind | None:
    """kubectl prints a kind with its group, as in job.batch."""
    return _KINDS.get(word.lower().partition(".")[0])
