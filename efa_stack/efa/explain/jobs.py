"""Why a Job has fewer pods than it should."""

import dataclasses
from collections.abc import Iterator

from efa_stack.core import text
from efa_stack.efa.explain import pending
from efa_stack.efa.explain.causes import JobCause
from efa_stack.efa.explain.findings import Finding
from efa_stack.efa.explain.state import Job, Observation


def findings(job: Job, observed: Observation) -> Iterator[Finding]:
    workload = observed.workload
    namespace, active = workload.subject.namespace, job.active(workload.pods)
    describe = f"`kubectl -n {namespace} describe job {job.name}`"
    if job.failed_indexes and not (job.failure or job.is_complete):
        detail = f"Job {job.name} has given up on these indexes: {text.clip(job.failed_indexes)}"
        yield Finding(JobCause.JOB_FAILED, detail, f"Ranks that wait for them will hang. {describe} names the pods.")
    if job.failure:
        yield Finding(JobCause.JOB_FAILED, f"Job {job.name} has failed", quote=text.clip(job.failure))
    elif job.is_suspended:
        remedy = f"If a queue such as Kueue holds it, {describe} says why. Otherwise set spec.suspend to false."
        yield Finding(JobCause.SUSPENDED, f"Job {job.name} is suspended, so it runs no pods", remedy)
    elif job.missing(workload.pods) and job.refusal:
        detail = f"Job {job.name} has {active} of {text.count(job.wanted, 'pod')}, and the cluster refuses to make more"
        remedy = "Change the Job's template so that it is admitted."
        if "quota" in job.refusal:
            remedy = f"`kubectl -n {namespace} describe resourcequota` shows what is used. Raise it, or ask for less."
        elif "failed calling webhook" in job.refusal:
            remedy = "An admission webhook did not answer. If this lasts, repair the one that is named."
        yield Finding(JobCause.CANNOT_CREATE_PODS, detail, remedy, quote=text.clip(job.refusal, 600))
    elif job.missing(workload.pods):
        remedy = f"It may be pausing after a failure. If this lasts, read {describe}."
        detail = f"Job {job.name} has {active or 'none'} of its {text.count(job.wanted, 'pod')}"
        yield Finding(JobCause.NO_PODS, detail, remedy, is_fault=not (active and job.is_queue))
    elif not workload.examined:
        why = "is complete, and its pods are gone" if job.is_complete else "wants no pods now"
        yield Finding(JobCause.NO_PODS, f"Job {job.name} {why}", is_fault=False)
    if not active and (job.is_suspended or job.wanted):
        for finding in pending.foreseen(job.template, observed):
            yield dataclasses.replace(finding, detail=f"in the Job's template {finding.detail}")
