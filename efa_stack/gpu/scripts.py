"""The shell that NVIDIA's images leave to whoever deploys them. Paths are arguments, so that tests can run it."""

VALIDATIONS = "/run/nvidia/validations"

# Arguments: the validations directory, and the module's directory in sysfs. The daemons include Fabric Manager.
DRIVER_PROBE = """\
set -e
[ -e "$2/refcnt" ]
[ ! -e "$1/.driver-daemons-status" ] || grep -qx Ready "$1/.driver-daemons-status"
nvidia-smi
mkdir -p "$1"
printf '%s: false\\n' GDRCOPY_ENABLED GDS_ENABLED GPU_DIRECT_RDMA_ENABLED > "$1/.driver-ctr-ready.new"
mv "$1/.driver-ctr-ready.new" "$1/.driver-ctr-ready"
"""

DRIVER_STOP = 'rm -f "$1/.driver-ctr-ready" "$1/.driver-daemons-status"\n'

AWAIT_FILE = 'until [ -f "$1" ]; do echo "waiting for $1"; sleep 5; done\n'

# Arguments: the validator's file of variables, seconds to pause, and the program.
START_WITH_DRIVER = AWAIT_FILE + 'set -a\n. "$1"\nsleep "$2"\nexec "$3"\n'

# Arguments: the file that says that the driver container has copied its script, and that script.
BUILD_DRIVER = AWAIT_FILE + 'exec "$2" dtk-build-driver\n'


def command(script: str, *arguments: str, shell: str = "sh") -> list[str]:
    return [shell, "-c", script, shell, *arguments]
