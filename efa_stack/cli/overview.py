"""One look at a cluster: its components, and the namespaces of ours that are being deleted."""

import dataclasses
from collections.abc import Sequence

from efa_stack.cli import common, gpu_direct, installed
from efa_stack.cli.installed import Diagnosed
from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import deletions, frozen, marks, report
from efa_stack.core.report import Problem, Severity, Status


@frozen.dataclass
class Overview:
    components: Sequence[Diagnosed]
    deletes: Sequence[Problem] = ()
    """Those of namespaces that no component's record is in any more. A record can go long before its namespace."""

    @property
    def exit_code(self) -> int:
        statuses = {component.report.status for component in self.components}
        if not statuses or Status.PENDING in statuses:
            return common.EXIT_NOT_READY
        return common.EXIT_NO_DEVICES if Status.NO_DEVICES in statuses else 0


def read(reader: Reader, *, strict: bool) -> Overview:
    verdicts = {component.key: component for component in installed.diagnose(reader)}
    if (gpu := verdicts.get("gpu")) and (efa := verdicts.get("efa")):
        verdicts["gpu"] = dataclasses.replace(gpu, report=gpu_direct.checked(gpu.report, efa.report))
    terminating = lookups.terminating_namespaces(reader) or []
    records = lookups.records(reader) if terminating else []
    deletes = []
    for namespace in terminating:
        name = namespace["metadata"]["name"]
        residents = {record.component for record in records if record.path.startswith(f"{name}/")} & verdicts.keys()
        if not (residents or marks.owner_of(namespace)):
            continue
        delete = deletions.of_namespace(namespace, lookups.pods_in(reader, name) or ())
        if not residents:
            deletes.append(delete)
        for key in residents:
            verdict = verdicts[key].report
            within = [
                problem for problem in verdict.problems if verdict.deleting and problem.severity is Severity.FATAL
            ]
            verdicts[key] = dataclasses.replace(verdicts[key], report=report.during_delete(verdict, [delete, *within]))
    components = list(verdicts.values())
    if strict:
        components = [dataclasses.replace(entry, report=report.strictly(entry.report)) for entry in components]
    return Overview(components, deletes)
