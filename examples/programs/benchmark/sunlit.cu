// Direct light from a sun without size.

#include "outdoors.h"

constexpr float AMBIENT = 0.15F;

RT_PROGRAM void hit_sunlit() {
    const Surface surface = surface_at_hit();
    const float cosine = dot(surface.normal, sun_direction);
    const bool is_lit = cosine > 0 && !is_occluded(path.sample, surface.position, sun_direction);
    path.radiance = tint * (is_lit ? cosine + AMBIENT : AMBIENT);
    path.ended = true;
}
