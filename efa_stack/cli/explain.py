"""`efa-stack explain`: why a pod has no EFA, or too little."""


def explain() -> None:
    raise NotImplementedError
