// Each program stores its view of `value` in a slot of its own.
#include "probe.h"

enum Slot { GENERATION, MISS, EXCEPTION, CLOSEST_HIT, ANY_HIT, INTERSECTION, BOUNDS, ATTRIBUTE };

rtDeclareVariable(int, value, , );
rtDeclareVariable(rtObject, top, , );
rtBuffer<int> output;

RT_PROGRAM void generation() {
    output[GENERATION] = value;
    int unused = 0;
    rtTrace(top, base_ray(), unused);
    rtTrace(top, stray_ray(), unused);
    rtThrow(RT_EXCEPTION_USER);
}

RT_PROGRAM void miss() { output[MISS] = value; }
RT_PROGRAM void exception() { output[EXCEPTION] = value; }
RT_PROGRAM void closest_hit() { output[CLOSEST_HIT] = value; }
RT_PROGRAM void any_hit() { output[ANY_HIT] = value; }
RT_PROGRAM void attribute() { output[ATTRIBUTE] = value; }

RT_PROGRAM void intersection(int) {
    output[INTERSECTION] = value;
    if (rtPotentialIntersection(2)) rtReportIntersection(0);
}

RT_PROGRAM void bounds(int, Aabb* box) {
    output[BOUNDS] = value;
    *box = {{0, 0, -1}, {4, 4, -1}};
}
