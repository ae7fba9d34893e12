"""Setting up a traffic test, for `efa-stack verify` and for the waves of `efa-stack rollout`."""

import dataclasses
import math
import secrets
from collections.abc import Collection, Sequence
from typing import Any

import pydantic

from efa_stack.cli import common, installed
from efa_stack.cli.traffic import claims, rounds, session
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, fields, frozen, nodes, rolling
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem
from efa_stack.efa import claimable, target
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.verify import pingpong, traffic, verdict


@frozen.dataclass
class Options:
    image: str = pingpong.DEFAULT_IMAGE
    pull_secrets: Sequence[str] | None = None
    namespace: str | None = None
    start_seconds: int = pingpong.START_SECONDS
    all_devices: bool = False
    min_bandwidth: float | None = None
    """In MB/s."""
    max_cordoned: str | None = None

    def check(self) -> None:
        _check_option("--image", fields.Image, self.image)
        _check_option("--namespace", fields.Name | None, self.namespace)
        _check_option("--pull-secret", fields.ObjectNames | None, self.pull_secrets)
        if self.max_cordoned is not None:
            _check_option("--max-cordoned", rolling.Allowance, self.max_cordoned)
        if self.min_bandwidth is not None and not 0 < self.min_bandwidth < math.inf:
            what = f"must be a number of MB/s above 0, and is {self.min_bandwidth:g}"
            raise errors.Refusal(errors.Fault("--min-bandwidth", what, "A device of 100 Gbit/s moves 12500 at most."))


def installed_settings(reader: Reader) -> EfaSettings | None:
    return next(
        (settings for _, _, settings in installed.components(reader) if isinstance(settings, EfaSettings)), None
    )


def check_rights(reader: Reader, options: Options) -> None:
    """Refuse now what a test would refuse later, as far as the cluster tells."""
    if settings := installed_settings(reader):
        _check_rights_in(reader, settings, options.namespace or settings.namespace)


def of_fleet(
    reader: Reader, settings: EfaSettings, options: Options, *, named: Collection[str], every: bool
) -> verdict.Verdict:
    run, fleet = prepare(reader, settings, options, past_cordons=bool(named))
    selection = traffic.select(fleet, claims.efa_users(reader), run, named=named, every=every)
    selection = dataclasses.replace(selection, min_bandwidth=options.min_bandwidth or 0)
    if options.all_devices:
        selection = traffic.with_each_device(selection, run)
    return verdict.reach(selection, rounds.play(reader, run, selection))


def of_wave(reader: Reader, options: Options, wave: Collection[str]) -> list[Problem]:
    """Return the faults of a wave's nodes, and a note for those that could not be tested."""
    if (settings := installed_settings(reader)) is None:
        raise errors.Refusal(errors.Fault("--verify", "tests EFA, which is not installed on this cluster"))
    run, fleet = prepare(reader, settings, options, past_cordons=True)
    selection = traffic.select_wave(fleet, claims.efa_users(reader), run, wave)
    return verdict.reach(selection, rounds.play(reader, run, selection)).about(wave)


def prepare(
    reader: Reader,
    settings: EfaSettings,
    options: Options,
    *,
    past_cordons: bool,
    claimed: Collection[str] = (claimable.EFA,),
) -> tuple[pingpong.VerifyRun, list[Node]]:
    """`claimed` is what the pods claim on a node where a DRA driver has it."""
    wanted = target.Target.on(reader.platform, settings)
    namespace = options.namespace or settings.namespace
    tolerations = [toleration.manifest() for toleration in settings.tolerations]
    if past_cordons:
        tolerations.append({"key": traffic.CORDON, "operator": "Exists"})
    run = pingpong.VerifyRun(
        id=secrets.token_hex(4),
        namespace=namespace,
        resource=wanted.flavor.resource,
        open_shift=reader.platform.open_shift,
        image=options.image.strip(),
        start_seconds=options.start_seconds,
        tolerations=tolerations,
        pull_secrets=options.pull_secrets or (settings.image_pull_secrets if namespace == settings.namespace else ()),
        other_resources=target.HELD,
    )
    _check_rights_in(reader, settings, namespace)
    run, fleet = claims.equipped(reader, run, reader.nodes(nodes.selector(wanted.node_selector)), claimed)
    session.PodSession(reader, run).remove_abandoned()
    return run, fleet


def _check_rights_in(reader: Reader, settings: EfaSettings, namespace: str) -> None:
    common.require_role(reader, traffic.rights_in(namespace), "efa-verify")
    if target.Target.on(reader.platform, settings).uses_dra:
        claims.check_rights(reader, namespace)


def _check_option(option: str, kind: Any, value: object) -> None:
    try:
        pydantic.TypeAdapter(kind).validate_python(value)
    except pydantic.ValidationError as invalid:
        raise errors.Refusal(errors.Fault(option, invalid.errors()[0]["msg"].removeprefix("Value error, "))) from None
