// enter FOLDER PROGRAM ARGUMENT...
// Makes the folder that it starts in the root of the file system, and runs the program in FOLDER. It needs no library,
// since a remote worker may have none.
enum { WRITE = 1, OPEN = 2, EXECVE = 59, EXIT = 60, GETCWD = 79, CHDIR = 80, GETEUID = 107, GETEGID = 108 };
enum { CHROOT = 161, MOUNT = 165, UNSHARE = 272 };
enum { NEW_MOUNTS = 0x20000, NEW_USERS = 0x10000000, BIND_ALL = 0x5000 };

static long call(long number, const void *a, const void *b, long c, long d) {
  register long fourth __asm__("r10") = d, fifth __asm__("r8") = 0;
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth) : "rcx", "r11", "memory");
  return number;
}

static long put(long file, const char *text) {
  long length = 0;
  while (text[length]) ++length;
  return call(WRITE, (void *)file, text, length, 0);
}

static void need(long result, const char *complaint) {
  if (result >= 0) return;
  put(2, complaint);
  call(EXIT, (void *)125, 0, 0, 0);
}

static long write_to(const char *path, const char *text) { return put(call(OPEN, path, (void *)1, 0, 0), text); }

// Inside, the user keeps the same number.
static long map(const char *path, unsigned long id) {
  char line[] = "0000000000 0000000000 1";
  for (int at = 9; id; --at, id /= 10) line[at] = line[at + 11] = (char)('0' + id % 10);
  return write_to(path, line);
}

__attribute__((used)) static void begin(char **stack) {
  char **arguments = stack + 1, **variables = arguments + (long)stack[0] + 1;
  char here[2];
  if (call(GETCWD, here, (void *)sizeof here, 0, 0) < 0) {  // it is longer than "/"
    const char *refusal = "the worker allows no user namespace, and does not run actions with their inputs as the root\n";
    long user = call(GETEUID, 0, 0, 0, 0), group = call(GETEGID, 0, 0, 0, 0);
    need(call(UNSHARE, (void *)(NEW_USERS | NEW_MOUNTS), 0, 0, 0), refusal);
    write_to("/proc/self/setgroups", "deny");
    need(map("/proc/self/uid_map", user) | map("/proc/self/gid_map", group), refusal);
    need(call(MOUNT, "/proc", "proc", 0, BIND_ALL) | call(MOUNT, "/dev", "dev", 0, BIND_ALL), refusal);
    need(call(CHROOT, ".", 0, 0, 0), refusal);
  }
  need(call(CHDIR, arguments[1], 0, 0, 0), "the project's folder is hidden on the worker\n");
  need(call(EXECVE, arguments[2], arguments + 2, (long)variables, 0), "Python does not start on the worker\n");
}

__asm__(".globl _start\n_start: mov %rsp, %rdi\n and $-16, %rsp\n call begin");
