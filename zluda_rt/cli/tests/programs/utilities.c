/* Calls each function of liboptixu, and prints the results. */

#include <stdio.h>

int rtuNameForType(int type, char* buffer, size_t size);
int rtuGetSizeForRTformat(int format, size_t* size);
int rtuCUDACompileString(const char*, const char**, unsigned, size_t*, size_t*);
int rtuCUDACompileFile(const char*, const char**, unsigned, size_t*, size_t*);
int rtuCUDAGetCompileResult(char*, char*);

static void print_name(int type, size_t room) {
    char name[64] = "-";
    const int code = rtuNameForType(type, name, room);
    printf("%x %s\n", code, name);
}

static void print_size(int format) {
    size_t size = 99;
    const int code = rtuGetSizeForRTformat(format, &size);
    printf("%x %zu\n", code, size);
}

int main(void) {
    print_name(0x206, sizeof "RT_OBJECTTYPE_BUFFER");
    print_name(0x206, sizeof "RT_OBJECTTYPE_BUFFER" - 1);
    print_name(0x20E, 64);
    print_name(0x21A, 64);
    print_name(0x229, 64);
    print_name(0x22A, 64);
    print_size(0x103);
    print_size(0x11D);
    print_size(0);
    printf("%x %x\n", rtuNameForType(0x206, NULL, 64), rtuGetSizeForRTformat(0x103, NULL));
    printf("%x %x %x\n", rtuCUDACompileString("", NULL, 0, NULL, NULL),
           rtuCUDACompileFile("", NULL, 0, NULL, NULL), rtuCUDAGetCompileResult(NULL, NULL));
    return 0;
}
