"""`efa-stack doctor`: what any cluster has of EFA, and what it lacks."""


def doctor() -> None:
    raise NotImplementedError
