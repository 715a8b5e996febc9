// CUDA kernels, one for each feature.
#include <device/builtins.h>

#define KERNEL extern "C" __global__ void
#define SHARED __attribute__((shared))
#define REGISTER(name) static_cast<unsigned>(__nvvm_read_ptx_sreg_##name())

constexpr unsigned ALL_LANES = ~0U;

RT_INLINE unsigned block_size() { return REGISTER(ntid_x) * REGISTER(ntid_y) * REGISTER(ntid_z); }

RT_INLINE unsigned rank() {
    const unsigned row = REGISTER(tid_y) + (REGISTER(ntid_y) * REGISTER(tid_z));
    return REGISTER(tid_x) + (REGISTER(ntid_x) * row);
}

RT_INLINE unsigned number() {
    const unsigned row = REGISTER(ctaid_y) + (REGISTER(nctaid_y) * REGISTER(ctaid_z));
    return ((REGISTER(ctaid_x) + (REGISTER(nctaid_x) * row)) * block_size()) + rank();
}

KERNEL indices(uint4* out) {
    out[number()] = {REGISTER(tid_x) + (REGISTER(tid_y) << 12) + (REGISTER(tid_z) << 24),
                     REGISTER(ctaid_x) + (REGISTER(ctaid_y) << 12) + (REGISTER(ctaid_z) << 24),
                     REGISTER(laneid), REGISTER(lanemask_lt)};
}

KERNEL low_bits(unsigned* out) { out[REGISTER(tid_x)] = REGISTER(tid_x) & 31; }

struct Odd {
    short a;
    char b[3];
};

KERNEL parameters(double* out, char a, double b, short c, Odd d, float e) {
    const int whole[] = {a, c, d.a, d.b[0], d.b[2]};
    for (const int value : whole)
        *out++ = value;
    out[0] = b;
    out[1] = e;
}

// Reads at a stride, in elements of each width. Only some threads write.
KERNEL strides(unsigned long long* out, const unsigned char* in, int stride, int first) {
    const int at = first + (stride * static_cast<int>(number()));
    if (number() % 5 != 0) {
        out[number()] = in[at] + reinterpret_cast<const unsigned short*>(in)[at] +
                        static_cast<unsigned long long>(reinterpret_cast<const unsigned*>(in)[at]) +
                        reinterpret_cast<const unsigned long long*>(in)[at];
    }
}

KERNEL local_memory(unsigned* out, unsigned step) {
    unsigned table[37];
    for (unsigned i = 0; i < 37; i++)
        table[(i * step) % 37] = number() + i;
    out[number()] = table[number() % 37];
}

extern SHARED unsigned dynamic_words[];

__attribute__((noinline)) __device__ unsigned read_anywhere(const unsigned* words, unsigned at) {
    return words[at];
}

// Passes values round the block, through both kinds of shared memory.
KERNEL rotate(unsigned* out, unsigned rounds) {
    static SHARED unsigned static_words[1024];
    unsigned value = number();
    for (unsigned round = 0; round < rounds; round++) {
        static_words[rank()] = value;
        __syncthreads();
        dynamic_words[rank()] = read_anywhere(static_words, (rank() + 1) % block_size());
        __syncthreads();
        value = dynamic_words[(rank() + 32) % block_size()];
    }
    out[number()] = value;
}

KERNEL block_votes(uint3* out, unsigned limit) {
    // Threads that have ended do not hold the others up.
    if (rank() >= limit) return;
    const unsigned count = __nvvm_bar0_popc(rank() % 3 == 0 ? 1 : 0);
    const unsigned all = __nvvm_bar0_and(rank() < 70 ? 1 : 0);
    const unsigned any = __nvvm_bar0_or(rank() == 70 ? 1 : 0);
    out[rank()] = {count, all, any};
}

// The last warp hands a value to the first by a barrier for the two, and to the second by a flag.
KERNEL hand_over(unsigned* out) {
    static SHARED volatile unsigned box[2];
    box[0] = box[1] = 0;
    __syncthreads();
    if (rank() < 32) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[0] = box[0];
    } else if (rank() < 64) {
        while (box[1] == 0) {
        }
        out[1] = box[1];
    } else {
        box[0] = 11;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
        box[1] = 22;
    }
}

// One thread of each warp draws a ticket under a lock, and tells the others.
KERNEL locked(int* out) {
    static SHARED int lock;
    static SHARED volatile int next;
    lock = next = 0;
    __syncthreads();
    int ticket = -1;
    if (rank() % 32 == 5) {
        while (__nvvm_atom_cas_gen_i(&lock, 0, 1) != 0) {
        }
        ticket = next;
        next = ticket + 1;
        __nvvm_atom_xchg_gen_i(&lock, 0);
    }
    out[rank()] = __nvvm_shfl_sync_idx_i32(ALL_LANES, ticket, 5, 31);
}

KERNEL deadlock() { asm volatile("bar.sync 1, 64;"); }

// The classic sum, whose last steps have no barrier.
KERNEL sum(const unsigned* in, unsigned* out) {
    volatile unsigned* partial = dynamic_words;
    partial[rank()] = in[number()];
    __syncthreads();
    for (unsigned half = block_size() / 2; half > 0; half /= 2) {
        if (rank() < half) partial[rank()] = partial[rank()] + partial[rank() + half];
        if (half > 32) __syncthreads();
    }
    if (rank() == 0) out[REGISTER(ctaid_x)] = partial[0];
}

// In segments of eight lanes.
KERNEL shuffles(int4* out) {
    const int value = static_cast<int>(number());
    constexpr int segments = (32 - 8) << 8;
    out[number()] = {__nvvm_shfl_sync_up_i32(ALL_LANES, value, 3, segments),
                     __nvvm_shfl_sync_down_i32(ALL_LANES, value, 3, segments | 31),
                     __nvvm_shfl_sync_bfly_i32(ALL_LANES, value, 5, segments | 31),
                     __nvvm_shfl_sync_idx_i32(ALL_LANES, value, value * 3, segments | 31)};
}

KERNEL warp_votes(uint4* out) {
    constexpr unsigned even_lanes = 0x55555555;
    if (rank() % 2 == 0) {
        out[rank()] = {__nvvm_vote_ballot_sync(even_lanes, rank() % 4 == 0),
                       __nvvm_vote_all_sync(even_lanes, rank() < 40),
                       __nvvm_vote_any_sync(even_lanes, rank() == 40), __nvvm_activemask()};
    }
}

KERNEL histogram(int* bins, float* total) {
    static SHARED int own[7];
    if (rank() < 7) own[rank()] = 0;
    __syncthreads();
    __nvvm_atom_add_gen_i(&own[number() % 7], 1);
    __nvvm_atom_add_gen_f(total, 0.5F);
    __syncthreads();
    if (rank() < 7) __nvvm_atom_add_gen_i(&bins[rank()], own[rank()]);
}

__constant__ unsigned factors[2] = {2, 3};
__device__ unsigned product = 1;

KERNEL multiply(unsigned more) { product *= factors[0] * factors[1] * more; }

KERNEL print(const char* text) {
    if (rank() % 40 == 1) printf("thread %u says %s and %.1f\n", rank(), text, 0.5 * rank());
}

extern "C" __device__ void __assertfail(const char*, const char*, unsigned, const char*, size_t);

KERNEL fail(unsigned trapping, unsigned asserting) {
    __syncthreads();
    if (number() == trapping) __builtin_trap();
    if (number() == asserting) __assertfail("all is well", "here.cu", 12, "fail", 1);
    __syncthreads();
}

__attribute__((noinline)) __device__ unsigned paths(unsigned depth) {
    return depth < 2 ? 1 : paths(depth - 1) * paths(depth - 2) + 1;
}

KERNEL recurse(unsigned* out) { *out = paths(*out); }
