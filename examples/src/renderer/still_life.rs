//! The built-in scene, which has one of each thing that the renderer can draw.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Affine3A, Quat, Vec2, Vec3, Vec4, uvec2, vec2, vec3};

use super::scene::{Input, Material, Opacity, Part, Pattern, Scattering, Scene, Texture, View};
use crate::common::{Mesh, Random, paint};

pub fn create() -> Scene {
    let view = View::towards(vec3(0.6, 2.3, 9.0), vec3(0.0, 1.1, 0.0), 28f32.to_radians());
    let mut scene = Scene { view: Some(view), ..Scene::default() };
    let ball = || Mesh::blob(uvec2(128, 64), |_| 1.0);

    let mut floor = Material::glossy(vec3(0.42, 0.39, 0.35), 0.22, 0.0);
    floor.colour.pattern = Some(Pattern::Checker { frequency: 150.0 });
    add(&mut scene, Mesh::square(180.0), floor, [Affine3A::from_rotation_y(0.6)]);

    let knot = Mesh::knot(uvec2(768, 48), vec2(2.0, 5.0), |_| 0.125);
    let upright = Quat::from_rotation_y(0.25)
        * Quat::from_rotation_x(FRAC_PI_2)
        * Quat::from_rotation_y(FRAC_PI_2);
    let place =
        Affine3A::from_scale_rotation_translation(Vec3::splat(1.35), upright, vec3(0.0, 1.3, -0.6));
    add(&mut scene, knot, Material::glossy(vec3(1.0, 0.7, 0.3), 0.24, 1.0), [place]);

    let scattering = Scattering::Glass { refractive_index: 1.5 };
    let glass = Material { scattering, ..Material::matte(vec3(0.93, 0.99, 0.98)) };
    add(&mut scene, ball(), glass, [resting(vec2(-2.45, 1.5), 0.72)]);
    add(
        &mut scene,
        ball(),
        Material::glossy(Vec3::splat(0.9), 0.05, 1.0),
        [resting(vec2(-2.7, -4.5), 0.9)],
    );

    let striped = striped(&mut scene);
    let tilt = Affine3A::from_rotation_z(0.6);
    add(&mut scene, ball(), striped, [resting(vec2(1.25, 2.2), 0.48) * tilt]);

    let (lattice, lantern) = (lattice(&mut scene), resting(vec2(2.75, 0.2), 0.9));
    add(&mut scene, ball(), lattice, [lantern]);
    let flame =
        Material { emission: Vec4::new(16.0, 4.0, 0.6, 0.0).into(), ..Material::matte(Vec3::ZERO) };
    let bulb = Mesh::blob(uvec2(24, 12), |_| 0.28);
    add(&mut scene, bulb, flame, [lantern]);

    let mut random = Random::new(3, 0);
    let colours =
        [vec3(0.7, 0.04, 0.03), vec3(0.02, 0.3, 0.35), vec3(0.85, 0.5, 0.03), vec3(0.04, 0.1, 0.5)];
    for (first, colour) in colours.into_iter().enumerate() {
        // A sunflower's spiral keeps the beads apart.
        let beads = (12 + first..260).step_by(colours.len()).map(|index| {
            let at = 0.95 * (index as f32).sqrt() * Vec2::from_angle(2.399_963 * index as f32);
            resting(at, random.between(0.1..0.24))
        });
        let in_view = beads.filter(|place| place.translation.z < 4.0);
        add(&mut scene, ball(), Material::glossy(colour, 0.12, 0.0), in_view);
    }
    scene
}

fn add(
    scene: &mut Scene,
    mesh: Mesh,
    material: Material,
    places: impl IntoIterator<Item = Affine3A>,
) {
    let material = scene.add_material(material);
    scene.add_model(
        vec![Part { mesh, material, ..Part::default() }],
        places.into_iter().map(|place| vec![place]),
    );
}

/// Where a unit ball goes to lie on the floor.
fn resting(at: Vec2, radius: f32) -> Affine3A {
    Affine3A::from_translation(vec3(at.x, radius, at.y)) * Affine3A::from_scale(Vec3::splat(radius))
}

fn painted(scene: &mut Scene, colour: impl Fn(Vec2) -> Vec4) -> Input {
    let image = scene.add_image(paint(uvec2(1024, 512), colour));
    Input { pattern: Some(Pattern::Image(Texture::colours(image))), ..Vec4::ONE.into() }
}

fn striped(scene: &mut Scene) -> Material {
    let colour = painted(scene, |at| {
        let stripe = 0.5 + 6.0 * (TAU * (6.0 * at.x + 2.0 * at.y)).sin();
        vec3(0.95, 0.93, 0.88).lerp(vec3(0.8, 0.1, 0.1), stripe.clamp(0.0, 1.0)).extend(1.0)
    });
    Material { colour, ..Material::glossy(Vec3::ONE, 0.15, 0.0) }
}

fn lattice(scene: &mut Scene) -> Material {
    let colour = painted(scene, |at| {
        let diagonals = vec2(14.0 * at.x + 7.0 * at.y, 14.0 * at.x - 7.0 * at.y);
        let from_bar = (diagonals.fract_gl() - 0.5).abs().min_element();
        vec3(0.1, 0.42, 0.45).extend(0.5 + 20.0 * (0.16 - from_bar))
    });
    Material { colour, opacity: Opacity::CutOut(0.5), ..Material::glossy(Vec3::ONE, 0.25, 0.0) }
}
