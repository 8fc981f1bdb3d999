// A process that is short of descriptors, processes or memory falls back, and
// the warning names what is short.
//
// RUN: %cc -O2 %s %link -o program
//
// However few descriptors are left, the compile works or the cause is named.
// RUN: for left in {0..16}; do rm -rf .proteus; ./program files $left 2> log || exit; \
// RUN:   not grep -v 'out of file descriptors, so raise `ulimit -n`' log || exit; cat log >> all; done
// RUN: grep -q 'cannot compile twice: cannot run .*Too many open files' all && count 0 < log
//
// RUN: rm -r .proteus && ./program processes 2>&1 | FileCheck %s --check-prefix=PROCESSES
// PROCESSES: cannot compile twice: cannot run {{.*}}; no more processes may be started, so raise `ulimit -u`
//
// RUN: (ulimit -v 100000; ./program memory) 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: cannot compile twice: cannot run {{.*}} in 97.7 MiB of memory ({{.*}}); raise `ulimit -v`
//
// RUN: ./program heap 2>&1 | FileCheck %s --check-prefix=HEAP
// HEAP: proteus: warning: {{.*}}the process is out of memory

#include "Expect.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((annotate("jit", 1))) int twice(int K) { return 2 * K; }

static void leaveDescriptors(int Left) {
  closefrom(3);
  const struct rlimit Limit = {3 + Left, 1024};
  EXPECT(setrlimit(RLIMIT_NOFILE, &Limit) == 0);
}

/// Fails each clone as `ulimit -u` does, which root would be exempt from.
static void forbidProcesses(void) {
  struct sock_filter Rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clone, 1, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clone3, 0, 1),
                                BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EAGAIN),
                                BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  const struct sock_fprog Filter = {sizeof Rules / sizeof *Rules, Rules};
  EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &Filter) == 0);
}

static void exhaustHeap(void) {
  static void *volatile Last;
  const struct rlimit Limit = {64 << 20, 64 << 20};
  EXPECT(setrlimit(RLIMIT_AS, &Limit) == 0);
  do
    Last = malloc(4096);
  while (Last);
}

int main(int Count, char **Words) {
  if (Count == 3)
    leaveDescriptors((int)strtol(Words[2], NULL, 10));
  else if (strcmp(Words[1], "processes") == 0)
    forbidProcesses();
  else if (strcmp(Words[1], "heap") == 0)
    exhaustHeap();
  EXPECT(twice(21) == 42);
  return 0;
}
