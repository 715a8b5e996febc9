#include <optix_device.h>

rtDeclareVariable(uint3, index, rtLaunchIndex, );
rtBuffer<char> text;
rtBuffer<int> output;

RT_PROGRAM void print_index() { rtPrintf("at %u %u %u\n", index.x, index.y, index.z); }

RT_PROGRAM void print_every_type() {
    rtPrintf("%d %lld %c %.2f %hu %s %*d %#zx %e 100%%\n", -1, 1LL << 40, 'x', 0.5F,
             static_cast<unsigned short>(7), "word", 4, 9, sizeof(double), 1e100);
}

RT_PROGRAM void print_text() { rtPrintf("[%s]\n", &text[0]); }

// The format is the application's, and the second argument points at `output`.
RT_PROGRAM void print_by_format() { rtPrintf(&text[0], 1, &output[0], 2); }

RT_PROGRAM void print_local_text() {
    const char letters[] = {static_cast<char>('a' + index.x), 'z', 0};
    rtPrintf("%s\n", letters);
}

RT_PROGRAM void print_twice() {
    rtPrintf("first\n");
    rtPrintf("second\n");
}

RT_PROGRAM void throws() { rtThrow(RT_EXCEPTION_USER + 1); }
RT_PROGRAM void print_exception() { rtPrintExceptionDetails(); }
