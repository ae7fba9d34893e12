"""The loop of the rollouts' state machines."""


def play(machinery, weights, steps):
    """Make `steps` random moves, each as likely as its weight, with a check after each and one at the end."""
    for move in machinery.random.choices(list(weights), list(weights.values()), k=steps):
        move()
        machinery.world.reconcile()
        machinery.check_at_rest()
    machinery.check_that_it_ends()
