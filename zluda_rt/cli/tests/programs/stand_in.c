/* Stands in for liboptix or liboptixu; MAKER says whose. */

static int calls;

const char* maker(void) { return MAKER; }

/* Tells one copy of the library from two. */
int count_call(void) { return ++calls; }
