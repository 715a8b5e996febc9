#include "probe.h"

struct Wide {
    float cells[12];
};

rtDeclareVariable(Record, record, rtPayload, );
rtDeclareVariable(unsigned, label, attribute other_name, );
rtDeclareVariable(unsigned, renamed, attribute label, );
rtDeclareVariable(float3, oversized_label, attribute label, );
rtDeclareVariable(Wide, wide, attribute wide, );

RT_PROGRAM void read_by_attribute_name() {
    record.values[0] = static_cast<float>(renamed);
    record.values[1] = static_cast<float>(label);
}

RT_PROGRAM void read_oversized_label() { store(record.values, oversized_label); }

RT_PROGRAM void write_wide(int) {
    if (!rtPotentialIntersection(1)) return;
    for (int i = 0; i < 12; ++i)
        wide.cells[i] = static_cast<float>(i + 1);
    rtReportIntersection(0);
}

RT_PROGRAM void read_wide() {
    for (int i = 0; i < 12; ++i)
        record.values[i] = wide.cells[i];
}

static __device__ __attribute__((noinline)) void leave(bool terminate) {
    if (terminate)
        rtTerminateRay();
    else
        rtIgnoreIntersection();
    record.values[0] = 1;
}

RT_PROGRAM void leave_from_a_function() {
    leave(renamed == 1);
    record.values[1] = 1;
}
