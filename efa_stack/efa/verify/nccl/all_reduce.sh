# One pod of the all-reduce. The launcher runs mpirun, and the worker runs the daemon that mpirun asks it for.
# Kubernetes expands a pod's command, so this text must not hold two dollar signs in a row.
role=$1 report=$2 peer_file=$3 gpus=$4 peer_seconds=$5 reach_seconds=$6 run_seconds=$7
# Where AWS's image has them (awslabs/awsome-distributed-ai, micro-benchmarks/nccl-tests/nccl-tests.Dockerfile).
PATH=$PATH:/opt/amazon/openmpi/bin:/opt/nccl-tests/build

# mpirun and its daemon listen on every address, and start programs for any caller that knows their version (Open MPI
# 4.1: orte/mca/oob/tcp/oob_tcp_listener.c, oob_tcp_connection.c; orte/orted/orted_comm.c). Keys for ssh would not
# close that door, and a NetworkPolicy is not enforced everywhere. So every process here gets this accept().
write_guard() {
  cat >guard.c <<'END'
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct in_addr peer;

__attribute__((constructor)) static void start(void) {
  if (getenv("EFA_STACK_PROBE")) _exit(42);
  if (getenv("EFA_STACK_PEER")) inet_pton(AF_INET, getenv("EFA_STACK_PEER"), &peer);
}

static int is_trusted(int connection, const struct sockaddr_storage *caller) {
  if (caller->ss_family != AF_INET) return caller->ss_family == AF_UNIX;
  struct sockaddr_in own;
  socklen_t size = sizeof own;
  if (getsockname(connection, (struct sockaddr *)&own, &size)) return 0;
  in_addr_t address = ((const struct sockaddr_in *)caller)->sin_addr.s_addr;
  return address == peer.s_addr || address == own.sin_addr.s_addr;
}

static int accept_trusted(int listener, void *address, socklen_t *room, int flags) {
  for (;;) {
    struct sockaddr_storage caller;
    socklen_t size = sizeof caller;
    int connection = syscall(SYS_accept4, listener, &caller, &size, flags);
    if (connection < 0) return connection;
    if (is_trusted(connection, &caller)) {
      if (address) {
        memcpy(address, &caller, size < *room ? size : *room);
        *room = size;
      }
      return connection;
    }
    close(connection);
  }
}

int accept(int listener, __SOCKADDR_ARG address, socklen_t *room) {
  return accept_trusted(listener, address.__sockaddr__, room, 0);
}

int accept4(int listener, __SOCKADDR_ARG address, socklen_t *room, int flags) {
  return accept_trusted(listener, address.__sockaddr__, room, flags);
}
END
}

# In the place of ssh, which refuses a user that /etc/passwd lacks. Without arguments it runs one command for one
# caller. With `ADDRESS WORD...` it is that caller, as Open MPI runs its agent (orte/mca/plm/rsh/plm_rsh_module.c).
write_relay() {
  cat >relay.c <<'END'
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int serve(struct sockaddr_in *address) {
  int on = 1, connection, listener = socket(AF_INET, SOCK_STREAM, 0);
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(listener, (struct sockaddr *)address, sizeof *address) || listen(listener, 16) ||
      (connection = accept(listener, NULL, NULL)) < 0) {
    perror("relay");
    return 1;
  }
  close(listener);
  dup2(connection, STDIN_FILENO);
  char failed = system("sh") != 0;
  return write(connection, &failed, 1) != 1 || failed;
}

static int call(struct sockaddr_in *address, char **words) {
  int connection;
  while (connect(connection = socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)address, sizeof *address)) {
    close(connection);
    usleep(200000);
  }
  while (*words) dprintf(connection, "%s ", *words++);
  shutdown(connection, SHUT_WR);
  char failed;
  return read(connection, &failed, 1) != 1 || failed;
}

int main(int count, char **words) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(47593)};
  if (count == 1) return serve(&address);
  return inet_pton(AF_INET, words[1], &address.sin_addr) != 1 || call(&address, words + 2);
}
END
}

give_up() {
  echo "efa-stack: $1"
  exit 1
}

prepare() {
  for program in cc timeout mpirun orted all_reduce_perf; do
    command -v "$program" >/dev/null || give_up "the image has no $program"
  done
  write_guard
  write_relay
  cc -shared -fPIC -o guard.so guard.c && cc -o relay relay.c || give_up "the image cannot compile C"
  export LD_PRELOAD="$PWD/guard.so${LD_PRELOAD:+:$LD_PRELOAD}"
  # The loader only warns of a library that it cannot preload, and a static program preloads none.
  for program in ./relay mpirun orted; do
    EFA_STACK_PROBE=1 "$program" --version
    [ $? = 42 ] || give_up "the image cannot preload a library into $program"
  done
}

meet() {
  # The address comes from the API server, so no caller can claim to be the peer.
  timeout "$peer_seconds" sh -c 'until [ -s "$0" ]; do sleep 0.2; done' "$peer_file" ||
    give_up "the peer's address did not arrive in $peer_seconds s"
  read -r EFA_STACK_PEER <"$peer_file"
  export EFA_STACK_PEER
  if [ "$role" = launcher ]; then set -- "$EFA_STACK_PEER" true; fi
  timeout "$reach_seconds" ./relay "$@" || give_up "no connection with the peer in $reach_seconds s"
}

all_reduce() {
  # An arbitrary user has no home and no shell. The daemon looks for the agent too, under the name that mpirun got.
  export HOME="$PWD" SHELL=/bin/sh PATH="$PWD:$PATH"
  # On standard output NCCL's lines would land in the middle of the table's rows, and mpirun would splice those of
  # different ranks, so each process gets a file (NVIDIA/nccl 2.30, src/debug.cc).
  export NCCL_DEBUG_FILE="$PWD/nccl.%p"
  began=$(date +%s)
  if [ "$role" = launcher ]; then
    # MPI carries only NCCL's id and the results, so it stays on TCP, and a fault of EFA shows as NCCL's.
    # `regx naive` passes host names as they are. The default packs their digits, and a pod's are random.
    timeout -k 5 "$run_seconds" mpirun --host "localhost:$gpus,$EFA_STACK_PEER:$gpus" -np $((2 * gpus)) \
      --bind-to none --leave-session-attached --mca plm_rsh_agent relay --mca regx naive \
      --mca pml ob1 --mca btl tcp,self \
      all_reduce_perf -b 1M -e 1G -f 4 -g 1 -c 1 -n 20
  else
    timeout -k 5 $((run_seconds + 10)) ./relay
  fi && return
  code=$?
  [ $(($(date +%s) - began)) -lt "$run_seconds" ] || give_up "the all-reduce did not end in $run_seconds s"
  return $code
}

directory=$(mktemp -d) && cd "$directory" || give_up "the image has no temporary directory to write to"
(prepare && meet && all_reduce) </dev/null >output 2>&1
code=$?
# The kubelet keeps 4096 bytes.
tail -c 4000 output >"$report"
echo "efa-stack: locked memory limit: $(ulimit -l)"
cat output
echo
cat nccl.* 2>/dev/null
echo "efa-stack: end of the log"
exit $code
