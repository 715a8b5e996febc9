#include "probe.h"

rtDeclareVariable(Record, record, rtPayload, );
rtDeclareVariable(int, tag, , );
rtDeclareVariable(unsigned, launch_index, rtLaunchIndex, );

// The array stays in memory, which must not be where the trace keeps its payload's address.
RT_PROGRAM void block() {
    volatile int tags[16] = {};
    tags[launch_index % 16] = tag;
    record.any_hit.tag = tags[launch_index % 16];
    ++record.any_hit.runs;
    rtTerminateRay();
}

RT_PROGRAM void block_if_tagged() {
    ++record.any_hit.runs;
    if (tag == 0) rtIgnoreIntersection();
    rtTerminateRay();
}

RT_PROGRAM void visit_first() { rtIntersectChild(0); }
