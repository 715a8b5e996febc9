// A path tracer that loops in ray generation; hit programs choose the next ray.

#include "film.h"
#include "path.h"

rtDeclareVariable(float, sky_brightness, , );

template <bool IsBlurred>
RT_INLINE void follow_paths() {
    expose_pixel([](Sample& sample, float3 origin, float3 direction) {
        const float time = IsBlurred ? sample.random.uniform() : 0;
        Path path = {{0, 0, 0}, {1, 1, 1}, origin, direction, sample, 0, false};
        for (; !path.ended && path.depth < max_depth; ++path.depth) {
            ++path.sample.rays;
            rtTrace(top_object, make_Ray(path.origin, path.direction, RADIANCE_RAY, RAY_EPSILON),
                    time, path);
        }
        sample = path.sample;
        return path.radiance;
    });
}

RT_PROGRAM void trace_paths() { follow_paths<false>(); }

// Each path has a time of its own.
RT_PROGRAM void trace_blurred_paths() { follow_paths<true>(); }

RT_PROGRAM void reach_sky() {
    path.radiance += path.throughput * sky_radiance(ray.direction) * sky_brightness;
    path.ended = true;
}
