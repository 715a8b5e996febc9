/* Greets the driver twice, as an old static runtime ("table"), a new one ("address") or NVRTC. */

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static int greet(const char* role) {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*get_table)(void**, const char*) = dlsym(driver, "cuGetExportTable");
    int (*get_address)(const char*, void**, int, long) = dlsym(driver, "cuGetProcAddress");
    void* result = NULL;
    if (strcmp(role, "address") == 0) {
        return get_address("cuGetProcAddress", &result, 3000, 0);
    }
    const char* runtime_id = "\x6b\xd5\xfb\x6c\x5b\xf4\xe7\x4a\x89\x87\xd9\x39\x12\xfd\x9d\xf9";
    return get_table(&result, strcmp(role, "table") == 0 ? runtime_id : "any other table");
}

int main(int argc, char** argv) {
    printf("%d %d\n", greet(argv[argc - 1]), greet(argv[argc - 1]));
    return 0;
}
