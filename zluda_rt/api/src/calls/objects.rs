//! The functions that several kinds of object have alike.

use super::*;

macro_rules! created_empty {
    ($($key:ty: $create:ident;)*) => { entry_points! {$(
        $create(_context: TheContext, out: Out<Handle>) =>
            |cx| cx.make(out, |cx| cx.create::<$key>());
    )*}};
}

created_empty! {
    GeometryKey: rtGeometryCreate;
    MeshKey: rtGeometryTrianglesCreate;
    MaterialKey: rtMaterialCreate;
    InstanceKey: rtGeometryInstanceCreate;
    GeometryGroupKey: rtGeometryGroupCreate;
    GroupKey: rtGroupCreate;
    TransformKey: rtTransformCreate;
    SelectorKey: rtSelectorCreate;
}

macro_rules! objects {
    ($($key:ty: $get_context:ident $($destroy:ident $($validate:ident)?)?;)*) => { entry_points! {$(
        $get_context(_this: $key, out: Out<Handle>) => |cx| out.write(cx.handle(TheContext));
        $(
            $destroy(this: $key) => |cx| cx.destroy(this.into());
            $($validate(this: $key) => |cx| cx.validate(this.into());)?
        )?
    )*}};
}

objects! {
    VariableKey: rtVariableGetContext;
    ProgramKey: rtProgramGetContext rtProgramDestroy rtProgramValidate;
    BufferKey: rtBufferGetContext rtBufferDestroy rtBufferValidate;
    SamplerKey: rtTextureSamplerGetContext rtTextureSamplerDestroy rtTextureSamplerValidate;
    GeometryKey: rtGeometryGetContext rtGeometryDestroy rtGeometryValidate;
    MeshKey: rtGeometryTrianglesGetContext rtGeometryTrianglesDestroy rtGeometryTrianglesValidate;
    MaterialKey: rtMaterialGetContext rtMaterialDestroy rtMaterialValidate;
    InstanceKey: rtGeometryInstanceGetContext rtGeometryInstanceDestroy rtGeometryInstanceValidate;
    GeometryGroupKey: rtGeometryGroupGetContext rtGeometryGroupDestroy rtGeometryGroupValidate;
    GroupKey: rtGroupGetContext rtGroupDestroy rtGroupValidate;
    TransformKey: rtTransformGetContext rtTransformDestroy rtTransformValidate;
    SelectorKey: rtSelectorGetContext rtSelectorDestroy rtSelectorValidate;
    AccelerationKey: rtAccelerationGetContext rtAccelerationDestroy rtAccelerationValidate;
    StageKey: rtPostProcessingStageGetContext rtPostProcessingStageDestroy;
    CommandListKey: rtCommandListGetContext rtCommandListDestroy;
}

macro_rules! scopes {
    ($(
        $key:ty: $declare:ident $query:ident $count:ident $get:ident $($remove:ident)?;
    )*) => { entry_points! {$(
        $declare(this: $key, name: Text, out: Out<Handle>) =>
            |cx| cx.make(out, |cx| cx.declare_variable(this.into(), name.get()?));
        $query(this: $key, name: Text, out: Out<Handle>) =>
            |cx| out.write_with(|| Ok(cx.reference(cx.query_variable(this.into(), name.get()?)?)));
        $count(this: $key, out: Out<u32>) => |cx| out.write(cx.variable_count(this.into())?);
        $get(this: $key, index: u32, out: Out<Handle>) =>
            |cx| out.write_with(|| Ok(cx.handle(cx.variable_at(this.into(), index)?)));
        $($remove(this: $key, variable: Handle) =>
            |cx| cx.key(variable).and_then(|variable| cx.remove_variable(this.into(), variable));)?
    )*}};
}

scopes! {
    TheContext: rtContextDeclareVariable rtContextQueryVariable rtContextGetVariableCount
        rtContextGetVariable rtContextRemoveVariable;
    ProgramKey: rtProgramDeclareVariable rtProgramQueryVariable rtProgramGetVariableCount
        rtProgramGetVariable rtProgramRemoveVariable;
    GeometryKey: rtGeometryDeclareVariable rtGeometryQueryVariable rtGeometryGetVariableCount
        rtGeometryGetVariable rtGeometryRemoveVariable;
    MeshKey: rtGeometryTrianglesDeclareVariable rtGeometryTrianglesQueryVariable
        rtGeometryTrianglesGetVariableCount rtGeometryTrianglesGetVariable
        rtGeometryTrianglesRemoveVariable;
    MaterialKey: rtMaterialDeclareVariable rtMaterialQueryVariable rtMaterialGetVariableCount
        rtMaterialGetVariable rtMaterialRemoveVariable;
    InstanceKey: rtGeometryInstanceDeclareVariable rtGeometryInstanceQueryVariable
        rtGeometryInstanceGetVariableCount rtGeometryInstanceGetVariable
        rtGeometryInstanceRemoveVariable;
    SelectorKey: rtSelectorDeclareVariable rtSelectorQueryVariable rtSelectorGetVariableCount
        rtSelectorGetVariable rtSelectorRemoveVariable;
    StageKey: rtPostProcessingStageDeclareVariable rtPostProcessingStageQueryVariable
        rtPostProcessingStageGetVariableCount rtPostProcessingStageGetVariable;
}

/// A field that names another object. NULL clears it.
macro_rules! references {
    ($($key:ty: $field:ident $set:ident $get:ident;)*) => { entry_points! {$(
        $set(this: $key, target: Handle) => |cx| {
            let target = cx.optional(target)?;
            cx.set_field(this, |object| &mut object.$field, target)
        };
        $get(this: $key, out: Out<Handle>) => |cx| out.write(cx.reference(cx.get(this)?.$field));
    )*}};
}

references! {
    GeometryKey: bounds rtGeometrySetBoundingBoxProgram rtGeometryGetBoundingBoxProgram;
    GeometryKey: intersection rtGeometrySetIntersectionProgram rtGeometryGetIntersectionProgram;
    MeshKey: attribute rtGeometryTrianglesSetAttributeProgram
        rtGeometryTrianglesGetAttributeProgram;
    SelectorKey: visit rtSelectorSetVisitProgram rtSelectorGetVisitProgram;
    GroupKey: acceleration rtGroupSetAcceleration rtGroupGetAcceleration;
    GeometryGroupKey: acceleration rtGeometryGroupSetAcceleration rtGeometryGroupGetAcceleration;
}

/// A list of other objects. `$resolve` is the method that turns a handle into an item.
macro_rules! lists {
    ($(
        $key:ty: $field:ident $resolve:ident
        $set_count:ident $get_count:ident $set:ident $get:ident;
    )*) => { entry_points! {$(
        $set_count(this: $key, count: u32) => |cx| {
            cx.modify(this, |object| object.$field.count(), |object| object.$field.resize(count))
        };
        $get_count(this: $key, out: Out<u32>) => |cx| out.write(cx.get(this)?.$field.count());
        $set(this: $key, index: u32, item: Handle) => |cx| {
            let item = Some(cx.$resolve(item)?);
            if cx.get(this)?.$field.get(index)? == item {
                return Ok(());
            }
            cx.edit(this)?.$field.set(index, item)
        };
        $get(this: $key, index: u32, out: Out<Handle>) =>
            |cx| out.write(cx.reference(cx.get(this)?.$field.get(index)?));
    )*}};
}

lists! {
    GroupKey: children node rtGroupSetChildCount rtGroupGetChildCount rtGroupSetChild
        rtGroupGetChild;
    SelectorKey: children node rtSelectorSetChildCount rtSelectorGetChildCount rtSelectorSetChild
        rtSelectorGetChild;
    GeometryGroupKey: children key rtGeometryGroupSetChildCount rtGeometryGroupGetChildCount
        rtGeometryGroupSetChild rtGeometryGroupGetChild;
    InstanceKey: materials key rtGeometryInstanceSetMaterialCount rtGeometryInstanceGetMaterialCount
        rtGeometryInstanceSetMaterial rtGeometryInstanceGetMaterial;
}

/// A number. `$check` names the object's method that sets it, if not every value is valid.
macro_rules! numbers {
    (@set $object:ident $field:ident $value:ident) => {{
        $object.$field = $value;
        Ok(())
    }};
    (@set $object:ident $field:ident $value:ident $check:ident) => { $object.$check($value) };
    ($($key:ty: $field:ident $set:ident $get:ident $(by $check:ident)?;)*) => { entry_points! {$(
        $set(this: $key, value: u32) => |cx| {
            cx.modify(this, |object| object.$field, |object| {
                numbers!(@set object $field value $($check)?)
            })
        };
        $get(this: $key, out: Out<u32>) => |cx| out.write(cx.get(this)?.$field);
    )*}};
}

numbers! {
    GeometryKey: primitive_count rtGeometrySetPrimitiveCount rtGeometryGetPrimitiveCount;
    GeometryKey: primitive_offset rtGeometrySetPrimitiveIndexOffset
        rtGeometryGetPrimitiveIndexOffset;
    GeometryKey: flags rtGeometrySetFlags rtGeometryGetFlags by set_flags;
    GeometryKey: motion_steps rtGeometrySetMotionSteps rtGeometryGetMotionSteps by set_motion_steps;
    MeshKey: primitive_count rtGeometryTrianglesSetPrimitiveCount
        rtGeometryTrianglesGetPrimitiveCount;
    MeshKey: primitive_offset rtGeometryTrianglesSetPrimitiveIndexOffset
        rtGeometryTrianglesGetPrimitiveIndexOffset;
    MeshKey: material_count rtGeometryTrianglesSetMaterialCount rtGeometryTrianglesGetMaterialCount
        by set_material_count;
    MeshKey: motion_steps rtGeometryTrianglesSetMotionSteps rtGeometryTrianglesGetMotionSteps
        by set_motion_steps;
    GeometryGroupKey: flags rtGeometryGroupSetFlags rtGeometryGroupGetFlags by set_flags;
}

macro_rules! timings {
    ($(
        $key:ty: $set_range:ident $get_range:ident $set_borders:ident $get_borders:ident;
    )*) => { entry_points! {$(
        $set_range(this: $key, begin: f32, end: f32) => |cx| {
            cx.modify(this, |object| object.timing, |object| object.timing.set_range([begin, end]))
        };
        $get_range(this: $key, begin: Out<f32>, end: Out<f32>) =>
            |cx| write_each([begin, end], cx.get(this)?.timing.range);
        $set_borders(this: $key, begin: u32, end: u32) => |cx| {
            let borders = [begin, end];
            cx.modify(this, |object| object.timing, |object| object.timing.set_borders(borders))
        };
        $get_borders(this: $key, begin: Out<u32>, end: Out<u32>) =>
            |cx| write_each([begin, end], cx.get(this)?.timing.borders);
    )*}};
}

timings! {
    TransformKey: rtTransformSetMotionRange rtTransformGetMotionRange rtTransformSetMotionBorderMode
        rtTransformGetMotionBorderMode;
    GeometryKey: rtGeometrySetMotionRange rtGeometryGetMotionRange rtGeometrySetMotionBorderMode
        rtGeometryGetMotionBorderMode;
    MeshKey: rtGeometryTrianglesSetMotionRange rtGeometryTrianglesGetMotionRange
        rtGeometryTrianglesSetMotionBorderMode rtGeometryTrianglesGetMotionBorderMode;
}
