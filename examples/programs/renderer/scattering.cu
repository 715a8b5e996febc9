#include "scattering.h"

RT_INLINE float3 diffuse_direction(float3 random) {
    return on_sphere(sqrtf(1 - random.x), random.y);
}

RT_CALLABLE_PROGRAM Response respond_matte(const Surface& surface, float3 /*view*/, float3 light) {
    const float density = fmaxf(light.z, 0) / RT_PI;
    return {surface.colour * density, density};
}

RT_CALLABLE_PROGRAM Scattered scatter_matte(const Surface& surface, float3 /*view*/,
                                            float3 random) {
    const float3 light = diffuse_direction(random);
    return {light, surface.colour, light.z / RT_PI};
}

// The metallic-roughness model of glTF: GGX reflection, over a diffuse base unless it is a metal.

constexpr float DIELECTRIC_REFLECTANCE = 0.04F;

RT_INLINE float slope_width(const Surface& surface) {
    return fmaxf(surface.roughness * surface.roughness, 0.003F);
}

RT_INLINE float3 fresnel(float3 head_on, float cosine) {
    const float x = 1 - cosine;
    return lerp(head_on, {1, 1, 1}, x * x * x * x * x);
}

RT_INLINE float reflection_share(const Surface& surface, float3 view) {
    return 0.2F + 0.8F * fmaxf(surface.metallic, fresnel({0, 0, 0}, view.z).x);
}

RT_INLINE Response glossy_response(const Surface& surface, float3 view, float3 light) {
    if (light.z <= 0) return {};
    const float3 half = normalize(view + light);
    const float width2 = slope_width(surface) * slope_width(surface);
    const float stretched = half.x * half.x + half.y * half.y + width2 * half.z * half.z;
    const float distribution = width2 / (RT_PI * stretched * stretched);
    const auto unmasked = [&](float z) { return 1 / (z + sqrtf(width2 + (1 - width2) * z * z)); };
    const float reflection_density = 0.5F * distribution * unmasked(view.z);

    const float3 dielectric = make_float3(DIELECTRIC_REFLECTANCE);
    const float cosine = dot(view, half);
    const float3 reflected = fresnel(lerp(dielectric, surface.colour, surface.metallic), cosine) *
                             (2 * reflection_density * unmasked(light.z) * light.z);
    const float diffuse_density = light.z / RT_PI;
    const float3 diffused = (1 - fresnel(dielectric, cosine)) * surface.colour *
                            ((1 - surface.metallic) * diffuse_density);
    const float share = reflection_share(surface, view);
    return {reflected + diffused, share * reflection_density + (1 - share) * diffuse_density};
}

// Stretched to unit roughness, the visible normals are halfway from the view to a spherical cap.
RT_INLINE float3 visible_normal(float width, float3 view, float3 random) {
    const float3 stretch = {width, width, 1};
    const float3 stretched = normalize(view * stretch);
    return normalize((stretched + on_sphere(1 - random.x * (1 + stretched.z), random.y)) * stretch);
}

RT_CALLABLE_PROGRAM Response respond_glossy(const Surface& surface, float3 view, float3 light) {
    return glossy_response(surface, view, light);
}

RT_CALLABLE_PROGRAM Scattered scatter_glossy(const Surface& surface, float3 view, float3 random) {
    const float3 light = random.z < reflection_share(surface, view)
                             ? reflect(-view, visible_normal(slope_width(surface), view, random))
                             : diffuse_direction(random);
    const Response response = glossy_response(surface, view, light);
    if (response.density <= 0) return {};
    return {light, response.reflectance / response.density, response.density};
}

// Smooth glass has no response to a light sample.
RT_CALLABLE_PROGRAM Scattered scatter_glass(const Surface& surface, float3 view, float3 random) {
    const float index = surface.relative_index;
    const float inner_z = sqrtf(fmaxf(1 - (1 - view.z * view.z) / (index * index), 0));
    const float across = (view.z - index * inner_z) / (view.z + index * inner_z);
    const float along = (index * view.z - inner_z) / (index * view.z + inner_z);
    if (random.z < 0.5F * (across * across + along * along)) {
        return {{-view.x, -view.y, view.z}, {1, 1, 1}, 0};
    }
    return {{-view.x / index, -view.y / index, -inner_z}, surface.colour, 0};
}
