# Writes the kubelet's topology policy and scope to a file that the exporter can read.
# Arguments: that file, then the places where the kubelet's config may be.
#
# The exporter reads one file and fills in no default (v0.19.3, pkg/kubeconf). On Amazon Linux 2023 the user's
# settings are in a drop-in under config.json.d (amazon-eks-ami, nodeadm/internal/kubelet/config.go).
set -eu
export LC_ALL=C
result=$1
shift

config=
for candidate in "$@"; do
    if [ -f "$candidate" ]; then
        config=$candidate
        break
    fi
done
if [ -z "$config" ]; then
    echo "the node has no kubelet config at $*: set the group's kubelet.configFile or kubelet.topologyManagerPolicy" >&2
    exit 1
fi

# Arguments: a key and its default. The files are JSON or YAML, and the last that has the key wins.
setting() {
    value=$2
    for file in "$config" "$config".d/*.conf; do
        [ -f "$file" ] || continue
        stated=$(sed -n -e '/^ *#/d' -e "s/.*$1[\"']* *: *[\"']*\([a-z-][a-z-]*\).*/\1/p" "$file")
        value=${stated:-$value}
    done
    echo "$1: $value"
}

{
    setting topologyManagerPolicy none
    setting topologyManagerScope container
} > "$result"
