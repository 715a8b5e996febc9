//! Evaluates the animated transforms and morph weights of nodes.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use gltf::animation::{Channel, Interpolation, Property, Sampler};
use gltf::{Document, Node};

use super::buffers::Buffers;

/// All of a file's animations play at once, because exporters write one for each object.
#[derive(Default)]
pub struct Animation {
    /// By node: translation, rotation and scale.
    tracks: HashMap<usize, [Option<Track>; 3]>,
    /// By node, then by morph target.
    weight_tracks: HashMap<usize, Vec<Track>>,
}

impl Animation {
    pub fn read(document: &Document, buffers: &Buffers) -> Result<Self> {
        let mut animation = Self::default();
        for channel in document.animations().flat_map(|animation| animation.channels()) {
            let describe_channel =
                || format!("the animation of node {}", channel.target().node().index());
            animation.add_channel(&channel, buffers).with_context(describe_channel)?;
        }
        Ok(animation)
    }

    /// The first channel for a property has priority.
    fn add_channel(&mut self, channel: &Channel, buffers: &Buffers) -> Result<()> {
        let (node, sampler) = (channel.target().node().index(), channel.sampler());
        let read_vectors = || -> Result<Vec<Vec4>> {
            let vectors: Vec<Vec3> = buffers.read_floats(&sampler.output())?;
            Ok(vectors.into_iter().map(|vector| vector.extend(0.0)).collect())
        };
        let (property_index, values) = match channel.target().property() {
            Property::Translation => (0, read_vectors()?),
            Property::Rotation => (1, buffers.read_floats(&sampler.output())?),
            Property::Scale => (2, read_vectors()?),
            Property::MorphTargetWeights => {
                self.weight_tracks.entry(node).or_insert(read_weight_tracks(&sampler, buffers)?);
                return Ok(());
            }
        };
        let track = Track::new(&sampler, values, buffers)?;
        self.tracks.entry(node).or_default()[property_index].get_or_insert(track);
        Ok(())
    }

    /// Without an animation, returns the node's weights, or else its mesh's.
    pub fn get_morph_weights(&self, node: &Node, time: f32) -> Vec<f32> {
        match self.weight_tracks.get(&node.index()) {
            Some(tracks) => tracks.iter().map(|track| track.at(time, Vec4::lerp).x).collect(),
            None => node.weights().or_else(|| node.mesh()?.weights()).unwrap_or_default().to_vec(),
        }
    }

    pub fn parent_from_node(&self, node: &Node, time: f32) -> Affine3A {
        let Some([translations, rotations, scales]) = self.tracks.get(&node.index()) else {
            return Affine3A::from_mat4(Mat4::from_cols_array_2d(&node.transform().matrix()));
        };
        let (translation, rotation, scale) = node.transform().decomposed();
        let vector = |track: &Option<Track>, at_rest: [f32; 3]| {
            track.as_ref().map_or(at_rest.into(), |track| track.at(time, Vec4::lerp).truncate())
        };
        let slerp = |a, b, share| unit(a).slerp(unit(b), share).into();
        let rotation = rotations.as_ref().map_or(rotation.into(), |track| track.at(time, slerp));
        Affine3A::from_scale_rotation_translation(
            vector(scales, scale),
            unit(rotation),
            vector(translations, translation),
        )
    }
}

fn unit(rotation: Vec4) -> Quat {
    Quat::from_vec4(rotation).normalize()
}

fn get_values_per_key(sampler: &Sampler) -> usize {
    if sampler.interpolation() == Interpolation::CubicSpline { 3 } else { 1 }
}

/// The sampler's output interleaves the morph targets.
fn read_weight_tracks(sampler: &Sampler, buffers: &Buffers) -> Result<Vec<Track>> {
    let weights = buffers.read_scalars(&sampler.output())?;
    let target_count = weights.len() / get_values_per_key(sampler) / sampler.input().count().max(1);
    let tracks = (0..target_count).map(|target| {
        let values = weights[target..].iter().step_by(target_count).copied().map(Vec4::splat);
        Track::new(sampler, values.collect(), buffers)
    });
    tracks.collect()
}

struct Track {
    interpolation: Interpolation,
    times: Vec<f32>,
    /// A spline has three for each time: the slope before, the value and the slope after.
    values: Vec<Vec4>,
}

impl Track {
    /// `values` has the elements of the sampler's output that belong to this track.
    fn new(sampler: &Sampler, values: Vec<Vec4>, buffers: &Buffers) -> Result<Self> {
        let (times, interpolation) =
            (buffers.read_scalars(&sampler.input())?, sampler.interpolation());
        let values_per_key = get_values_per_key(sampler);
        ensure!(
            !times.is_empty() && times.is_sorted() && values.len() == values_per_key * times.len(),
            "it needs ascending times, and {values_per_key} values for each"
        );
        Ok(Self { interpolation, times, values })
    }

    fn at(&self, time: f32, blend: impl Fn(Vec4, Vec4, f32) -> Vec4) -> Vec4 {
        let passed = self.times.partition_point(|key| *key <= time);
        let (before, after) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let span = self.times[after] - self.times[before];
        let t = if span > 0.0 { (time - self.times[before]) / span } else { 0.0 };
        match self.interpolation {
            Interpolation::Step => self.values[before],
            Interpolation::Linear => blend(self.values[before], self.values[after], t),
            Interpolation::CubicSpline => {
                let keys = self.values.as_chunks().0;
                let ([_, from, leaving], [arriving, to, _]) = (keys[before], keys[after]);
                from.lerp(to, t * t * (3.0 - 2.0 * t))
                    + span * t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(interpolation: Interpolation, values: &[f32]) -> [f32; 4] {
        let values = values.iter().copied().map(Vec4::splat).collect();
        let track = Track { interpolation, times: vec![1.0, 3.0], values };
        [0.0, 1.5, 3.0, 9.0].map(|time| track.at(time, Vec4::lerp).x)
    }

    #[test]
    fn a_track_interpolates_between_its_keys_and_holds_outside_them() {
        assert_eq!(samples(Interpolation::Step, &[1.0, 9.0]), [1.0, 1.0, 9.0, 9.0]);
        assert_eq!(samples(Interpolation::Linear, &[1.0, 9.0]), [1.0, 3.0, 9.0, 9.0]);
        // The cube of the time, which a spline follows exactly.
        let cube = [3.0, 1.0, 3.0, 27.0, 27.0, 27.0];
        assert_eq!(samples(Interpolation::CubicSpline, &cube), [1.0, 3.375, 27.0, 27.0]);
    }
}
