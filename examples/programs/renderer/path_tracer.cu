// A path tracer that samples both lights and surfaces, and weighs the two by the power heuristic.

#include "../common/camera.h"
#include "lights.h"

enum : unsigned { RADIANCE_RAY, SHADOW_RAY };

constexpr unsigned MAX_DEPTH = 12;
constexpr unsigned FIRST_ROULETTE_DEPTH = 3;

struct Path {
    float3 radiance, throughput;
    float3 origin, direction;
    // Of the last scattering.
    float density;
    Random random;
    unsigned depth, rays;
    bool ended, has_guided;
};

struct Shadow {
    bool occluded;
};

rtDeclareVariable(uint2, launch_index, rtLaunchIndex, );
rtDeclareVariable(uint2, launch_size, rtLaunchDim, );
rtDeclareVariable(Ray, ray, rtCurrentRay, );
rtDeclareVariable(float, hit_distance, rtIntersectionDistance, );
rtDeclareVariable(float2, barycentrics, attribute rtTriangleBarycentrics, );
rtDeclareVariable(Path, path, rtPayload, );
rtDeclareVariable(Shadow, shadow, rtPayload, );

rtDeclareVariable(rtObject, top_object, , );
rtDeclareVariable(Camera, camera, , );
// The first sample of this launch, and the one after its last.
rtDeclareVariable(uint2, samples, , );
rtDeclareVariable(float, indirect_limit, , );
rtDeclareVariable(unsigned, part_index, , );

// The mean radiance, and the number of rays.
rtBuffer<float4, 2> output;

// For the denoiser: each sample's share in the guides, or 0 if there are none.
rtDeclareVariable(float, guide_weight, , );
rtBuffer<float4, 2> albedo_guide;
rtBuffer<float4, 2> normal_guide;

RT_INLINE float largest(float3 v) { return fmaxf(fabsf(v.x), fmaxf(fabsf(v.y), fabsf(v.z))); }

RT_PROGRAM void trace_paths() {
    float4 mean = samples.x == 0 ? make_float4(0) : output[launch_index];
    for (unsigned i = samples.x; i < samples.y; ++i) {
        Path path = {{0, 0, 0}, {1, 1, 1}, camera.eye};
        path.random = make_random(launch_index.y * launch_size.x + launch_index.x, i);
        path.direction = camera.direction(launch_index, launch_size, path.random);
        const float time = path.random.uniform();
        for (; !path.ended && path.depth < MAX_DEPTH; ++path.depth) {
            ++path.rays;
            rtTrace(top_object, make_Ray(path.origin, path.direction, RADIANCE_RAY, 0), time, path);
        }
        const float3 colour = lerp(make_float3(mean), path.radiance, 1 / static_cast<float>(i + 1));
        mean = make_float4(colour, mean.w + static_cast<float>(path.rays));
    }
    output[launch_index] = mean;
}

// The share of a light that falls to the way of finding it whose density is `own`.
RT_INLINE float share(float own, float other) {
    const float ratio = other / own;
    return own > 0 ? 1 / (1 + ratio * ratio) : 1;
}

// Adds light that reaches the camera after so many `bounces`.
RT_INLINE void collect(float3 radiance, unsigned bounces) {
    const float3 arriving = path.throughput * radiance;
    const float brightness = arriving.x + arriving.y + arriving.z;
    // This also drops the NaN of a degenerate triangle.
    if (!(brightness > 0 && brightness < RT_DEFAULT_MAX)) return;
    path.radiance += arriving * (bounces > 1 ? fminf(indirect_limit / largest(arriving), 1) : 1);
}

// Records the first thing that a path meets behind any glass, with its normal in camera space.
RT_INLINE void guide_denoiser(float3 albedo, float3 normal) {
    if (guide_weight == 0 || path.has_guided) return;
    path.has_guided = true;
    const Frame view = {normalize(camera.right), -normalize(camera.down), -camera.forward};
    albedo_guide[launch_index] += make_float4(guide_weight * fminf(albedo, make_float3(1)), 0);
    normal_guide[launch_index] += make_float4(guide_weight * view.to_local(normal), 0);
}

RT_PROGRAM void reach_environment() {
    const LightSample light = environment_towards(ray.direction);
    collect(light.radiance * share(path.density, light.density), path.depth);
    guide_denoiser(light.radiance, {0, 0, 0});
    path.ended = true;
}

// The hit, in world space. Both normals are on the side that the ray comes from.
struct Hit {
    float3 position, geometric_normal, shading_normal;
    float4 texcoords;
    bool is_outside;
    // More than rounding has moved the position.
    float margin;

    RT_INLINE float3 origin_towards(float3 direction) const {
        return position + copysignf(margin, dot(direction, geometric_normal)) * geometric_normal;
    }
};

RT_INLINE float3 to_world(float3 normal) {
    return normalize(rtTransformNormal(RT_OBJECT_TO_WORLD, normal / largest(normal)));
}

// The map's x axis follows the first texture coordinate, and its y axis runs against the second.
RT_INLINE float3 bend(float3 normal, float3 bump, float3 edge_u, float3 edge_v, float2 step_u,
                      float2 step_v) {
    const float turn = step_u.x * step_v.y - step_u.y * step_v.x;
    if (turn == 0) return normal;
    const auto flattened = [&](float3 along) {
        const float3 world = rtTransformVector(RT_OBJECT_TO_WORLD, along / turn);
        return normalize(world - dot(world, normal) * normal);
    };
    return normalize(bump.x * flattened(step_v.y * edge_u - step_u.y * edge_v) +
                     bump.y * flattened(step_v.x * edge_u - step_u.x * edge_v) + bump.z * normal);
}

RT_INLINE Hit describe_hit(const Part& part, const Input& normal_map) {
    const uint3 i = part.triangles[rtGetPrimitiveIndex()];
    const float3 corner = part.positions[i.x];
    const float3 edge_u = part.positions[i.y] - corner;
    const float3 edge_v = part.positions[i.z] - corner;
    const float4 texcoords = part.get_texcoords(rtGetPrimitiveIndex(), barycentrics);
    const float3 flat = to_world(cross(edge_u, edge_v));
    const float3 smooth =
        interpolate(part.normals[i.x], part.normals[i.y], part.normals[i.z], barycentrics);
    float3 normal = largest(smooth) > 0 ? to_world(smooth) : flat;
    if (normal_map.pattern.id != 0) {
        const float4 texel = normal_map.pattern(normal_map, normal_map.map_texcoords(texcoords));
        const float3 bump = (2 * make_float3(texel) - 1) * make_float3(normal_map.value);
        const auto map_corner = [&](float2 weights) {
            return normal_map.map_texcoords(part.get_texcoords(rtGetPrimitiveIndex(), weights));
        };
        const float2 first = map_corner({0, 0});
        normal = bend(normal, bump, edge_u, edge_v, map_corner({1, 0}) - first,
                      map_corner({0, 1}) - first);
    }

    const float3 side = facing(flat, ray.direction);
    normal = facing(normal, -side);
    if (!(dot(normal, ray.direction) < 0)) normal = side;
    const float3 position = ray.origin + hit_distance * ray.direction;
    const float margin = 1e-5F * (largest(position) + hit_distance +
                                  largest(rtTransformVector(RT_OBJECT_TO_WORLD, edge_u)));
    return {position, side, normal, texcoords, dot(flat, side) > 0, margin};
}

RT_INLINE void light_directly(const Hit& hit, const Frame& frame, const Surface& surface,
                              Respond respond, const LightSample& light) {
    if (!(light.density > 0 && dot(light.direction, hit.geometric_normal) > 0)) return;
    const Response response =
        respond(surface, frame.to_local(-ray.direction), frame.to_local(light.direction));
    const float3 radiance = light.radiance * response.reflectance;
    if (largest(radiance) == 0) return;

    Shadow shadow = {false};
    const float3 origin = hit.origin_towards(hit.geometric_normal);
    const float reach = fmaxf(0.999F * light.distance - hit.margin, 0);
    ++path.rays;
    rtTrace(top_object, make_Ray(origin, light.direction, SHADOW_RAY, 0, reach), shadow);
    if (shadow.occluded) return;
    const float weight = light.is_punctual ? 1 : share(light.density, response.density);
    collect(radiance * (weight / light.density), path.depth + 1);
}

RT_PROGRAM void shade() {
    const Part& part = parts[part_index];
    const Material& material = materials[part.material];
    const Hit hit = describe_hit(part, material.normal_map);
    if (largest(make_float3(material.emission.value)) > 0) {
        const float density =
            emitter_density(material, hit_distance, dot(hit.geometric_normal, ray.direction));
        collect(make_float3(material.emission.at(hit.texcoords)) * share(path.density, density),
                path.depth);
    }

    const float4 finish = material.finish.at(hit.texcoords);
    const float index = hit.is_outside ? material.refractive_index : 1 / material.refractive_index;
    const float4 colour =
        material.colour.at(hit.texcoords) * part.get_colour(rtGetPrimitiveIndex(), barycentrics);
    const Surface surface = {make_float3(colour), finish.z, finish.y, index};
    const Frame frame = frame_about(hit.shading_normal);
    Random& random = path.random;
    if (material.respond.id != 0) {
        guide_denoiser(surface.colour, hit.shading_normal);
        light_directly(hit, frame, surface, material.respond, sample_environment(random));
        if (emitters.size() > 0) {
            const LightSample light =
                sample_emitter(hit.origin_towards(hit.geometric_normal), random);
            light_directly(hit, frame, surface, material.respond, light);
        }
        if (punctual_lights.size() > 0) {
            const LightSample light =
                sample_punctual_light(hit.position, hit.geometric_normal, random);
            light_directly(hit, frame, surface, material.respond, light);
        }
    }

    const Scattered next = material.scatter(surface, frame.to_local(-ray.direction),
                                            {random.uniform(), random.uniform(), random.uniform()});
    path.direction = normalize(frame.to_world(next.direction));
    path.origin = hit.origin_towards(path.direction);
    path.density = next.density;
    path.throughput *= next.weight;

    // A shading normal can send a reflection into the surface.
    const bool leaks = next.direction.z * dot(path.direction, hit.geometric_normal) <= 0;
    const float survival =
        path.depth < FIRST_ROULETTE_DEPTH ? 1 : fminf(largest(path.throughput), 1);
    path.ended = leaks || !(largest(path.throughput) > 0) || random.uniform() >= survival;
    path.throughput /= survival;
}

RT_INLINE bool is_hole() {
    const Part& part = parts[part_index];
    const unsigned triangle = rtGetPrimitiveIndex();
    const float coverage = materials[part.material].get_coverage(
        part.get_texcoords(triangle, barycentrics), part.get_colour(triangle, barycentrics).w);
    // From the hit alone, because both kinds of ray come here.
    Random random = make_random(__float_as_uint(barycentrics.x), __float_as_uint(hit_distance));
    return random.uniform() >= coverage;
}

RT_PROGRAM void cast_shadow() {
    shadow.occluded = true;
    rtTerminateRay();
}

RT_PROGRAM void cut_out() {
    if (is_hole()) rtIgnoreIntersection();
}

RT_PROGRAM void cast_cut_out_shadow() {
    if (is_hole()) {
        rtIgnoreIntersection();
    } else {
        shadow.occluded = true;
        rtTerminateRay();
    }
}
