//! glTF features. The default square emits a radiance of 1 and fills the image.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use glam::{Mat4, Vec3, vec3};
use image::{Rgb32FImage, RgbaImage};
use serde_json::{Value, json};

use crate::studio::{Studio, assert_near, assert_quadrants, create_four_colours, mean};

const BLACK_BACKGROUND: &str = "scene.gltf --size 8x8 --background 0,0,0";
const WHITE_BACKGROUND: &str = "scene.gltf --size 8x8 --samples 256 --background 1,1,1";

fn get_primitive(scene: &mut Value) -> &mut Value {
    &mut scene["meshes"][0]["primitives"][0]
}

fn append_node(scene: &mut Value, node: Value) {
    let nodes = scene["nodes"].as_array_mut().unwrap();
    let index = nodes.len();
    nodes.push(node);
    scene["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
}

/// A smooth metal, which reflects its base colour of a white background.
fn create_mirror() -> Value {
    json!({ "pbrMetallicRoughness": { "roughnessFactor": 0 } })
}

/// `expected` has the radiance of each quadrant, in row-major order.
#[track_caller]
fn assert_coverage(image: &Rgb32FImage, expected: [u8; 4]) {
    assert_quadrants(image, expected.map(|value| Vec3::splat(value.into())), 0.001);
}

#[test]
fn vertex_colours_multiply_the_base_colour_and_opacity() {
    let studio = Studio::with_gltf(|scene| {
        scene["materials"][0] = create_mirror();
        scene["materials"][0]["alphaMode"] = json!("BLEND");
    });
    let rgb = studio.add_accessor("VEC3", &[0f32, 0., 1.].repeat(4));
    let rgba = studio.add_accessor("VEC4", &[0u8, 255, 0, 51].repeat(4));
    studio.edit_gltf(|scene| scene["accessors"][rgba]["normalized"] = json!(true));
    for (accessor, expected) in [(rgb, Vec3::Z), (rgba, vec3(0.8, 1.0, 0.8))] {
        studio.edit_gltf(|scene| get_primitive(scene)["attributes"]["COLOR_0"] = json!(accessor));
        assert_near(mean(&studio.render(WHITE_BACKGROUND)), expected, 0.02);
    }
}

#[test]
fn each_texture_has_its_own_coordinate_set_and_transform() {
    let studio = Studio::with_gltf(|scene| scene["materials"][0] = create_mirror());
    studio.write_image("map.png", create_four_colours());
    let blue_texel = studio.add_accessor("VEC2", &[0.25f32, 0.75].repeat(4));
    studio.edit_gltf(|scene| {
        let create_texture = |transform: Value| json!({ "index": 0, "extensions": { "KHR_texture_transform": transform } });
        get_primitive(scene)["attributes"]["TEXCOORD_1"] = json!(blue_texel);
        let material = &mut scene["materials"][0];
        material["pbrMetallicRoughness"]["baseColorTexture"] = create_texture(json!({ "texCoord": 1 }));
        material["emissiveFactor"] = json!([1, 1, 0]);
        material["emissiveTexture"] = create_texture(json!({ "offset": [0.5, 0] }));
    });
    let expected = [vec3(0., 1., 1.), vec3(1., 0., 1.), vec3(0.5, 0.5, 1.), Vec3::Z];
    assert_quadrants(&studio.render(WHITE_BACKGROUND), expected, 0.03);
}

#[test]
fn a_normal_texture_has_its_own_transform() {
    let studio = Studio::with_gltf(|scene| {
        let extensions = json!({ "KHR_texture_transform": { "rotation": PI } });
        scene["materials"][0] = create_mirror();
        scene["materials"][0]["normalTexture"] = json!({ "index": 0, "extensions": extensions });
        scene["cameras"][0]["perspective"]["yfov"] = json!(0.1);
    });
    // Without the rotation, this normal reflects the upper hemisphere.
    studio.write_image("map.png", RgbaImage::from_pixel(1, 1, [128, 170, 248, 255].into()));
    studio.write_image(
        "sky.exr",
        Rgb32FImage::from_fn(64, 32, |_, y| [f32::from(y >= 16); 3].into()),
    );
    assert_near(
        mean(&studio.render("scene.gltf --size 8x8 --environment sky.exr")),
        Vec3::ONE,
        0.02,
    );
}

#[test]
fn an_accessor_without_a_view_has_zeros_under_its_sparse_values() {
    let studio = Studio::with_gltf(|_| ());
    let indices = studio.add_accessor("SCALAR", &[0u8, 2, 3]);
    let values = studio.add_accessor("VEC3", &[0f32, 1., 0., 1., 1., 0., 1., 0., 0.]);
    let zeros = json!({ "componentType": 5126, "count": 4, "type": "VEC3" });
    studio.edit_gltf(|scene| {
        let [indices, values] =
            [indices, values].map(|index| scene["accessors"][index]["bufferView"].clone());
        scene["accessors"][0] = zeros.clone();
        scene["accessors"][0]["sparse"] = json!({
            "count": 3,
            "indices": { "bufferView": indices, "componentType": 5121 },
            "values": { "bufferView": values },
        });
        scene["accessors"][1] = zeros;
        get_primitive(scene)["attributes"] = json!({ "POSITION": 0, "NORMAL": 1, "_CUSTOM": 1 });
    });
    assert_coverage(&studio.render(BLACK_BACKGROUND), [0, 1, 0, 0]);
}

#[test]
fn quantized_positions_are_read() {
    let studio =
        Studio::with_gltf(|scene| scene["extensionsRequired"] = json!(["KHR_mesh_quantization"]));
    let positions = studio.add_accessor("VEC3", &[-1i8, 1, 0, -1, 0, 0, 0, 1, 0, 0, 0, 0]);
    studio.edit_gltf(|scene| get_primitive(scene)["attributes"]["POSITION"] = json!(positions));
    assert_coverage(&studio.render(BLACK_BACKGROUND), [1, 0, 0, 0]);
}

#[test]
fn gpu_instances_are_transformed_inside_their_node() {
    let studio = Studio::with_gltf(|scene| scene["nodes"][1]["scale"] = json!([0.5, 0.5, 0.5]));
    // The rotation turns each horizontal bar upright.
    let attributes = json!({
        "TRANSLATION": studio.add_accessor("VEC3", &[-1.25f32, 1., 0., 1.25, 1., 0., 1.25, -1., 0.]),
        "ROTATION": studio.add_accessor("VEC4", &[0., 0., FRAC_1_SQRT_2, FRAC_1_SQRT_2].repeat(3)),
        "SCALE": studio.add_accessor("VEC3", &[1f32, 0.3, 1.].repeat(3)),
    });
    studio.edit_gltf(|scene| {
        scene["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
        scene["nodes"][1]["extensions"] =
            json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    });
    assert_coverage(&studio.render(BLACK_BACKGROUND), [1, 1, 0, 1]);
}

#[test]
fn a_skin_follows_its_joints_and_ignores_the_transform_of_its_node() {
    let studio = Studio::with_gltf(|scene| {
        scene["nodes"][1] = json!({ "mesh": 0, "skin": 0, "scale": [0.01, 0.01, 0.01] });
        append_node(scene, json!({ "translation": [2, 0, 0] }));
        append_node(scene, json!({}));
    });
    let joints = studio.add_accessor("VEC4", &[0u8, 1, 0, 0].repeat(4));
    let weights = studio.add_accessor("VEC4", &[0.5f32, 0.5, 0., 0.].repeat(4));
    let matrices = [Mat4::IDENTITY, Mat4::from_translation(2.0 * Vec3::Y)]
        .map(|matrix| matrix.to_cols_array());
    let inverse_binds = studio.add_accessor("MAT4", matrices.as_flattened());
    studio.edit_gltf(|scene| {
        get_primitive(scene)["attributes"] =
            json!({ "POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights });
        scene["skins"] = json!([{ "joints": [2, 3], "inverseBindMatrices": inverse_binds }]);
    });
    assert_coverage(&studio.render(BLACK_BACKGROUND), [0, 1, 0, 0]);
}

#[test]
fn morph_weights_come_from_the_animation_or_the_node_or_the_mesh() {
    let studio = Studio::with_gltf(|_| ());
    let targets = [[2f32, 0., 0.], [0., 2., 0.]]
        .map(|offset| json!({ "POSITION": studio.add_accessor("VEC3", &offset.repeat(4)) }));
    let sampler = json!({
        "input": studio.add_accessor("SCALAR", &[0f32, 2.]),
        "output": studio.add_accessor("SCALAR", &[0f32, 0., -1., 1.]),
    });
    studio.edit_gltf(|scene| {
        get_primitive(scene)["targets"] = json!(targets);
        scene["meshes"][0]["weights"] = json!([0.5, 0]);
        let channel = json!({ "sampler": 0, "target": { "node": 1, "path": "weights" } });
        scene["animations"] = json!([{ "channels": [channel], "samplers": [sampler] }]);
    });
    assert_coverage(&studio.render(BLACK_BACKGROUND), [0, 1, 0, 1]);
    studio.edit_gltf(|scene| scene["nodes"][1]["weights"] = json!([0, 0.5]));
    assert_coverage(&studio.render(BLACK_BACKGROUND), [1, 1, 0, 0]);
    let arguments = format!("{BLACK_BACKGROUND} --time 1 --shutter 0.5");
    assert_coverage(&studio.render_with_warnings(&arguments, &["not blurred"]), [1, 0, 0, 0]);
}

#[test]
fn punctual_lights_give_their_irradiance() {
    let directional = json!({ "type": "directional", "intensity": 2, "color": [1, 0.5, 0] });
    let point = json!({ "type": "point", "intensity": 8 });
    let limited = json!({ "type": "point", "intensity": 8, "range": 4 });
    let spot = json!({ "type": "spot", "intensity": 8, "spot": { "outerConeAngle": 0.2 } });
    // The lights are at (x, 0, 2).
    for (lights, x, irradiance) in [
        (vec![&directional], 5, vec3(2.0, 1.0, 0.0)),
        (vec![&point], 0, Vec3::splat(2.0)),
        (vec![&limited], 0, Vec3::splat(2.0 * 15.0 / 16.0)),
        (vec![&spot], 0, Vec3::splat(2.0)),
        (vec![&spot], 1, Vec3::ZERO),
        (vec![&directional, &point], 0, vec3(4.0, 3.0, 2.0)),
    ] {
        let studio = Studio::with_gltf(|scene| {
            scene["materials"][0] = json!({ "pbrMetallicRoughness": { "metallicFactor": 0 } });
            scene["cameras"][0]["perspective"]["yfov"] = json!(0.01);
            scene["extensions"] = json!({ "KHR_lights_punctual": { "lights": lights } });
            for index in 0..lights.len() {
                let extensions = json!({ "KHR_lights_punctual": { "light": index } });
                append_node(scene, json!({ "translation": [x, 0, 2], "extensions": extensions }));
            }
        });
        // At normal incidence a white dielectric of roughness 1 reflects 0.96 + 0.04 / 4.
        assert_near(mean(&studio.render(BLACK_BACKGROUND)), irradiance * 0.97 / PI, 0.015);
    }
}

#[test]
fn an_invisible_node_hides_its_descendants() {
    let studio = Studio::with_gltf(|scene| {
        let extensions = json!({ "KHR_node_visibility": { "visible": false } });
        scene["nodes"][1]["translation"] = json!([1, 0, 0]);
        append_node(scene, json!({ "children": [3], "extensions": extensions }));
        scene["nodes"].as_array_mut().unwrap().push(json!({ "mesh": 0 }));
    });
    assert_coverage(&studio.render(BLACK_BACKGROUND), [0, 1, 0, 1]);
}

#[test]
fn each_ignored_feature_gives_one_warning() {
    let studio = Studio::with_gltf(|scene| {
        scene["extensionsUsed"] =
            json!(["KHR_materials_sheen", "KHR_animation_pointer", "KHR_xmp"]);
        scene["extensionsRequired"] = json!(["KHR_materials_sheen"]);
        scene["materials"][0]["occlusionTexture"] = json!({ "index": 0 });
        scene["materials"][0]["extensions"] =
            json!({ "KHR_materials_transmission": { "transmissionFactor": 0.2 } });
        scene["cameras"][0] = json!({ "type": "orthographic", "orthographic": { "xmag": 1, "ymag": 1, "znear": 0, "zfar": 9 } });
        let channel = json!({ "sampler": 0, "target": { "path": "pointer" } });
        scene["animations"] =
            json!([{ "channels": [channel], "samplers": [{ "input": 0, "output": 0 }] }]);
        scene["scenes"].as_array_mut().unwrap().push(json!({}));
        let primitives = scene["meshes"][0]["primitives"].as_array_mut().unwrap();
        primitives
            .extend([0, 1].map(|mode| json!({ "attributes": { "POSITION": 0 }, "mode": mode })));
    });
    let expected =
        ["sheen", "pointer", "occlusion", "transmission", "orthographic", "points and lines"];
    let arguments = format!("{BLACK_BACKGROUND} --time 0 --eye 0,0,1");
    assert_coverage(&studio.render_with_warnings(&arguments, &expected), [1; 4]);
}

#[test]
fn a_binary_file_gives_the_same_image_as_text() {
    let studio = Studio::with_gltf(|_| ());
    let expected = studio.render("scene.gltf --size 8x8 --eye 1,2,5");
    let binary = std::fs::read(studio.path("the square.bin")).unwrap();
    studio.edit_gltf(|scene| scene["buffers"][0] = json!({ "byteLength": binary.len() }));
    let mut json = std::fs::read(studio.path("scene.gltf")).unwrap();
    json.resize(json.len().next_multiple_of(4), b' ');
    let encode_length = |length: usize| (length as u32).to_le_bytes();
    let encode_chunk = |tag: &[u8], data: &[u8]| [&encode_length(data.len()), tag, data].concat();
    let chunks = [encode_chunk(b"JSON", &json), encode_chunk(b"BIN\0", &binary)].concat();
    studio.write(
        "scene.glb",
        [&b"glTF\x02\0\0\0"[..], &encode_length(12 + chunks.len()), &chunks].concat(),
    );
    assert!(studio.render("scene.glb --size 8x8 --eye 1,2,5") == expected);
}
