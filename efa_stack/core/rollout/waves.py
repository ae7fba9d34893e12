"""Which nodes the next run moves."""

from efa_stack.core.rollout.fleet import Cordon, Fleet, Member


def choose(fleet: Fleet) -> list[str]:
    """Return the next wave. It has every node that an earlier run left closed, busy or not, so as to release it."""
    wave = [member.name for member in fleet.members if member.closed]
    if fleet.unproven:
        return sorted(wave)
    room = fleet.limit - len(fleet.out)
    for member in sorted((member for member in fleet.members if member.can_move and not member.closed), key=precedence):
        if len(wave) >= fleet.limit:
            break
        if member.is_out or room > 0:
            wave.append(member.name)
            if not member.is_out:
                room -= 1
    return sorted(wave)


def precedence(member: Member) -> tuple[bool, bool, bool, str]:
    """A node that offers nothing, as after a failed wave, goes first. Then come those that take no job anyway."""
    return member.offers, member.cordon is not Cordon.OURS, member.cordon is Cordon.NONE, member.name
