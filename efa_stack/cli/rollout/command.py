"""`efa-stack rollout`: running `pulumi up` as nodes fall idle, until all have moved."""

from typing import Annotated

import typer

from efa_stack import catalog, config
from efa_stack.cli import common, cordoning, signals, stacks
from efa_stack.cli.rollout import loop
from efa_stack.cli.rollout import world as rollout_world
from efa_stack.cli.traffic import trial as traffic_trial
from efa_stack.core import errors, settings
from efa_stack.core.rollout.settings import Pool, Rollout
from efa_stack.efa.verify import pingpong


def rollout(
    stack: common.Stack = None,
    timeout: Annotated[
        int | None, typer.Option(min=1, metavar="SECONDS", help="Stop after this long. Default: no limit.")
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Test traffic on each wave's nodes, and stop if it fails.")
    ] = False,
    image: Annotated[str | None, typer.Option(help="With --verify: as for `efa-stack verify`.")] = None,
    pull_secret: Annotated[list[str] | None, typer.Option(help="With --verify: as for `efa-stack verify`.")] = None,
    namespace: Annotated[str | None, typer.Option(help="With --verify: as for `efa-stack verify`.")] = None,
) -> None:
    """Apply the stack's config, and run `pulumi up` as nodes fall idle until all have moved. It ends no job.

    Exits 0 when all have moved, 1 when a wave failed or time ran out, and 2 when refused.
    """
    test = traffic_trial.Options(pingpong.DEFAULT_IMAGE if image is None else image, pull_secret, namespace)
    test.check()
    if not verify and test != traffic_trial.Options():
        where = "--image, --pull-secret and --namespace"
        raise errors.Refusal(errors.Fault(where, "are for the traffic test", "Add --verify, or leave them out."))

    identity = stacks.identify(stack)
    source = stacks.PulumiStack(identity.reference)
    reader = common.connect_as(source)
    cordoning.check_rights(reader)
    # Without a rollout, the first run would change every node at once, which this command's user does not expect.
    if not (_asks_for_a_rollout(source) or rollout_world.read(reader, identity).fleets):
        raise rollout_world.no_rollout(identity)
    if verify:
        traffic_trial.check_rights(reader, test)

    with signals.deferred() as received, rollout_world.LiveWorld(reader, identity, test) as world:
        world.take_over_cordons()
        raise typer.Exit(loop.Loop(world, received, seconds=timeout, verify=verify).run())


def _asks_for_a_rollout(source: stacks.PulumiStack) -> bool:
    for key in catalog.KEYS:
        where = f"{config.NAMESPACE}:{key}"
        if document := source.value(where):
            section = settings.load(catalog.settings_model(key), document, where)
            in_pools = any(isinstance(pool, Pool) for pool in getattr(section, "pools", None) or ())
            if in_pools or isinstance(getattr(section, "rollout", None), Rollout):
                return True
    return False
