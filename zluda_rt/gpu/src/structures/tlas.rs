//! The TLAS of one root: an instance node for each path to a BLAS that is not empty.

use std::ops::Range;

use shaders::abi::{Leaf, Placed, Placement, RootView, megakernel};
use zluda_rt_bvh::{Aabb, Bvh, Part};
use zluda_rt_core::device::DeviceError;

use super::nodes::LeafType;
use super::pool::Region;
use super::{Blas, BvhBuilder, build_or_refit};
use crate::Result;

#[derive(Default)]
pub struct Tlas {
    pub view: RootView,
    /// The BVH for the next refit, and the device memory that `view` points into.
    storage: Option<(Bvh, Region)>,
}

struct Instance<'a> {
    index: u32,
    placement: &'a Placement,
    blas: &'a Blas,
    bounds: Aabb,
}

impl BvhBuilder {
    /// libhiprt 2.5 is not used here: it leaves a corner out of a rotated instance's bounds.
    pub(super) fn build_tlas(
        &self,
        placements: &[Placement],
        range: Range<u32>,
        blases: &[Option<Blas>],
        previous: Option<Tlas>,
    ) -> Result<Tlas> {
        let instances = range.filter_map(|index| {
            let placement = &placements[index as usize];
            let blas = blases.get(placement.structure as usize)?.as_ref()?;
            let bounds = blas.bounds.transformed(&placement.world_from_object);
            (!bounds.is_empty()).then_some(Instance { index, placement, blas, bounds })
        });
        let instances: Vec<Instance> = instances.collect();
        if instances.is_empty() {
            return Ok(Tlas::default());
        }
        let max_count = (1 << self.format.instance_bits()) - 1;
        if instances.len() > max_count {
            let (count, major) = (instances.len(), self.format.0);
            return Err(DeviceError::Failed(format!(
                "a node leads to {count} geometry groups, and HIP RT {major} allows {max_count}"
            )));
        }

        let boxes: Vec<_> = instances.iter().map(|instance| instance.bounds.into()).collect();
        let previous = previous.and_then(|tlas| tlas.storage).map(|(bvh, _)| bvh);
        let bvh = build_or_refit(&[Part::Boxes(&boxes)], previous)?;
        let encode_leaf = |_, &Leaf { primitive: id, .. }: &Leaf| {
            let Instance { placement, blas, .. } = instances[id as usize];
            let mask = instance_mask(placement.visible_to);
            self.format.instance(id, placement.object_from_world, blas.handle, mask)
        };
        let table: Vec<Placed> = (instances.iter())
            .map(|instance| Placed {
                leaves: instance.blas.leaves,
                placement: instance.index,
                first_instance: instance.placement.first_instance,
            })
            .collect();
        let uploaded = self.upload(&bvh.outline(), LeafType::Instance, encode_leaf, &table)?;
        let view = RootView { scene: uploaded.region.address(), placed: uploaded.table };
        Ok(Tlas { view, storage: Some((bvh, uploaded.region)) })
    }
}

/// Shares a bit with every ray's mask that can see the placement, and with few others.
fn instance_mask(visible_to: [u32; 8]) -> u32 {
    if visible_to == [u32::MAX << 1, !0, !0, !0, !0, !0, !0, !0] {
        return 0xFF;
    }
    let sees = |&mask: &u32| visible_to[mask as usize / 32] >> (mask % 32) & 1 != 0;
    let single_bits = (0..8).map(|bit| 1 << bit).filter(sees).sum::<u32>();
    let mask = (1..256).filter(sees).fold(single_bits, |all, mask| match all & mask {
        0 => all | mask,
        _ => all,
    });
    if sees(&0) { mask | megakernel::MASK_OF_ZERO } else { mask }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_lets_in_every_ray_that_passes_the_path() {
        for path in [&[][..], &[0xFF], &[0x05], &[0x0F, 0xF0], &[0x03, 0x06, 0x80], &[0]] {
            let passes = |ray: u32| path.iter().all(|group| group & ray != 0);
            let mut visible_to = [0; 8];
            for ray in (0..256).filter(|&ray| passes(ray)) {
                visible_to[ray as usize / 32] |= 1 << (ray % 32);
            }
            let mask = instance_mask(visible_to);
            for ray in 0..256 {
                let enters = mask & if ray == 0 { megakernel::MASK_OF_ZERO } else { ray } != 0;
                assert!(enters == passes(ray) || enters && path.len() > 1, "{path:?}, {ray}");
            }
        }
    }
}
