"""Which kubeconfig files are meant. The answer is safe to print."""

import os

from efa_stack.core import errors

# A kubeconfig in base64 has neither a line break nor a brace, but the smallest is longer than this.
_LONGEST_PATH = 255


def chosen(kubeconfig: str | None) -> str:
    """Return the given path or kubectl's default. Either may list several files."""
    if kubeconfig:
        return checked(kubeconfig, "the kubeconfig setting")
    return checked(os.environ.get("KUBECONFIG") or "~/.kube/config", "$KUBECONFIG")


def checked(paths: str, where: str) -> str:
    """Refuse a kubeconfig's text in the place of its path, before a message can repeat the tokens in it."""
    is_text = "\n" in paths or "{" in paths or len(paths) > _LONGEST_PATH
    # pathlib raises for a name that is too long, and the error quotes it.
    if is_text and not any(os.path.exists(os.path.expanduser(path)) for path in paths.split(os.pathsep)):  # noqa: PTH110, PTH111
        raise errors.Refusal(errors.Fault(where, "is not the path of a file", "Save the text, and give its path."))
    return paths
