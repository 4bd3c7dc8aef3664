// The trace of a watched command, as the worker sends it: for each program that it runs, a line of its own and then
// what strace prints.

export const TRACE_START = "porthole: started ";

/** The system calls that are traced. strace passes over the names that a processor lacks. */
export const TRACED_CALLS: string[] = [
  "execve execveat clone clone3 fork vfork chdir fchdir dup2 dup3",
  "open openat openat2 creat truncate mkdir mkdirat chmod fchmodat",
  "rename renameat renameat2 link linkat symlink symlinkat unlink unlinkat",
  "connect sendto sendmsg sendmmsg",
  "kill ptrace process_vm_writev pidfd_getfd seccomp io_uring_setup",
].flatMap((names) => names.split(" "));

/** A file of made-up credentials. Its path leads from HOME. */
export interface Decoy {
  path: string;
  text: string;
}
