# One side of the traffic test. Arguments: the report file, the time limit, and for the client the server's address.
# Kubernetes expands a pod's command, so this text must not hold two dollar signs in a row.
report=$1 seconds=$2
shift 2
PATH=$PATH:/opt/amazon/efa/bin
case $POD_IP in *:*) family=-6 ;; *) family= ;; esac

exchange() {
  for program in fi_info fi_pingpong timeout; do
    command -v "$program" >/dev/null || { echo "the image has no $program"; return 127; }
  done
  # The server would look for its device only once a client has connected.
  fi_info -p efa -t FI_EP_RDM >/dev/null || return
  # Without tagged messages, libfabric 2.1 and later picks the fabric efa-direct, which cannot send this size
  # (prov/efa/src/efa_prov.c).
  tries=1
  while :; do
    lines=$(timeout "$seconds" fi_pingpong -p efa -e rdm -m tagged -S 1048576 -I 1000 -v $family "$@" 2>&1)
    code=$?
    # A server's pod is Running a moment before it listens.
    case $lines in *"failed to connect: Connection refused"*) [ $tries -lt 15 ] || break ;; *) break ;; esac
    tries=$((tries + 1))
    sleep 1
  done
  # Of the debug lines, one matters: it tells a hang on EFA from a hang on the TCP connection before it.
  case $lines in *"CLIENT: connected"* | *"SERVER: connected"*) connected=yes ;; *) connected= ;; esac
  printf '%s\n' "$lines" | grep -v -e '^\[debug\]' -e '^fi_info:$' -e '^ ' -e '^$'
  [ -z "$connected" ] || echo "control connection made"
  return $code
}

output=$(exchange "$@" 2>&1)
code=$?
# The kubelet keeps 4096 bytes.
printf '%s\nlocked memory limit: %s\n' "$output" "$(ulimit -l)" | tail -c 4000 >"$report"
exit $code
