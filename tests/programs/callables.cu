#include "probe.h"

struct Bulk {
    unsigned char flag;
    double wide;
    int cells[20];
};

using Unary = rtCallableProgramId<int(int)>;
using Mixer = rtCallableProgramId<Bulk(Bulk, short, float3, int&)>;

rtDeclareVariable(unsigned, index, rtLaunchIndex, );
rtDeclareVariable(unsigned, size, rtLaunchDim, );
rtDeclareVariable(rtObject, top, , );
rtDeclareVariable(Record, record, rtPayload, );
rtDeclareVariable(float, distance, rtIntersectionDistance, );
rtDeclareVariable(unsigned, label, attribute label, );
rtDeclareVariable(int, value, , );
rtDeclareVariable(int, plain_id, , );
rtDeclareVariable(rtCallableProgramX<int(int)>, bound, , );
rtDeclareVariable(rtCallableProgramX<int(int)>, inner_bound, , );
rtDeclareVariable(Unary, bindless, , );
rtDeclareVariable(Mixer, mixer, , );
rtBuffer<Unary> table;
rtBuffer<int> output;

RT_CALLABLE_PROGRAM int add_one(int x) { return x + 1; }
RT_CALLABLE_PROGRAM int twice(int x) { return 2 * x; }
RT_CALLABLE_PROGRAM int add_value(int x) { return x + value; }
RT_CALLABLE_PROGRAM int locate(int) { return static_cast<int>((1000 * size) + index); }
RT_CALLABLE_PROGRAM int forward_to_bound(int x) { return 100 * inner_bound(x); }
RT_CALLABLE_PROGRAM int sum_down(int x) { return x == 0 ? 0 : x + bindless(x - 1); }

RT_CALLABLE_PROGRAM int add_distance(int x) {
    Record inner{};
    rtTrace(top, base_ray(), inner);
    return x + static_cast<int>(floorf(inner.hit.t + 0.5F));
}

RT_CALLABLE_PROGRAM int describe_hit(int) {
    store(record.values + 1, rtTransformPoint(RT_OBJECT_TO_WORLD, {0, 0, 0}));
    record.values[4] = distance;
    return static_cast<int>(label);
}

RT_CALLABLE_PROGRAM int ignore_first(int) {
    if (label == 0) rtIgnoreIntersection();
    return 0;
}

RT_CALLABLE_PROGRAM int report_at(int t) {
    return static_cast<int>(rtPotentialIntersection(static_cast<float>(t)) &&
                            rtReportIntersection(0));
}

RT_CALLABLE_PROGRAM Bulk mix_bulk(Bulk bulk, short offset, float3 v, int& total) {
    for (int& cell : bulk.cells) {
        total += cell;
        cell += offset;
    }
    bulk.wide *= v.x + v.y + v.z;
    ++bulk.flag;
    return bulk;
}

RT_PROGRAM void call_bound() { output[index] = bound(10); }
RT_PROGRAM void call_bindless() { output[index] = bindless(10); }
RT_PROGRAM void call_with_index() { output[index] = bindless(static_cast<int>(index)); }
RT_PROGRAM void call_plain_id() { output[index] = Unary{plain_id}(10); }
RT_PROGRAM void call_at_marked_site() { output[index] = Unary{plain_id}.at("site")(10); }
RT_PROGRAM void call_table() {
    output[index] = table[index % table.size()](static_cast<int>(index));
}
RT_PROGRAM void hit_calls_bound() { record.values[0] = static_cast<float>(bound(10)); }
RT_PROGRAM void hit_calls_bindless() { record.values[0] = static_cast<float>(bindless(10)); }
RT_PROGRAM void intersection_calls_bound(int) { record.values[0] = static_cast<float>(bound(10)); }

RT_PROGRAM void call_and_trace() {
    output[0] = bound(10);
    output[1] = add_distance(0);
}

RT_PROGRAM void pass_bulk() {
    Bulk bulk{254, 0.5, {}};
    for (int i = 0; i < 20; ++i)
        bulk.cells[i] = i;
    int total = 1000;
    const Bulk result = mixer(bulk, -3, {1, 2, 5}, total);
    output[0] = result.flag;
    output[1] = static_cast<int>(result.wide);
    output[2] = result.cells[0];
    output[3] = result.cells[19];
    output[4] = bulk.cells[19];
    output[5] = total;
}
