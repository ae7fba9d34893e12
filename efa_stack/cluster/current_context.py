"""The context that `kubectl` would use."""

import os
from pathlib import Path

import yaml

from efa_stack.cluster import kubeconfig_files
from efa_stack.core import errors


def of(kubeconfig: str | None) -> str:
    """Of several files, the first that sets it wins. The client library would take the last (`KubeConfigMerger`)."""
    files = kubeconfig_files.chosen(kubeconfig)
    paths = [os.path.expanduser(path) for path in files.split(os.pathsep)]  # noqa: PTH111 (pathlib raises for an unknown user)
    existing = list(filter(os.path.exists, paths))
    if not existing:
        remedy = "Log in to the cluster, or give its kubeconfig with --kubeconfig."
        raise errors.Refusal(errors.Fault(f"kubeconfig {files}", "does not exist", remedy))
    for path in existing:
        if context := _set_in(path):
            return context
    remedy = "Give --context. `kubectl config get-contexts` lists the names."
    raise errors.Refusal(errors.Fault(f"kubeconfig {files}", "has no current-context", remedy))


def _set_in(path: str) -> str | None:
    try:
        document = yaml.safe_load(Path(path).read_bytes()) or {}
    except OSError as error:
        raise errors.Refusal(errors.Fault(f"kubeconfig {path}", f"cannot be read: {error.strerror}")) from None
    except (yaml.YAMLError, ValueError, RecursionError):
        # The parser's message quotes the file, which holds tokens.
        raise errors.Refusal(errors.Fault(f"kubeconfig {path}", "is not valid YAML")) from None
    if not (isinstance(document, dict) and isinstance(context := document.get("current-context") or "", str)):
        raise errors.Refusal(errors.Fault(f"kubeconfig {path}", "is not shaped like a kubeconfig"))
    return context
