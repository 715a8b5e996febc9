//! `zluda-rt render`, on scenes whose radiance can be worked out by hand.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use glam::{Vec3, vec3};
use image::{Rgb32FImage, RgbaImage};
use serde_json::json;

use crate::assert_exit;
use crate::studio::{
    FLOOR, Studio, assert_near, assert_quadrants, create_four_colours, get_quadrants, mean,
};

#[test]
fn a_matte_floor_returns_its_albedo_of_an_even_sky() {
    let radiance = Studio::with_floor("Kd 0.2 0.5 0.8").floor_radiance("--background 2,1,1");
    assert_near(radiance, vec3(0.4, 0.5, 0.8), 0.01);
}

#[test]
fn an_area_light_gives_its_form_factor_with_or_without_a_sky() {
    let studio = Studio::with_floor("Kd 0.5 0.5 0.5\nnewmtl lamp\nKd 0 0 0\nKe 4 2 0");
    let lamp = "v -1 1 -1\nv -1 1 1\nv 1 1 1\nv 1 1 -1\nusemtl lamp\nf 5 6 7 8\n";
    studio.write("scene.obj", [FLOOR, lamp].concat());
    let covered = 4.0 / PI * FRAC_1_SQRT_2 * FRAC_1_SQRT_2.atan();
    let from_lamp = 0.5 * covered * vec3(4.0, 2.0, 0.0);
    assert_near(studio.floor_radiance("--background 0,0,0"), from_lamp, 0.01);
    let from_sky = 0.5 * (1.0 - covered);
    assert_near(studio.floor_radiance("--background 1,1,1"), from_lamp + from_sky, 0.02);
}

#[test]
fn a_small_bright_patch_of_the_environment_is_found_and_lies_where_it_should() {
    let studio = Studio::with_floor("Kd 1 1 1");
    // Around +x, and 45 degrees up.
    let is_lit = |x, y| (760..776).contains(&x) && (120..136).contains(&y);
    let map =
        Rgb32FImage::from_fn(1024, 512, |x, y| [if is_lit(x, y) { 500.0 } else { 0.0 }; 3].into());
    studio.write_image("sky.exr", map);
    let solid_angle = (16.0 * PI / 512.0).powi(2) * FRAC_1_SQRT_2;
    let expected = Vec3::splat(500.0 * solid_angle * FRAC_1_SQRT_2 / PI);
    assert_near(studio.floor_radiance("--environment sky.exr"), expected, 0.015);

    let view =
        studio.render("scene.obj --environment sky.exr --eye 0,1,0 --target 1,2,0 --size 15x15");
    assert_near(view[(7, 7)].0, Vec3::splat(500.0), 0.1);
}

#[test]
fn white_metal_and_glass_neither_make_nor_lose_light() {
    for material in ["illum 3\nKd 0 0 0\nKs 1 1 1\nNs 500", "illum 7\nNi 1.5"] {
        assert_near(
            Studio::with_floor(material).floor_radiance("--background 1,1,1"),
            Vec3::ONE,
            0.015,
        );
    }
}

#[test]
fn an_obj_texture_is_upright_and_its_alpha_cuts_holes() {
    let studio = Studio::with_floor("map_Kd map.png");
    studio.write_image(
        "map.png",
        image::imageops::resize(&create_four_colours(), 64, 64, image::imageops::Nearest),
    );
    let image =
        studio.render("scene.obj --eye 0,3.17,0 --size 8x8 --samples 1024 --background 1,1,1");
    assert_quadrants(&image, [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ONE], 0.06);
}

#[test]
fn a_gltf_texture_is_upright_and_decoded_from_srgb() {
    let studio =
        Studio::with_gltf(|scene| scene["materials"][0]["emissiveTexture"] = json!({ "index": 0 }));
    studio.write_image("map.png", create_four_colours());
    let image = studio.render("scene.gltf --size 8x8 --background 0,0,0");
    assert_quadrants(&image, [Vec3::X, Vec3::Y, Vec3::Z, Vec3::splat(0.5)], 0.01);
}

#[test]
fn a_normal_map_tilts_a_mirror_towards_the_top_of_the_texture() {
    let studio = Studio::with_gltf(|scene| {
        scene["materials"][0] = json!({ "normalTexture": { "index": 0 }, "pbrMetallicRoughness": { "roughnessFactor": 0 } });
        scene["cameras"][0]["perspective"]["yfov"] = json!(0.1);
    });
    studio.write_image("map.png", RgbaImage::from_pixel(1, 1, [128, 170, 248, 255].into()));
    let red_above = |_, y| if y < 16 { [1.0, 0.0, 0.0] } else { [0.0, 0.0, 1.0] }.into();
    studio.write_image("sky.exr", Rgb32FImage::from_fn(64, 32, red_above));
    assert_near(mean(&studio.render("scene.gltf --size 8x8 --environment sky.exr")), Vec3::X, 0.02);
}

#[test]
fn blended_opacity_lets_that_share_of_rays_through() {
    let studio = Studio::with_floor("Kd 0 0 0\nd 0.25");
    assert_near(studio.floor_radiance("--background 1,1,1"), Vec3::splat(0.75), 0.01);
}

#[test]
fn gltf_nodes_place_instances_through_their_parents() {
    let studio = Studio::with_gltf(|scene| {
        let nodes = scene["nodes"].as_array_mut().unwrap();
        nodes[1] = json!({ "scale": [0.5, 0.5, 0.5], "children": [2, 3, 4] });
        nodes.push(json!({ "mesh": 0, "translation": [1, 1, 0] }));
        nodes.push(json!({ "mesh": 0, "translation": [-1, -1, 0] }));
        nodes.push(json!({ "mesh": 0, "scale": [0, 0, 0] }));
    });
    let image = studio.render("scene.gltf --size 8x8 --background 0,0,0");
    assert_eq!(get_quadrants(&image), [Vec3::ZERO, Vec3::ONE, Vec3::ONE, Vec3::ZERO]);
}

#[test]
fn an_animated_node_is_placed_by_the_time_and_blurred_by_the_shutter() {
    // In two seconds the square slides out of the picture to the right.
    let studio = Studio::with_gltf(|_| ());
    let times = studio.add_accessor("SCALAR", &[0f32, 2.]);
    let translations = studio.add_accessor("VEC3", &[0f32, 0., 0., 2., 0., 0.]);
    studio.edit_gltf(|scene| {
        let channel = json!({ "sampler": 0, "target": { "node": 1, "path": "translation" } });
        scene["animations"] =
            json!([{ "channels": [channel], "samplers": [{ "input": times, "output": translations }] }]);
    });
    for (when, left, right) in
        [("", 1.0, 1.0), ("--time 1", 0.0, 1.0), ("--time 0 --shutter 2", 0.25, 0.75)]
    {
        let image = studio
            .render(&format!("scene.gltf --size 2x2 --samples 2000 --background 0,0,0 {when}"));
        assert_near(image[(0, 0)].0, Vec3::splat(left), 0.04);
        assert_near(image[(1, 0)].0, Vec3::splat(right), 0.04);
    }
}

#[test]
fn denoising_brings_a_quick_image_closer_to_a_slow_one() {
    let studio = Studio::new();
    let slow = studio.render("--size 96x54 --samples 128");
    let error = |arguments| {
        let quick = studio.render(&format!("--size 96x54 --samples 4 {arguments}"));
        quick.iter().zip(slow.iter()).map(|(a, b)| (a.min(1.0) - b.min(1.0)).powi(2)).sum::<f32>()
    };
    let (noisy, denoised) = (error(""), error("--denoise"));
    assert!(denoised < 0.6 * noisy, "{denoised} against {noisy}");
}

#[test]
fn the_built_in_scene_is_the_same_on_any_number_of_threads() {
    let studio = Studio::new();
    let image = studio.render("--size 64x36 --samples 3 --threads 1");
    assert!(image == studio.render("--size 64x36 --samples 3 --threads 3 --device cpu"));
    assert!((0.1..1.0).contains(&mean(&image).y), "{}", mean(&image));
}

#[test]
fn a_png_is_srgb() {
    let studio = Studio::with_floor("");
    let output = studio.run(
        "render scene.obj -o a.png --size 5x3 --eye 0,1,0 --target 0,2,0 --background 0,0.216,1000",
    );
    assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
    let image = image::open(studio.path("a.png")).unwrap().into_rgb8();
    assert_eq!((image.dimensions(), image[(0, 0)].0), ((5, 3), [0, 128, 255]));
}

#[test]
fn bad_options_are_refused_and_an_earlier_image_is_kept() {
    let studio = Studio::new();
    studio.write("a.png", "earlier");
    for (arguments, code, cause) in [
        ("-o a.gif", 1, ".png or .exr"),
        ("-o nowhere/a.png", 1, "cannot write nowhere/a.png"),
        ("-o a.png --size 0x10", 2, "WIDTHxHEIGHT"),
        ("-o a.png --size 99999x10", 2, "16384"),
        ("-o a.png --threads 0", 2, "--threads"),
        ("-o a.png --eye 1,nan,2", 2, "three numbers"),
        ("-o a.png --eye 1,1,1 --target 1,1,1", 1, "no direction"),
        ("-o a.png --environment none.hdr", 1, "none.hdr"),
        ("-o a.png --library none.so", 1, "none.so"),
        ("-o a.png --device abacus", 1, "abacus"),
    ] {
        assert_exit(&studio.run(&format!("render {arguments}")), code, cause);
    }
    assert_eq!(std::fs::read(studio.path("a.png")).unwrap(), b"earlier");
}
