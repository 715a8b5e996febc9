/* Keeps as much thread-local data in the static block as a memory allocator does. */

__attribute__((tls_model("initial-exec"))) __thread char arena[8192];

char* thread_arena(void) { return arena; }
