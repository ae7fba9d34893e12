"""`efa-stack bundle`: an archive for a support case."""


def bundle() -> None:
    raise NotImplementedError
