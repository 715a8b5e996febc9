// CUDA kernels, written as the textbooks have them.
#include <device/builtins.h>

#define KERNEL extern "C" __global__ void
#define REGISTER(name) static_cast<unsigned>(__nvvm_read_ptx_sreg_##name##_x())

KERNEL add(const double* a, const double* b, double* sums, unsigned count) {
    const unsigned at = (REGISTER(ctaid) * REGISTER(ntid)) + REGISTER(tid);
    if (at < count) sums[at] = a[at] + b[at];
}

extern __attribute__((shared)) float partial[];

// Each block sums `each` terms for each of its threads, of which it has a power of two.
KERNEL sum(const float* terms, float* sums, unsigned count, unsigned each) {
    const unsigned thread = REGISTER(tid);
    const unsigned threads = REGISTER(ntid);
    float own = 0;
    for (unsigned step = 0; step < each; step++) {
        const unsigned at = (((REGISTER(ctaid) * each) + step) * threads) + thread;
        if (at < count) own += terms[at];
    }
    partial[thread] = own;
    for (unsigned half = threads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (thread < half) partial[thread] += partial[thread + half];
    }
    if (thread == 0) sums[REGISTER(ctaid)] = partial[0];
}
