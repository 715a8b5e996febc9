/* Prints who made the library that it is linked against, and then each one that it is told to
 * open, with the number of calls that this copy of the library has seen. */

#include <dlfcn.h>
#include <stdio.h>

const char* maker(void);
int count_call(void);

int main(int argc, char** argv) {
    printf("%s %d\n", maker(), count_call());
    for (int i = 1; i < argc; ++i) {
        void* library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            puts(dlerror());
            return 1;
        }
        const char* (*its_maker)(void) = (const char* (*)(void))dlsym(library, "maker");
        int (*its_count)(void) = (int (*)(void))dlsym(library, "count_call");
        printf("%s %d\n", its_maker(), its_count());
    }
    return 0;
}
