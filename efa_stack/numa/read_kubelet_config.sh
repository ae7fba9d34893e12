# Writes the kubelet's topology policy and scope to a file that the exporter can read.
# Arguments: that file, then each place where the kubelet's config may be, followed by its directory of drop-ins.
#
# The exporter reads one file and fills in no default (v0.19.3, pkg/kubeconf). The kubelet merges each `*.conf` at any
# depth over its config, in lexical order (kubernetes, `mergeKubeletConfigurations` in cmd/kubelet/app/server.go).
set -eu
export LC_ALL=C
result=$1
shift

tried=
while [ $# -gt 0 ] && [ ! -f "$1" ]; do
    tried="$tried ${1#*/host}"
    shift 2
done
if [ $# -eq 0 ]; then
    echo "the node has no kubelet config at$tried: set the group's kubelet.configFile or kubelet.topologyManagerPolicy" >&2
    exit 1
fi

# Arguments: a key, its value so far and its default. An empty value or a null brings the default back.
setting() {
    stated=$(printf '%s \n' "$text" | sed -n -E "s/.*$1[\"']? *: *[\"']?(([a-z-]+)[\"' ,}])?.*/=\2/p")
    case $stated in
        '') echo "$2" ;;
        = | =null) echo "$3" ;;
        *) echo "${stated#=}" ;;
    esac
}

# The file is JSON or YAML, where a value can be on the line after its key.
read_file() {
    if [ ! -r "$1" ]; then
        echo "cannot read ${1#*/host}, which may link elsewhere: set the group's kubelet.topologyManagerPolicy" >&2
        exit 1
    fi
    text=$(sed -E 's/(^|[[:space:]])#.*//' "$1" | tr '\t\r\n' '   ')
    policy=$(setting topologyManagerPolicy "$policy" none)
    scope=$(setting topologyManagerScope "$scope" container)
}

read_drop_ins() {
    for entry in "$1"/.[!.]* "$1"/*; do
        if [ -d "$entry" ]; then
            [ -L "$entry" ] || read_drop_ins "$entry"
        elif [ "${entry%.conf}" != "$entry" ]; then
            read_file "$entry"
        fi
    done
}

policy=none
scope=container
read_file "$1"
read_drop_ins "$2"
printf 'topologyManagerPolicy: %s\ntopologyManagerScope: %s\n' "$policy" "$scope" > "$result"
