//! Takes rays into placements.

use shaders::abi::Placement;

use super::View;
use super::rays::{Rays, groups};
use crate::lanes::{Lanes, Mask};
use crate::world::Entrance;

#[inline(always)]
fn is_visible(placement: &Placement, ray_mask: u32) -> bool {
    placement.visible_to[ray_mask as usize / 32 % 8] >> (ray_mask % 32) & 1 != 0
}

/// Whether a ray can see the placement behind an entrance.
#[inline(always)]
pub(super) fn admits(scene: &View, entrance: &Entrance, ray_mask: u32) -> bool {
    match ray_mask / 32 % 8 {
        7 => entrance.visible_to_last >> (ray_mask % 32) & 1 != 0,
        _ => is_visible(&scene.placements[entrance.placement as usize], ray_mask),
    }
}

/// The lanes whose rays can see a placement.
#[inline(always)]
pub(super) fn seeing<V: Lanes>(placement: &Placement, rays: &Rays<V>, lanes: Mask) -> Mask {
    let (mut rest, mut seeing) = (lanes, 0);
    while let Some((ray_mask, lanes)) = groups(rays.mask, &mut rest) {
        seeing |= if is_visible(placement, ray_mask) { lanes } else { 0 };
    }
    seeing
}

/// The rays in the space of one placement.
#[inline(always)]
pub(super) fn enter<V: Lanes>(object_from_world: &[[f32; 4]; 3], rays: &Rays<V>) -> Rays<V> {
    let mut matrix = [V::zeroed(); 12];
    for (lanes, &element) in matrix.iter_mut().zip(object_from_world.as_flattened()) {
        *lanes = V::splat(element);
    }
    rays.transformed(&matrix)
}

/// Each ray in the space of its own placement.
#[inline(always)]
pub(super) fn enter_each<'a, V: Lanes>(
    placement: impl Fn(usize) -> &'a Placement,
    rays: &Rays<V>,
) -> Rays<V> {
    let row = |lane, axis: usize| bytemuck::cast(placement(lane).object_from_world[axis]);
    let [a, b, c, d] = V::from_rows(|lane| row(lane, 0));
    let [e, f, g, h] = V::from_rows(|lane| row(lane, 1));
    let [i, j, k, l] = V::from_rows(|lane| row(lane, 2));
    rays.transformed(&[a, b, c, d, e, f, g, h, i, j, k, l])
}
