//! Parses and validates the JSON. The `gltf` crate rejects some files that can be rendered, so its
//! input and its errors are filtered.

use anyhow::{Result, ensure};
use gltf::json::validation::{Error, Validate};
use gltf::json::{Path, Root};
use gltf::{Document, Glb, Gltf};
use serde_json::{Value, json};

use crate::renderer::scene::Scene;

const SUPPORTED_EXTENSIONS: [&str; 10] = [
    "EXT_mesh_gpu_instancing",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_transmission",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    // Metadata.
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

pub fn parse_document(bytes: &[u8], scene: &mut Scene) -> Result<Gltf> {
    let (mut json, blob): (Value, _) = if bytes.starts_with(b"glTF") {
        let glb = Glb::from_slice(bytes)?;
        (serde_json::from_slice(&glb.json)?, glb.bin.map(Vec::from))
    } else {
        (serde_json::from_slice(bytes)?, None)
    };
    if let Some(version) = json["asset"]["version"].as_str() {
        ensure!(version.starts_with('2'), "asset.version is {version:?}; only glTF 2 is supported");
    }
    normalize_json(&mut json, scene);
    let root: Root = serde_path_to_error::deserialize(json)?;
    check_extensions(&root, scene)?;
    validate_root(&root)?;
    Ok(Gltf { document: Document::from_json_without_validation(root), blob })
}

fn get_elements<'a>(
    object: &'a mut Value,
    key: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

fn normalize_json(json: &mut Value, scene: &mut Scene) {
    for object in get_elements(json, "scenes").filter_map(Value::as_object_mut) {
        object.entry("nodes").or_insert(json!([]));
    }
    // An extension defines the target of a channel without a node.
    let animations = get_elements(json, "animations");
    for channels in animations.filter_map(|animation| animation.get_mut("channels")?.as_array_mut())
    {
        channels.retain(|channel| channel["target"].get("node").is_some());
    }
    // The crate silently drops these attributes.
    let primitives = get_elements(json, "meshes").flat_map(|mesh| get_elements(mesh, "primitives"));
    let targets = primitives.flat_map(|primitive| get_elements(primitive, "targets"));
    let mut attributes =
        targets.filter_map(|target| target.as_object()).flat_map(|target| target.keys());
    if attributes.any(|name| name.starts_with("TEXCOORD_") || name.starts_with("COLOR_")) {
        scene.add_warning("morph targets for texture coordinates and colours are ignored");
    }
}

fn check_extensions(root: &Root, scene: &mut Scene) -> Result<()> {
    let extensions = root.extensions_used.iter().chain(&root.extensions_required);
    for name in extensions.filter(|name| !SUPPORTED_EXTENSIONS.contains(&name.as_str())) {
        let affects_only_shading = name.contains("_materials_") || name.contains("_texture_");
        ensure!(
            affects_only_shading || !root.extensions_required.contains(name),
            "it requires the unsupported extension {name}"
        );
        scene.add_warning(format!("the extension {name} is not supported"));
    }
    Ok(())
}

fn validate_root(root: &Root) -> Result<()> {
    const OPTIONAL_FIELDS: [&str; 4] = [".bufferView", ".min", ".max", "[\"POSITION\"]"];
    let mut errors = Vec::new();
    root.validate(root, Path::new, &mut |get_path, error| {
        let path = get_path();
        let is_tolerated = match error {
            Error::Unsupported => path.as_str().starts_with("extensionsRequired"),
            Error::Missing => OPTIONAL_FIELDS.iter().any(|field| path.as_str().ends_with(field)),
            // Attributes with unknown semantics are never read.
            Error::Invalid => path.as_str().contains(".attributes["),
            _ => false,
        };
        if !is_tolerated {
            errors.push((path, error));
        }
    });
    ensure!(errors.is_empty(), gltf::Error::Validation(errors));
    Ok(())
}
