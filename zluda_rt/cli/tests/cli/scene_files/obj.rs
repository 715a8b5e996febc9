//! OBJ and MTL features, and the forms that exporters write.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use glam::{Vec3, vec3};
use image::{Rgb32FImage, imageops};

use crate::studio::{FLOOR, Studio, assert_near, assert_quadrants, create_four_colours, mean};

/// The floor fills the image. A matte floor's radiance equals its albedo.
const TOP_VIEW: &str =
    "scene.obj --eye 0,3.17,0 --target 0,0,0 --size 8x8 --samples 256 --background 1,1,1";
const RED: &str = "Kd 1 0 0";
/// The last quadrant is transparent.
const FOUR_COLOURS: [Vec3; 4] = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ONE];

fn create_textured_floor(material: &str) -> Studio {
    let studio = Studio::with_floor(material);
    studio.write_image(
        "map.png",
        imageops::resize(&create_four_colours(), 64, 64, imageops::Nearest),
    );
    studio
}

#[track_caller]
fn assert_uniform(image: &Rgb32FImage, expected: Vec3) {
    assert_quadrants(image, [expected; 4], 0.1);
}

#[test]
fn a_concave_polygon_leaves_its_notch_empty() {
    let studio = Studio::with_floor("Kd 0 0 0");
    let outline = [
        (-1., 1.),
        (1., 1.),
        (1., -1.),
        (0.5, -1.),
        (0.5, 0.5),
        (-0.5, 0.5),
        (-0.5, -1.),
        (-1., -1.),
    ];
    let vertices = outline.map(|(x, z): (f32, f32)| format!("v {x} 0 {z}\n")).concat();
    for face in ["1 2 3 4 5 6 7 8", "8 7 6 5 4 3 2 1"] {
        studio.write("scene.obj", format!("mtllib scene.mtl\nusemtl floor\n{vertices}f {face}\n"));
        let image = studio.render(TOP_VIEW);
        assert_near(image[(3, 3)].0, Vec3::ONE, 0.01);
        assert_near(mean(&image), Vec3::splat(1.5 / 4.0), 0.01);
    }
}

#[test]
fn faces_with_different_attributes_share_an_object() {
    let studio = create_textured_floor("map_Kd -clamp on map.png");
    // The top left triangle is textured. The other has the colour of the top left texel.
    for other_face in ["2//1 3//1 4//1", "2 3 4", "2/2 3 4//1", "-3/0/-1 -2/0/-1 -1/0/-1"] {
        let faces = format!("vn 0 1 0\nf {other_face}\nf 1/1/1 2/2/1 4/4/1");
        studio.write("scene.obj", FLOOR.replace("f 1/1 2/2 3/3 4/4", &faces));
        let image = studio.render(TOP_VIEW);
        assert_near(image[(5, 0)].0, Vec3::Y, 0.1);
        assert_near(image[(6, 6)].0, Vec3::X, 0.1);
    }
}

#[test]
fn a_smoothing_group_shares_normals_between_its_faces() {
    // At the shared edge, a smooth normal reflects the zenith and a flat one the horizon.
    let studio = Studio::with_floor("Kd 1 1 1\nPm 1\nPr 0");
    studio
        .write_image("sky.exr", Rgb32FImage::from_fn(64, 32, |_, y| [f32::from(y < 8); 3].into()));
    let vertices = "v 0 0 -1\nv 0 0 1\nv 1 -1 0\nv -1 -1 0";
    for (first, second, expected) in [("1", "1", 1.0), ("1", "2", 0.0), ("off", "off", 0.0)] {
        let faces = format!("s {first}\nf 1 2 3\ns {second}\nf 2 1 4");
        studio.write("scene.obj", format!("mtllib scene.mtl\nusemtl floor\n{vertices}\n{faces}"));
        assert_near(studio.floor_radiance("--environment sky.exr"), Vec3::splat(expected), 0.02);
    }
}

#[test]
fn no_break_spaces_separate_words() {
    let studio = Studio::with_floor(&RED.replace(' ', "\u{a0}"));
    studio.write("scene.obj", FLOOR.replace(' ', "\u{a0}"));
    assert_uniform(&studio.render(TOP_VIEW), Vec3::X);
}

#[test]
fn nan_normals_are_replaced_by_the_geometric_normal() {
    let studio = Studio::with_floor(RED);
    for nan in ["-nan(ind)", "-1.#IND00", "1.#QNAN", "NaN"] {
        let face = format!("vn {nan} {nan} {nan}\nf 1//1 2//1 3//1 4//1");
        studio.write("scene.obj", FLOOR.replace("f 1/1 2/2 3/3 4/4", &face));
        assert_uniform(&studio.render(TOP_VIEW), Vec3::X);
    }
}

#[test]
fn vertex_colours_apply_only_to_the_vertices_that_have_them() {
    let studio = Studio::new();
    let coloured = "v -1 0 -1 0 0 1\nv -1 0 1 0 0 1\nv 0 0 1 0 0 1\nv 0 0 -1 0 0 1\nf 1 2 3 4\n";
    let plain = "v 0 0 -1\nv 0 0 1\nv 1 0 1\nv 1 0 -1\nusemtl red\nf 5 6 7 8\n";
    studio.write("scene.obj", ["mtllib scene.mtl\n", coloured, plain].concat());
    studio.write("scene.mtl", format!("newmtl red\n{RED}"));
    assert_quadrants(&studio.render(TOP_VIEW), [Vec3::Z, Vec3::X, Vec3::Z, Vec3::X], 0.1);
}

#[test]
fn keywords_ignore_case_and_a_library_may_follow_its_use() {
    let studio = Studio::new();
    studio.write("scene.mtl", "NEWMTL floor\nkd 1 0 0\n");
    let body = FLOOR.replace("mtllib scene.mtl", "").to_uppercase().replace(" FLOOR", "\tfloor");
    studio.write("scene.obj", body + "MtlLib\tScene.MTL # materials\n");
    assert_uniform(&studio.render(TOP_VIEW), Vec3::X);
}

#[test]
fn names_are_compared_as_bytes() {
    let studio = create_textured_floor("");
    std::fs::rename(studio.path("map.png"), studio.path("").join(OsStr::from_bytes(b"\xe4.png")))
        .unwrap();
    studio.write("scene.mtl", b"newmtl \xe0\xe1\nmap_Kd \xe4.png\nnewmtl \xe2\xe3\nKd 0 0 0\n");
    let (head, tail) = FLOOR.split_once("floor").unwrap();
    studio.write("scene.obj", [head.as_bytes(), b"\xe0\xe1", tail.as_bytes()].concat());
    assert_quadrants(&studio.render(TOP_VIEW), FOUR_COLOURS, 0.1);
}

#[test]
fn a_utf16_file_matches_names_in_a_utf8_library() {
    let studio = Studio::new();
    studio.write("scene.mtl", format!("newmtl böden\n{RED}"));
    let source = format!("\u{feff}{}", FLOOR.replace("floor", "böden"));
    studio.write("scene.obj", source.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_uniform(&studio.render(TOP_VIEW), Vec3::X);
}

#[test]
fn one_statement_lists_several_libraries_and_the_first_has_priority() {
    let studio = Studio::with_floor("Kd 0 0 1");
    studio.write("walls.mtl", "newmtl wall\n");
    studio.write("red paint.mtl", format!("newmtl floor\n{RED}"));
    studio.write("scene.obj", FLOOR.replace("scene.mtl", "walls.mtl red paint.mtl scene.mtl"));
    assert_uniform(&studio.render(TOP_VIEW), Vec3::X);
}

#[test]
fn a_missing_library_gives_one_warning_and_the_default_material() {
    let studio = Studio::new();
    studio.write("scene.obj", FLOOR);
    assert_uniform(&studio.render_with_warnings(TOP_VIEW, &["scene.mtl"]), Vec3::splat(0.7));
}

#[test]
fn exported_forms_of_a_texture_statement_give_the_texture() {
    for material in [
        "illum 4\nKd 0 0 0\nKa 0 0 0\nTf 1 1 1\nNi 1\nmap_Kd map.png",
        "map_Kd -s 1 1 1 -o 0 0 -bm 1.000 -mm 0 1 -blendu on map.png",
        "map_Kd C:\\art work\\map.png",
        "map_Kd /exported/elsewhere/map.png",
        "MAP_KD \"Map.PNG\"",
        "map_Kd map.png\nmap_d map.png",
    ] {
        assert_quadrants(&create_textured_floor(material).render(TOP_VIEW), FOUR_COLOURS, 0.1);
    }
}

#[test]
fn texture_options_scale_and_offset_the_coordinates() {
    for (options, expected) in [
        ("-s 0.4 0.4 1", Vec3::Z),
        ("-s 0.4 0.4 -o 0.5 0.5", Vec3::Y),
        ("-clamp on -o -2 2", Vec3::X),
    ] {
        let studio = create_textured_floor(&format!("map_Kd {options} map.png"));
        assert_uniform(&studio.render(TOP_VIEW), expected);
    }
}

#[test]
fn an_emission_map_multiplies_its_factor() {
    let image = create_textured_floor("Kd 0 0 0\nKe 2 2 2\nmap_Ke map.png").render(TOP_VIEW);
    assert_quadrants(&image, [2.0 * Vec3::X, 2.0 * Vec3::Y, 2.0 * Vec3::Z, Vec3::ONE], 0.02);
}

#[test]
fn pbr_statements_select_a_metal() {
    let radiance =
        Studio::with_floor("Kd 1 0.5 0\nPm 1\nPr 0").floor_radiance("--background 1,1,1");
    assert_near(radiance, vec3(1.0, 0.5, 0.0), 0.005);
}

#[test]
fn tr_is_the_complement_of_d_which_has_priority() {
    for (statements, expected) in [("Tr 0.75", 0.75), ("d 0.75\nTr 0.75", 0.25)] {
        let studio = Studio::with_floor(&format!("Kd 0 0 0\n{statements}"));
        assert_near(studio.floor_radiance("--background 1,1,1"), Vec3::splat(expected), 0.01);
    }
}

#[test]
fn each_ignored_feature_gives_one_warning() {
    let studio = create_textured_floor("map_Kd -mm 0.2 1 map.png\nbump map.png\nPs 1\nPc 0");
    studio.write(
        "scene.obj",
        format!("{FLOOR}l 1 2\nl 2 3 4\np 1\ncstype bezier\nend\ncall a.obj\n"),
    );
    let expected = ["`-mm`", "`bump`", "`ps`", "points and lines", "free-form", "`call`"];
    assert_quadrants(&studio.render_with_warnings(TOP_VIEW, &expected), FOUR_COLOURS, 0.1);
}
