#include "probe.h"

rtDeclareVariable(Record, record, rtPayload, );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(unsigned, kind, , );
rtDeclareVariable(float3, operand, , );
rtBuffer<float> output;

static RT_INLINE void transform_operand(float* values) {
    const auto direction = static_cast<RTtransformkind>(kind);
    store(values, rtTransformPoint(direction, operand));
    store(values + 3, rtTransformVector(direction, operand));
    store(values + 6, rtTransformNormal(direction, operand));
}

RT_PROGRAM void get_matrix() { rtGetTransform(static_cast<RTtransformkind>(kind), record.values); }
RT_PROGRAM void transform_into_payload() { transform_operand(record.values); }

RT_PROGRAM void transform_in_attribute_program() {
    transform_operand(&output[0]);
    store(&output[9], ray.origin);
}

RT_PROGRAM void transform_after_report(int) {
    if (rtPotentialIntersection(1)) rtReportIntersection(0);
    transform_operand(record.values);
    store(record.values + 9, ray.origin);
}
