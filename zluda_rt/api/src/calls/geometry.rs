//! What is particular to custom geometry, materials and instances.

use super::*;

fn set_surface(cx: &mut Session, instance: InstanceKey, surface: Surface) -> Result<()> {
    cx.set_field(instance, |instance| &mut instance.surface, Some(surface))
}

/// NULL if the instance has the other kind of geometry.
fn surface(cx: &Session, instance: InstanceKey, kind: Kind) -> Result<Handle> {
    Ok(cx.reference(cx.get(instance)?.surface.map(Object::from).filter(|it| it.kind() == kind)))
}

macro_rules! hit_programs {
    ($($field:ident $set:ident $get:ident;)*) => { entry_points! {$(
        $set(this: MaterialKey, ray_type: u32, program: Handle) => |cx| {
            let program = cx.optional(program)?;
            if cx.hit_programs(this, ray_type)?.$field == program {
                return Ok(());
            }
            cx.edit_hit_programs(this, ray_type).map(|programs| programs.$field = program)
        };
        $get(this: MaterialKey, ray_type: u32, out: Out<Handle>) =>
            |cx| out.write(cx.reference(cx.hit_programs(this, ray_type)?.$field));
    )*}};
}

hit_programs! {
    closest_hit rtMaterialSetClosestHitProgram rtMaterialGetClosestHitProgram;
    any_hit rtMaterialSetAnyHitProgram rtMaterialGetAnyHitProgram;
}

entry_points! {
    // Since OptiX 4 only accelerations are dirty.
    rtGeometryMarkDirty(_this: GeometryKey) => |_| Ok(());
    rtGeometryIsDirty(_this: GeometryKey, out: Out<i32>) => |_| out.write(0);

    rtGeometryInstanceSetGeometry(this: InstanceKey, geometry: Handle) =>
        |cx| cx.key(geometry).and_then(|key| set_surface(cx, this, Surface::Custom(key)));
    rtGeometryInstanceGetGeometry(this: InstanceKey, out: Out<Handle>) =>
        |cx| out.write(surface(cx, this, Kind::Geometry)?);
    rtGeometryInstanceSetGeometryTriangles(this: InstanceKey, triangles: Handle) =>
        |cx| cx.key(triangles).and_then(|key| set_surface(cx, this, Surface::Triangles(key)));
    rtGeometryInstanceGetGeometryTriangles(this: InstanceKey, out: Out<Handle>) =>
        |cx| out.write(surface(cx, this, Kind::Mesh)?);
}
