"""What every stand-in is made of: a member's hooks and queue, and a way to the world."""

import functools

from sandbox.standins.member import Member
from sandbox.standins.world import World


class StandIn(Member):
    def __init__(self, world: World) -> None:
        super().__init__(world.stopping, functools.partial(world.log, self.name))
        self.world = world
        self.spec = world.spec
        self.api = world.api
        self.cache = world.cache
        self.dormant = self.starts_later(self.spec)
