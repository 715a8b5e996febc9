// Every thread takes its own path through materials, depths, loops and calls. The arithmetic is on
// integers, so that `conformance/divergence.rs` can repeat it exactly.
#include "mix.h"

struct Walk {
    unsigned state, depth;
    // In the frame of the ray generation program.
    unsigned* candidates;
};

using Step = rtCallableProgramId<unsigned(unsigned, const Walk&)>;

constexpr unsigned MAX_DEPTH = 6;

rtDeclareVariable(uint2, index, rtLaunchIndex, );
rtDeclareVariable(uint2, size, rtLaunchDim, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(Walk, walk, rtPayload, );
rtDeclareVariable(unsigned, cell_count, , );
rtDeclareVariable(unsigned, salt, , );
rtDeclareVariable(rtCallableProgramX<unsigned(unsigned)>, finish, , );
rtBuffer<Step> steps;
rtBuffer<uint2> output;

static RT_INLINE unsigned thread() { return index.x + (size.x * index.y); }

// Sends a ray through the cell that `state` picks.
static RT_INLINE unsigned shoot(unsigned state, const Walk& parent) {
    if (parent.depth == MAX_DEPTH) return state + 1;
    Walk child{state, parent.depth + 1, parent.candidates};
    const auto x = static_cast<float>(8 * (state % cell_count));
    rtTrace(top, make_Ray({x + 1, 2, -3}, {0, 0, 1}, 0, 0), child);
    return child.state;
}

RT_PROGRAM void start() {
    unsigned candidates = 0;
    const Walk root{0, 0, &candidates};
    unsigned state = thread();
    for (unsigned sample = 0; sample <= thread() % 3; ++sample)
        state = shoot(mix(state), root) + sample;
    output[thread()] = {state, candidates};
}

RT_PROGRAM void give_up() { output[thread()] = {rtGetExceptionCode(), ~0U}; }

RT_PROGRAM void miss() { walk.state = ~walk.state; }

RT_PROGRAM void bound_square(int, Aabb* box) { *box = {{0, 0, 0}, {4, 4, 0}}; }

RT_PROGRAM void intersect_square(int) {
    if (ray.origin.x > 0 && ray.origin.x < 4 && rtPotentialIntersection(-ray.origin.z))
        rtReportIntersection(0);
}

RT_PROGRAM void sometimes_ignore() {
    *walk.candidates += 1;
    if (mix(walk.state + salt) % 3 == 0) rtIgnoreIntersection();
}

// These two trace in the midst of a traversal, through a callable.
RT_PROGRAM void ask_then_ignore() {
    if (steps[1](walk.state + salt, walk) % 3 == 0) rtIgnoreIntersection();
}

RT_PROGRAM void ask_then_report(int) {
    const bool inside = ray.origin.x > 0 && ray.origin.x < 4;
    if (inside && steps[1](walk.state + salt, walk) % 3 != 0 &&
        rtPotentialIntersection(-ray.origin.z)) {
        rtReportIntersection(0);
    }
}

RT_PROGRAM void leaf() { walk.state = finish(walk.state); }

RT_PROGRAM void spin() {
    for (unsigned rounds = walk.state % 41; rounds > 0; --rounds)
        walk.state = mix(walk.state + salt);
}

RT_PROGRAM void bounce() { walk.state = shoot(mix(walk.state ^ salt), walk); }

RT_PROGRAM void split() {
    const unsigned kept = mix(walk.state);
    const unsigned left = shoot(kept, walk);
    const unsigned right = left % 2 == 0 ? shoot(kept + salt, walk) : 5;
    walk.state = (left * 3) + right + kept;
}

RT_PROGRAM void gather() {
    unsigned kept[8];
    for (unsigned i = 0; i < 8; ++i)
        kept[i] = mix(walk.state + i);
    for (unsigned i = 0; i < kept[7] % 4; ++i)
        kept[kept[i] % 7] += shoot(kept[i], walk);
    walk.state = kept[salt % 8] ^ kept[0];
}

RT_PROGRAM void dispatch() { walk.state = steps[mix(walk.state) % 3](walk.state + salt, walk) + 7; }

RT_PROGRAM void sometimes_throw() {
    if (mix(walk.state) % 8 == 0) rtThrow(RT_EXCEPTION_USER + walk.depth);
    walk.state += salt;
}

RT_CALLABLE_PROGRAM unsigned add_salt(unsigned state) { return state + salt; }
RT_CALLABLE_PROGRAM unsigned scale_by_salt(unsigned state) { return state * salt; }
RT_CALLABLE_PROGRAM unsigned step_plainly(unsigned state, const Walk&) { return mix(state); }
RT_CALLABLE_PROGRAM unsigned step_by_ray(unsigned state, const Walk& from) {
    return shoot(mix(state), from) ^ state;
}

RT_CALLABLE_PROGRAM unsigned step_by_call(unsigned state, const Walk& from) {
    const unsigned next = mix(state);
    return steps[next % 3](next, from) + state;
}
