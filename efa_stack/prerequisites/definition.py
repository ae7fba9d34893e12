"""The prerequisites' reads, guards, plan and diagnosis, joined."""

import functools
import time

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.core.plan import Gate
from efa_stack.core.report import Report
from efa_stack.preflight.definition import Definition, Look, Prepared, Site
from efa_stack.prerequisites import arrival, diagnosis, guards, olm, plan, rights, snapshot, summary
from efa_stack.prerequisites.settings import PrerequisitesSettings


def prepare(settings: PrerequisitesSettings, site: Site[PrerequisitesSettings]) -> Prepared:
    reader = site.reader
    state = snapshot.read(reader, settings)
    errors.refuse(guards.faults(state.platform, plan.subscriptions(state, site.owns)))

    parts = plan.candidates(settings, state, site.owns, functools.cache(lambda: snapshot.offers(reader)))
    live = lookups.each_live(reader, {step.key: step.manifest for step in parts})
    planned = plan.plan(parts, live, site.owns)
    gates = []
    if any(plan.OPERATOR_READY in step.after for step in planned.objects):
        after = tuple(step.key for step in planned.objects if step.key == "nfd-subscription")
        gates.append(Gate(plan.OPERATOR_READY, after, settings.wait.ready_seconds, lambda: _nfd_operator(reader)))
    missing = [step.manifest for step in parts if not live[step.key]]
    is_unfinished = missing or diagnosis.diagnose(state).pending
    return Prepared(
        planned.warning_of(plan.warnings(settings, planned)),
        tuple(gates),
        summary=summary.of_a_first_run(state, planned),
        retained=True,
        brings=arrival.expected(state, lookups.release(reader), missing) if is_unfinished else None,
    )


def observe(reader: Reader, settings: PrerequisitesSettings, _look: Look) -> Report:
    return diagnosis.diagnose(snapshot.read(reader, settings))


def _nfd_operator(reader: Reader) -> Report:
    return diagnosis.of_the_operator(snapshot.operator(reader.cached(), olm.NFD), time.time())


DEFINITION = Definition(
    "prerequisites",
    PrerequisitesSettings,
    rights.needed,
    rights.WIDEST,
    prepare,
    # Switching it off deletes only its record, so no job can notice.
    check_removal=lambda _settings, _site: (),
    observe=observe,
    reason_to_keep=lambda live, _site: guards.reason_to_keep(live),
)
