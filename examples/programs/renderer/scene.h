// The scene's tables, laid out as in upload.rs.
#pragma once

#include "scattering.h"

// One parameter of a material: a value, times what a callable program makes of a texture
// coordinate, if there is one.
struct Input {
    float4 value;
    rtCallableProgramId<float4(const Input&, float2)> pattern;
    int texture;
    float frequency;
    unsigned texcoord_set;
    // An affine transform of the texture coordinates. The matrix is column-major.
    float4 matrix;
    float2 offset;

    // `texcoords` has set 0 in xy and set 1 in zw.
    RT_INLINE float2 map_texcoords(float4 texcoords) const {
        const float u = texcoord_set == 0 ? texcoords.x : texcoords.z;
        const float v = texcoord_set == 0 ? texcoords.y : texcoords.w;
        return {matrix.x * u + matrix.z * v + offset.x, matrix.y * u + matrix.w * v + offset.y};
    }

    RT_INLINE float4 at(float4 texcoords) const {
        return pattern.id == 0 ? value : value * pattern(*this, map_texcoords(texcoords));
    }
};

struct Material {
    // Opacity in w.
    Input colour;
    // Roughness in y, metallic in z.
    Input finish;
    Input emission;
    // Its value is the strength.
    Input normal_map;
    Respond respond;
    Scatter scatter;
    float refractive_index;
    // The least opacity that is not a hole; if negative, opacity is a probability.
    float alpha_cutoff;
    // With which light sampling finds a point of this material, per unit area.
    float light_density;

    // The probability that a ray intersects the surface here.
    RT_INLINE float get_coverage(float4 texcoords, float vertex_opacity) const {
        if (alpha_cutoff == 0) return 1;
        const float opacity = colour.at(texcoords).w * vertex_opacity;
        return alpha_cutoff < 0 ? opacity : static_cast<float>(opacity >= alpha_cutoff);
    }
};

// A mesh with one material. A normal of zero stands for the triangle's own.
struct Part {
    rtBufferId<uint3> triangles;
    rtBufferId<float3> positions, normals;
    rtBufferId<float2> texcoords;
    // These two are null if the mesh lacks the attribute.
    rtBufferId<float2> second_texcoords;
    rtBufferId<float4> colours;
    unsigned material;

    RT_INLINE float4 get_texcoords(unsigned triangle, float2 barycentrics) const {
        const uint3 i = triangles[triangle];
        const auto interpolate_set = [&](const rtBufferId<float2>& set) {
            return interpolate(set[i.x], set[i.y], set[i.z], barycentrics);
        };
        const float2 first = interpolate_set(texcoords);
        const float2 second = second_texcoords.id == 0 ? first : interpolate_set(second_texcoords);
        return {first.x, first.y, second.x, second.y};
    }

    RT_INLINE float4 get_colour(unsigned triangle, float2 barycentrics) const {
        if (colours.id == 0) return make_float4(1);
        const uint3 i = triangles[triangle];
        return interpolate(colours[i.x], colours[i.y], colours[i.z], barycentrics);
    }
};

rtBuffer<Part> parts;
rtBuffer<Material> materials;
