//! Scene files as people save them, and broken ones.

mod gltf;
mod obj;

use serde_json::{Value, json};

use crate::assert_exit;
use crate::studio::{FLOOR, Studio, create_four_colours};

#[track_caller]
fn assert_unreadable(studio: &Studio, scene: &str, cause: &str) {
    let output = studio.run(&format!("render {scene} -o out.png"));
    assert_exit(&output, 1, scene);
    assert_exit(&output, 1, cause);
    assert!(!studio.path("out.png").exists());
}

#[test]
fn files_from_windows_give_the_same_image() {
    let studio = Studio::with_gltf(|_| ());
    let library = "newmtl floor\nKd 0.9 0.1 0.1\nmap_Kd maps/white.png\n";
    std::fs::create_dir(studio.path("maps")).unwrap();
    studio.write_image("maps/white.png", image::RgbImage::from_pixel(1, 1, [255; 3].into()));
    studio.write("scene.obj", FLOOR);
    studio.write("scene.mtl", library);
    let render =
        || ["scene.obj", "scene.gltf"].map(|scene| studio.render(&format!("{scene} --size 8x8")));
    let clean = render();

    let from_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n\r\n"));
    studio.write("scene.obj", from_windows(FLOOR));
    studio.write("scene.mtl", from_windows(&library.replace('/', "\\")));
    studio.write(
        "scene.gltf",
        from_windows(&std::fs::read_to_string(studio.path("scene.gltf")).unwrap()),
    );
    assert!(render() == clean);

    studio.write("scene.mtl", library.replace('\n', "\r"));
    assert!(render() == clean);
}

#[test]
fn comments_continued_lines_and_short_forms_give_the_same_image() {
    let studio = Studio::with_floor("Kd 0.3 0.3 0.3");
    let clean = studio.render("scene.obj --size 8x8");
    let source =
        FLOOR.replace("vt 1 0", "vt 1").replace("2/2 ", "2/2 \\\n").replace("floor", "floor #2");
    studio.write("scene.obj", source.replace("4/4", "4/4 # a quad").replace("0 -1", "0 -1 # far"));
    studio.write("scene.mtl", "newmtl floor #2\nKd 0.3 # grey\n");
    assert!(studio.render("scene.obj --size 8x8") == clean);
}

#[test]
fn an_undefined_material_gets_a_warning_and_an_unused_one_is_not_read() {
    let studio = Studio::with_floor("");
    studio.write("scene.mtl", "newmtl wall\nmap_Kd lost.png\n");
    let output = studio.run("render scene.obj -o out.png --size 4x4");
    assert_exit(&output, 0, "defines the material \"floor\"");
}

#[test]
fn a_missing_or_unknown_file_is_named() {
    let studio = Studio::with_floor("map_Kd wood.png");
    assert_unreadable(&studio, "other.obj", "No such file");
    assert_unreadable(&studio, "scene.mtl", ".gltf, .glb or .obj");
    studio.render_with_warnings("scene.obj --size 4x4", &["wood.png"]);
    studio.write("wood.png", "not an image");
    studio.render_with_warnings("scene.obj --size 4x4", &["wood.png"]);

    let studio =
        Studio::with_gltf(|scene| scene["materials"][0]["emissiveTexture"] = json!({ "index": 0 }));
    studio.render_with_warnings("scene.gltf --size 4x4", &["map.png"]);
    studio.write("the square.bin", [0; 40]);
    assert_unreadable(&studio, "scene.gltf", "square.bin is short");
    std::fs::remove_file(studio.path("the square.bin")).unwrap();
    assert_unreadable(&studio, "scene.gltf", "square.bin");
}

#[test]
fn a_broken_obj_file_is_explained() {
    let studio = Studio::with_floor("");
    for (source, cause) in [
        ("".into(), "no triangles"),
        (FLOOR.replace("v -1 0 1", "v -1 0,5 1"), "line 3"),
        (FLOOR.replace("v -1 0 1", "v -1 inf 1"), "inf"),
        (FLOOR.replace("4/4", "9/4"), "line 11"),
    ] {
        studio.write("scene.obj", source);
        assert_unreadable(&studio, "scene.obj", cause);
    }
    for (material, cause) in [
        ("Kd red", "scene.mtl: line 2"),
        ("Kd 0.1 0.2", "`Kd 0.1 0.2`"),
        ("Ks 0 \\\n 0 0\nKe", "line 4"),
        ("Ns nan", "not finite"),
        ("Tr half", "`tr half` needs a finite number"),
    ] {
        assert_unreadable(&Studio::with_floor(material), "scene.obj", cause);
    }
}

#[test]
fn a_broken_gltf_file_is_explained() {
    let cases: [(&str, Value, &str); 9] = [
        ("/accessors/0/count", json!(4_000_000_000u32), "accessor 0 has 4000000000"),
        ("/accessors/0/count", json!("4"), "accessors[0].count"),
        ("/accessors/0/type", json!("SCALAR"), "accessor 0 is Scalar, and must have 3"),
        ("/asset/version", json!("1.0"), "only glTF 2"),
        ("/bufferViews/0/byteLength", json!(800), "buffer view 0"),
        ("/nodes/1", json!({ "children": [1] }), "own ancestor"),
        ("/nodes/1/mesh", json!(7), "nodes[1].mesh"),
        ("/meshes/0/primitives/0/mode", json!(1), "no triangles; points and lines"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "glTF"),
    ];
    for (place, value, cause) in cases {
        let studio = Studio::with_gltf(|scene| *scene.pointer_mut(place).unwrap() = value);
        assert_unreadable(&studio, "scene.gltf", cause);
    }
    let studio = Studio::with_gltf(|scene| {
        scene["materials"][0]["emissiveTexture"] = json!({ "index": 0 });
        scene["accessors"][1]["count"] = json!(3);
    });
    studio.write_image("map.png", create_four_colours());
    assert_unreadable(&studio, "scene.gltf", "3 texture coordinates");
    studio.edit_gltf(|scene| scene["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]));
    assert_unreadable(&studio, "scene.gltf", "unsupported extension KHR_draco_mesh_compression");
    studio.write("cut.gltf", "{\n\"asset\": {");
    assert_unreadable(&studio, "cut.gltf", "line 2");
}
