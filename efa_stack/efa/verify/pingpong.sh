# One side of the traffic test. Arguments: the report file, the time limit, and for the client the server's address.
# To test each device it also needs DEVICES, EXCHANGES, DEVICE_SECONDS and COUNTERS in its environment.
# Kubernetes expands a pod's command, so this text must not hold two dollar signs in a row.
report=$1 seconds=$2 server=$3
PATH=$PATH:/opt/amazon/efa/bin
case $POD_IP in *:*) family=-6 ;; *) family= ;; esac

# Arguments: the time limit, then fi_pingpong's own. It sets words, connected and code.
run() {
  limit=$1 tries=1
  shift
  while :; do
    lines=$(timeout "$limit" fi_pingpong "$@" -v $family $server 2>&1)
    code=$?
    # A server's pod is Running a moment before it listens, and may still be busy with the last device.
    case $lines in *"failed to connect: Connection refused"*) ;; *) break ;; esac
    [ $tries -lt $((5 * (15 + ${DEVICE_SECONDS:-0}))) ] || break
    tries=$((tries + 1))
    sleep 0.2
  done
  # Of the debug lines, one matters: it tells a hang on EFA from a hang on the TCP connection before it.
  case $lines in *"CLIENT: connected"* | *"SERVER: connected"*) connected=yes ;; *) connected= ;; esac
  words=$(printf '%s\n' "$lines" | grep -v -e '^\[debug\]' -e '^fi_info:$' -e '^ ' -e '^$')
}

# Without tagged messages, libfabric 2.1 and later picks the fabric efa-direct, which cannot send this size
# (prov/efa/src/efa_prov.c).
exchange() {
  limit=$1
  shift
  run "$limit" -p efa -e rdm -m tagged -S 1048576 -I 1000 "$@"
}

tell() {
  printf '%s\n' "$words"
  [ -z "$connected" ] || echo "control connection made"
}

# fi_info lists a domain once for each fabric. Its name is the device's, with -rdm (prov/efa/src/efa_domain.h).
# Sorted, a device has the same place in every pod.
find_devices() {
  devices= found=0
  for word in $(printf '%s\n' "$offered" | grep '^ *domain: ' | sort -u); do
    [ "$word" = domain: ] || devices="$devices ${word%-rdm}" found=$((found + 1))
  done
  [ $found -lt "$DEVICES" ] || return 0
  absent=
  for path in /sys/bus/pci/drivers/efa/*/infiniband/*; do
    case "$devices " in *" ${path##*/} "*) ;; *) [ ! -e "$path" ] || absent="$absent ${path##*/}" ;; esac
  done
  echo "libfabric finds $found of $DEVICES devices${absent:+, and not$absent}"
  return 61
}

read_counters() {
  for counter in $COUNTERS; do
    read -r value <"/sys/class/infiniband/$device/ports/1/hw_counters/$counter" || value=x
    printf '%s ' "$value"
  done 2>/dev/null
}

# Arguments: the counters now. Six digits for each keep the lines of 32 devices within the report.
rises() {
  for old in $before; do
    case $old$1 in *x*) rise=x ;; *) rise=$(($1 < old ? 0 : $1 - old > 999999 ? 999999 : $1 - old)) ;; esac
    printf ' %s' $rise
    shift
  done
}

each_device() {
  find_devices || return
  step=0 table= failure=
  while [ $step -lt "$EXCHANGES" ]; do
    set -- $devices
    shift $((step % DEVICES))
    device=$1 step=$((step + 1))
    # The two sides wait for each other here, so that one that hung on the last device costs the next no time.
    # fi_pingpong connects before it looks for its provider (util/pingpong.c, pp_init_fabric).
    run "$seconds" -p none -e rdm
    [ -z "$connected" ] || { before=$(read_counters); exchange "$DEVICE_SECONDS" -d "$device-rdm"; }
    [ -n "$connected" ] || { tell; return $code; }
    set -- $(printf '%s\n' "$words" | grep -E '^[^ ]+ +[^ ]+ +=[^ ]+ +[^ ]+ +[0-9.]+s ')
    # There is room for the words of one failure.
    [ "$code${6:+measured}" = 0measured ] || failure=${failure:-$(tell)}
    table="$table
device $device $code ${6:-x} ${7:-x}$(rises $(read_counters))"
  done
  printf '%s%s\n' "$failure" "$table"
}

test_traffic() {
  for program in fi_info fi_pingpong timeout ${EXCHANGES:+sort}; do
    command -v "$program" >/dev/null || { echo "the image has no $program"; return 127; }
  done
  # The server would look for its device only once a client has connected.
  offered=$(fi_info -p efa -t FI_EP_RDM) || return
  [ -z "$EXCHANGES" ] || { each_device; return; }
  exchange "$seconds"
  tell
  return $code
}

output=$(test_traffic 2>&1)
code=$?
# The kubelet keeps 4096 bytes.
printf '%s\nlocked memory limit: %s\n' "$output" "$(ulimit -l)" | tail -c 4000 >"$report"
exit $code
