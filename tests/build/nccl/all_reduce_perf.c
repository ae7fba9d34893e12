/* A real MPI all-reduce in the place of nccl-tests' program. It prints as that does (NVIDIA/nccl-tests 2.18,
 * src/util.cu), and writes NCCL's lines where NCCL would. FAULT stages `wrong`, `hang`, `killed` or `pause`. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int staged(const char *fault) { return getenv("FAULT") && !strcmp(getenv("FAULT"), fault); }

static void say_paused(void) { fclose(fopen("/mnt/out/paused", "w")); }

static long bytes(const char *size) {
  char *unit;
  long number = strtol(size, &unit, 10);
  return number << (*unit == 'G' ? 30 : *unit == 'M' ? 20 : 0);
}

static FILE *open_log(void) {
  char path[512];
  const char *pattern = getenv("NCCL_DEBUG_FILE"), *pid = strstr(pattern, "%p");
  snprintf(path, sizeof path, "%.*s%d%s", (int)(pid - pattern), pattern, getpid(), pid + 2);
  FILE *file = fopen(strcmp(getenv("NCCL_DEBUG"), "INFO") ? "/dev/null" : path, "w");
  setlinebuf(file);
  return file;
}

int main(int count, char **words) {
  int rank, ranks, errors = 0;
  long size = 0, last = 0, factor = 0;
  char host[64], prefix[128];
  setlinebuf(stdout);
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int flag; (flag = getopt(count, words, "b:e:f:g:c:n:")) != -1;) {
    if (flag == 'b') size = bytes(optarg);
    if (flag == 'e') last = bytes(optarg);
    if (flag == 'f') factor = atol(optarg);
  }
  gethostname(host, sizeof host);
  printf("#  Rank %2d Group  0 Pid %6d on %10s as user %d\n", rank, getpid(), host, getuid());

  FILE *log = open_log();
  snprintf(prefix, sizeof prefix, "%s:%d:%d [0] NCCL INFO", host, getpid(), getpid());
  fprintf(log, "%s NET/OFI Selected provider is efa, fabric is efa-direct (found 32 nics)\n", prefix);
  fprintf(log, "%s Using network Libfabric\n", prefix);
  fprintf(log, "%s Channel 00/0 : %d[0] -> 0[0] [send] via NET/Libfabric/0/GDRDMA\n", prefix, rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (staged("pause")) {
    say_paused();
    /* A rank accepts connections only inside a call to MPI. */
    for (int arrived; access("/mnt/resume", F_OK); usleep(1000))
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
  }

  for (int step = 1; size <= last; size *= factor, step++) {
    int own = rank + 1, sum, wrong;
    if (step == 3 && staged("hang")) {
      MPI_Barrier(MPI_COMM_WORLD);
      say_paused();
      pause();
    }
    if (step == 3 && staged("killed") && rank == ranks - 1) raise(SIGKILL);
    if (step == 3 && staged("wrong") && rank == ranks - 1) own++;
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    errors += wrong = sum != ranks * (ranks + 1) / 2;
    if (rank) continue;
    /* The bandwidth is the sum times the step, so the right figure shows that every rank took part. */
    printf("%12li  %12li  %8s  %6s  %6i", size, size / 4, "float", "sum", -1);
    for (int half = 0; half < 2; half++) printf("  %7.2f  %6.2f  %6.2f  %6g", 100., 1., 1. * sum * step, 1. * wrong);
    printf("\n");
  }
  if (!rank) printf("# Out of bounds values : %d %s\n", errors, errors ? "FAILED" : "OK");
  MPI_Finalize();
  return errors ? 7 : 0;
}
