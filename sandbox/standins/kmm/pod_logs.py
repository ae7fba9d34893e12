"""What KMM's worker and a failed kaniko build write to their logs."""

import json
import re
import time

_IN_TREE_FAILURE = "could not remove in-tree modules {}: "
_EXIT = "error while waiting on the command: exit status 1"


def of_worker(arguments: list[str], error: str | None, *, removing: str = "") -> str:
    """modprobe's own words are not the last line (cmd/worker and internal/worker/modprobe.go, 2.7).

    `removing` names the in-tree modules, if it is their removal that failed.
    """
    lines = [
        _klog("I", "funcs_kmod.go:12", "Starting worker"),
        _klog("I", "funcs_kmod.go:24", "Reading config", path="/etc/kmm-worker/config.yaml"),
        _klog("I", "modprobe.go:33", "Running modprobe", command=" ".join(["/usr/sbin/modprobe", *arguments])),
    ]
    if error:
        cause = (_IN_TREE_FAILURE.format(removing) if removing else "") + _EXIT
        lines.append(_klog("I", "cmdlog.go:70", error, logger="kmm-worker.modprobe.stderr"))
        lines.append(_klog("E", "cmdutils.go:11", "Fatal error", err=cause))
    return "".join(lines)


def of_failed_build(error: str) -> str:
    """kaniko colours its own lines even where there is no terminal. The registry's errors are in buildah's words."""
    start = "\x1b[36mINFO\x1b[0m[0000] Built cross stage deps: map[]\n"
    if not (step := re.search(r'STEP "RUN (\S+)"', error)):
        return f"{start}{error}\n"
    return (
        f"{start}\x1b[36mINFO\x1b[0m[0012] RUN {step[1]}\n"
        f"{step[1]}: *** [Makefile:91: all] Error 2\n"
        "error building image: error building stage: failed to execute command: waiting for process to exit: "
        "exit status 2\n"
    )


def _klog(level: str, source: str, message: str, logger: str = "kmm-worker", **values: str) -> str:
    pairs = " ".join(f"{key}={json.dumps(value)}" for key, value in {"logger": logger, **values}.items())
    now = time.strftime("%m%d %H:%M:%S", time.gmtime())
    return f"{level}{now}.000000       1 {source}] {json.dumps(message)} {pairs}\n"
