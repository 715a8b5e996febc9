#include "probe.h"

rtDeclareVariable(unsigned, launch_index, rtLaunchIndex, );
rtDeclareVariable(unsigned, launch_dim, rtLaunchDim, );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float, now, rtCurrentTime, );
rtDeclareVariable(float, distance, rtIntersectionDistance, );
rtDeclareVariable(Record, record, rtPayload, );
rtDeclareVariable(unsigned, choice, , );
rtDeclareVariable(rtCallableProgramX<void(unsigned)>, visitor, , );
rtBuffer<unsigned> order;

RT_PROGRAM void visit_choice() { rtIntersectChild(choice); }

RT_PROGRAM void visit_by_index() { rtIntersectChild(launch_index % choice); }

// Notes where the ray ends after each child.
RT_PROGRAM void visit_in_order() {
    for (unsigned i = 0; i < order.size(); ++i) {
        rtIntersectChild(order[i]);
        record.values[8 + i] = distance;
    }
}

RT_CALLABLE_PROGRAM void visit_child(unsigned child) { rtIntersectChild(child); }

RT_PROGRAM void visit_through_callable() {
    visitor(choice);
    record.values[0] = distance;
}

RT_PROGRAM void look_around() {
    store(record.values, ray.origin);
    store(record.values + 3, ray.direction);
    store(record.values + 6, rtTransformPoint(RT_OBJECT_TO_WORLD, ray.origin));
    store(record.values + 9, {now, distance, static_cast<float>(launch_index + launch_dim)});
}

RT_PROGRAM void throw_user() { rtThrow(RT_EXCEPTION_USER + 7); }

RT_PROGRAM void report_in_visit() { rtReportIntersection(0); }

RT_PROGRAM void trace_in_visit() {
    rtObject root{};
    rtTrace(root, ray, record);
}
