// Runs a generated module through OptiX.
#include "generated.h"

rtDeclareVariable(unsigned, index, rtLaunchIndex, );
rtDeclareVariable(Payload, payload, rtPayload, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(Word, uniform, , );
rtDeclareVariable(int, callee, , );
rtBuffer<Word> inputs;
rtBuffer<Word> output;

SHARED void trace(Payload* traced, unsigned hits) {
    rtTrace(top, make_Ray({hits != 0 ? 1.0F : -1.0F, 2, -3}, {0, 0, 1}, 0, 0), *traced);
}

SHARED Word call_by_id(Word a, Word b, Word shared, unsigned depth, Payload* passed) {
    return rtCallableProgramId<Body>{callee}(a, b, shared, depth, passed);
}

RT_PROGRAM void start() {
    const Word first = Word{2} * index;
    output[index] = programs(inputs[first], inputs[first + 1], uniform, 0, nullptr);
}

RT_PROGRAM void any_hit() {
    if (is_ignored(payload)) rtIgnoreIntersection();
}

RT_PROGRAM void closest_hit() { shade(on_hit, payload); }
RT_PROGRAM void miss() { shade(on_miss, payload); }
