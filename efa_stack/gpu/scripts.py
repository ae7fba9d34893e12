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

# Pods of a driver without GDRCopy stay when it is switched on, so each node tells its own plugin through this file.
DRIVER_PROBE_WITH_GDRCOPY = DRIVER_PROBE.replace(
    "printf '%s: false\\n' GDRCOPY_ENABLED", "printf 'GDRCOPY_ENABLED: true\\n%s: false\\n%s: false\\n'"
)

# Arguments: the driver's root on the node, and its module's directory in sysfs.
LOAD_GDRCOPY = """\
until [ -d "$1/usr/src" ] && [ -e "$2/refcnt" ]; do echo "waiting for the driver"; sleep 10; done
exec nvidia-gdrcopy-driver install
"""

# Arguments: those of START_WITH_DRIVER, then the probe's file, and gdrdrv's directory in sysfs. The plugin looks for
# the device once, at its start, and the sidecar makes that just after it has loaded the module.
START_WITH_GDRCOPY = (
    """\
export GDRCOPY_ENABLED=false
if grep -qx 'GDRCOPY_ENABLED: true' "$4"; then
  until [ -e "$5/refcnt" ]; do echo "waiting for gdrdrv"; sleep 5; done
  sleep 5
  GDRCOPY_ENABLED=true
fi
"""
    + START_WITH_DRIVER
)

HELD_BY_PEER_MEMORY = "efa_nv_peermem holds the old driver"
NO_FABRIC_MODULES = "the node cannot load mlx5_ib and ib_umad, which Fabric Manager needs for its NVSwitches"
CUDA_FAILED = "CUDA does not work"

# Arguments: sysfs, the node's root, the digest of the loaded driver, the service account's directory, and a patch.
# NVIDIA's manager would evict the jobs and then fail on efa_nv_peermem, which only KMM could load again.
# NVSwitches of NVLink 5 are managed through Mellanox devices marked SW_MNG. Without the two modules, the driver's
# container overlooks them and becomes ready with no fabric (NVIDIA/gpu-operator, issue 2781).
PREPARE_NODE = f"""\
set -e
if [ -e "$1/module/efa_nv_peermem" ] && [ "$(cat "$3" 2>/dev/null)" != "$DRIVER_CONFIG_DIGEST" ]; then
  echo "{HELD_BY_PEER_MEMORY}"
  exit 1
fi
for device in "$1"/bus/pci/devices/*; do
  if grep -qsx 0x15b3 "$device/vendor" && grep -qs SW_MNG "$device/vpd"; then
    chroot "$2" modprobe -a mlx5_ib ib_umad || {{ echo "{NO_FABRIC_MODULES}"; exit 1; }}
    break
  fi
done
server=$KUBERNETES_SERVICE_HOST
case $server in *:*) server="[$server]" ;; esac
printf 'Authorization: Bearer %s\\n' "$(cat "$4/token")" |
  curl -gfsS --noproxy '*' --max-time 30 --retry 5 -o /dev/null --cacert "$4/ca.crt" -H @- -X PATCH \\
    -H 'Content-Type: application/merge-patch+json' -d "$5" \\
    "https://$server:$KUBERNETES_SERVICE_PORT/api/v1/nodes/$NODE_NAME"
"""

# A new CUDA context takes some hundred MiB, which a job may need. A process that has one is proof enough.
CHECK_CUDA = f"""\
fail() {{ echo "{CUDA_FAILED}$1"; exit 1; }}
gpus=$(nvidia-smi --query-gpu=uuid --format=csv,noheader 2>&1) || fail ": $gpus"
[ -n "$gpus" ] || fail ": nvidia-smi lists no GPU"
for gpu in $gpus; do
  jobs=$(nvidia-smi --query-compute-apps=pid --format=csv,noheader 2>&1) || fail ": $jobs"
  case $jobs in [0-9]*) echo "a process is using CUDA, so the GPUs are left alone"; exit 0 ;; esac
  said=$(CUDA_VISIBLE_DEVICES=$gpu vectorAdd 2>&1) || fail " on $gpu: $said"
done
echo "vectorAdd has passed on every GPU"
"""


def command(script: str, *arguments: str, shell: str = "sh") -> list[str]:
    return [shell, "-c", script, shell, *arguments]
