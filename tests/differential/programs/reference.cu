// What `device.cu` must come to, as plain calls: no stage, no scheduler and no routine of ours.
#include "generated.h"

SHARED void trace(Payload* traced, unsigned hits) {
    if (hits != 0 && !is_ignored(*traced)) {
        shade(on_hit, *traced);
    } else {
        shade(on_miss, *traced);
    }
}

SHARED Word call_by_id(Word a, Word b, Word shared, unsigned depth, Payload* passed) {
    return on_call(a, b, shared, depth, passed);
}
