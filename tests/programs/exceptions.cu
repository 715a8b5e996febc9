#include "probe.h"

struct Triple {
    unsigned cells[3];
};

// An exception's details, and whether its first long word points at a string.
struct Caught {
    ExceptionDetails details;
    unsigned long long text_length;
};

rtDeclareVariable(uint3, index, rtLaunchIndex, );
rtDeclareVariable(uint3, size, rtLaunchDim, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(unsigned, code, , ) = RT_EXCEPTION_USER + 5;
rtDeclareVariable(unsigned, material, , );
rtDeclareVariable(unsigned, depth_wanted, , );
rtDeclareVariable(unsigned, depth, rtPayload, );
rtDeclareVariable(Triple, triple, rtPayload, );
rtDeclareVariable(Ray, given_ray, , );
rtDeclareVariable(rtBufferId<unsigned>, by_id, , );
rtDeclareVariable(int, texture_id, , );
rtDeclareVariable(rtCallableProgramId<void()>, callee, , );
rtBuffer<Caught> caught;
rtBuffer<unsigned> output;
rtBuffer<unsigned, 2> grid;

static RT_INLINE unsigned thread() { return index.x + (size.x * (index.y + (size.y * index.z))); }

// The thread's word of `output` ends as 1 if `step` raised an exception, and otherwise as 2.
template <typename Step>
static RT_INLINE void attempt(Step step) {
    output[thread()] = 1;
    step();
    output[thread()] = 2;
}

RT_PROGRAM void catch_all() {
    Caught& slot = caught[thread()];
    slot.details = rtGetExceptionDetails();
    if (slot.details.code == RT_EXCEPTION_TEXTURE_ID_INVALID ||
        slot.details.code >= RT_EXCEPTION_USER)
        return;
    const auto* text = reinterpret_cast<const char*>(slot.details.long_words[0]);
    while (text != nullptr && text[slot.text_length] != 0)
        ++slot.text_length;
}

static __device__ __attribute__((noinline)) void throw_in_function() { rtThrow(code); }

RT_CALLABLE_PROGRAM void throw_in_callable() { throw_in_function(); }

RT_CALLABLE_PROGRAM void call_for_ever() {
    callee();
    output[thread()] = 0;
}

RT_PROGRAM void report_material(int) {
    if (rtPotentialIntersection(1)) rtReportIntersection(material);
}

RT_PROGRAM void catch_and_throw() {
    caught[thread()].details.code += rtGetExceptionCode();
    rtThrow(code);
}

RT_PROGRAM void throws() { rtThrow(code); }
RT_PROGRAM void throws_per_primitive(int) { rtThrow(code); }
RT_PROGRAM void calls() { callee(); }
RT_PROGRAM void read_third_word() { triple.cells[0] = triple.cells[2]; }

RT_PROGRAM void throw_for_first_box(int primitive, Aabb* box) {
    *box = {{0, 0, -10}, {4, 4, 10}};
    if (primitive == 0) rtThrow(code);
}

RT_PROGRAM void go_deeper() {
    if (++depth < depth_wanted) rtTrace(top, stray_ray(), depth);
}

RT_PROGRAM void try_throw() {
    attempt([] { rtThrow(code); });
}
RT_PROGRAM void try_call() {
    attempt([] { callee(); });
}
RT_PROGRAM void try_buffer_id() {
    attempt([] { by_id[0] = 1; });
}
RT_PROGRAM void try_grid() {
    attempt([] { grid[make_uint2(1, 7)] = 1; });
}

RT_PROGRAM void try_texture() {
    attempt([] { output[thread()] += __float_as_uint(rtTex2D<float4>(texture_id, 0, 0).x); });
}

RT_PROGRAM void try_throw_in_some() {
    attempt([] {
        if (thread() % 3 == 1) rtThrow(RT_EXCEPTION_USER + thread());
    });
}

RT_PROGRAM void try_trace() {
    attempt([] {
        unsigned payload = 0;
        rtTrace(top, given_ray, payload);
    });
}
