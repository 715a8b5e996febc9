//! Edits that change nothing leave the scene's tables alone, as the usage report shows.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};

use crate::support::*;

thread_local!(static HAS_RESOLVED: Cell<bool> = const { Cell::new(false) });

/// Launches, and returns whether that wrote the tables again.
fn launch_resolves(rig: &Rig) -> Result<bool> {
    unsafe extern "C" fn listen(_: i32, tag: *const c_char, _: *const c_char, _: *mut c_void) {
        // SAFETY: the library passes a string.
        if unsafe { CStr::from_ptr(tag) } == c"RESOLVE" {
            HAS_RESOLVED.set(true);
        }
    }
    // SAFETY: the callback uses no data.
    rig.call(|api, this| unsafe {
        (api.context_set_usage_report_callback)(this, Some(listen), 3, std::ptr::null_mut())
    })?;
    rig.trace(RAY)?.assert_base_hit();
    Ok(HAS_RESOLVED.take())
}

#[test]
fn setters_that_are_given_the_current_value_do_nothing() -> Result {
    let rig = Rig::probe()?;
    let (material, closest_hit) = (rig.material()?, rig.load("record_hit")?);
    let (geometry, intersection) = (rig.plates(&[plate(1.0)])?, rig.load("intersect_plate")?);
    let vertices = Strided::whole(rig.input_buffer(Format::FLOAT3, &TRIANGLE)?)?;
    let indices = Strided::whole(rig.input_buffer(Format::UNSIGNED_INT3, &[[0u32, 1, 2]])?)?;
    let mesh = rig.mesh(&[TRIANGLE])?;
    let instances =
        [rig.triangle_instance(mesh, &[material])?, rig.instance(geometry, &[material])?];
    let leaf = rig.geometry_group(&instances)?;
    let identity = translation(0.0, 0.0, 0.0);
    let transform = rig.transform(&identity, leaf)?;
    let top = rig.group(&[transform.into()])?;
    let set_all = || {
        rig.set_entry_point_count(1)?;
        rig.set_ray_type_count(1)?;
        rig.set("top", top)?;
        material.set_closest_hit_program(0, closest_hit)?;
        geometry.set_intersection_program(intersection)?;
        geometry.set_primitive_count(1)?;
        geometry.set_motion_steps(1)?;
        geometry.set_motion_range(0.0, 1.0)?;
        mesh.set_vertices(3, vertices)?;
        mesh.set_indices(indices)?;
        mesh.set_material_count(1)?;
        mesh.set_flags(0, GeometryFlags::NONE)?;
        mesh.set_pre_transform(identity.first_chunk().unwrap())?;
        instances[0].set_triangles(mesh)?;
        instances[1].set_materials(&[material])?;
        leaf.set_children(&instances)?;
        leaf.set_flags(InstanceFlags::NONE)?;
        transform.set_child(leaf.into())?;
        transform.set_matrix(&identity)?;
        top.set_children(&[transform.into()])?;
        top.set_acceleration(top.acceleration()?)?;
        top.set_visibility_mask(0xff)
    };
    for is_first in [true, false] {
        set_all()?;
        assert_eq!(launch_resolves(&rig)?, is_first);
    }
    top.set_visibility_mask(1)?;
    assert!(launch_resolves(&rig)?);
    Ok(())
}

#[test]
fn a_variable_that_no_program_uses_is_no_edit() -> Result {
    let rig = Rig::base_scene()?;
    assert!(launch_resolves(&rig)?);
    let variable = rig.declare("unused")?;
    assert!(!launch_resolves(&rig)?);
    variable.set(rig.load("record_hit")?)?;
    assert!(!launch_resolves(&rig)?);
    rig.remove(variable)?;
    assert!(!launch_resolves(&rig)?);
    rig.set("tag", 1)?;
    assert!(launch_resolves(&rig)?);
    Ok(())
}
