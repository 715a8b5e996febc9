/* With STAND_IN, a libcuda or libcudart that answers 1. Without, prints what both answer. */

#ifdef STAND_IN

int STAND_IN(int* version) {
    *version = 1;
    return 0;
}

#else

#include <stdio.h>

int cuDriverGetVersion(int* version);
int cudaRuntimeGetVersion(int* version);

int main(void) {
    int driver = 0;
    int runtime = 0;
    const int failures = cuDriverGetVersion(&driver) | cudaRuntimeGetVersion(&runtime);
    printf("%d %d\n", driver, runtime);
    return failures;
}

#endif
