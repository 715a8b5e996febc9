//! Triangle meshes, and the shapes that the built-in scenes are made of.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, UVec2, UVec3, Vec2, Vec3, uvec3, vec2, vec3};

/// There is one normal and one texture coordinate for each position.
#[derive(Clone, Default)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub texcoords: Vec<Vec2>,
    pub triangles: Vec<UVec3>,
}

impl Mesh {
    /// The image of the unit square under `point`, with two triangles to a cell.
    pub fn surface(cells: UVec2, point: impl Fn(Vec2) -> Vec3) -> Self {
        let row = cells.x + 1;
        let corners = (0..=cells.y).flat_map(|y| (0..row).map(move |x| UVec2::new(x, y)));
        let texcoords: Vec<_> = corners.map(|at| at.as_vec2() / cells.as_vec2()).collect();
        let triangles = (0..cells.y)
            .flat_map(|y| (0..cells.x).map(move |x| y * row + x))
            .flat_map(|i| [uvec3(i, i + 1, i + row + 1), uvec3(i, i + row + 1, i + row)]);
        let step = 0.5 / cells.as_vec2();
        let normal = |at: &Vec2| {
            // Just inside the edge, where a pole would have no tangents.
            let at = at.clamp(0.01 * step, 1.0 - 0.01 * step);
            let along = |step| point(at + step) - point(at - step);
            along(step * Vec2::X).cross(along(step * Vec2::Y)).normalize_or(Vec3::Y)
        };
        Self {
            positions: texcoords.iter().map(|at| point(*at)).collect(),
            normals: texcoords.iter().map(normal).collect(),
            triangles: triangles.collect(),
            texcoords,
        }
    }

    /// A square about the origin that faces up.
    pub fn square(side: f32) -> Self {
        Self::surface(UVec2::ONE, |at| side * vec3(at.x - 0.5, 0.0, 0.5 - at.y))
    }

    /// A sphere whose radius in each direction is `radius` of it.
    pub fn blob(cells: UVec2, radius: impl Fn(Vec3) -> f32) -> Self {
        Self::surface(cells, |at| {
            let (around, down) = (Vec2::from_angle(TAU * at.x), Vec2::from_angle(PI * at.y));
            let direction = vec3(around.x * down.y, down.x, around.y * down.y);
            direction * radius(direction)
        })
    }

    /// A tube along the torus knot that winds `turns.x` times about the y axis and `turns.y`
    /// times through the hole. `radius` takes the place along and around the tube.
    pub fn knot(cells: UVec2, turns: Vec2, radius: impl Fn(Vec2) -> f32) -> Self {
        let spine = |along: f32| {
            let [about, through] = (TAU * along * turns).to_array().map(Vec2::from_angle);
            let outward = vec3(about.x, 0.0, about.y);
            let offset = outward * through.x + Vec3::Y * through.y;
            (0.7 * outward + 0.3 * offset, offset)
        };
        Self::surface(cells, |at| {
            let (centre, offset) = spine(at.x);
            let tangent = (spine(at.x + 1e-3).0 - spine(at.x - 1e-3).0).normalize();
            let around = Vec2::from_angle(TAU * at.y);
            centre + radius(at) * (around.x * offset + around.y * offset.cross(tangent))
        })
    }

    /// Hilly ground about the origin; `height` takes x and z.
    pub fn terrain(cells: u32, side: f32, height: impl Fn(Vec2) -> f32) -> Self {
        Self::surface(UVec2::splat(cells), |at| {
            let ground = side * vec2(at.x - 0.5, 0.5 - at.y);
            vec3(ground.x, height(ground), ground.y)
        })
    }

    /// Adds a copy of `part`, which `self_from_part` may move, turn and scale evenly.
    pub fn append(&mut self, part: &Self, self_from_part: Affine3A) {
        let first = self.positions.len() as u32;
        self.positions.extend(part.positions.iter().map(|p| self_from_part.transform_point3(*p)));
        let turned = part.normals.iter().map(|n| self_from_part.transform_vector3(*n).normalize());
        self.normals.extend(turned);
        self.texcoords.extend(&part.texcoords);
        self.triangles.extend(part.triangles.iter().map(|corners| corners + first));
    }
}
