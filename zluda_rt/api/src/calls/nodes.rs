//! What is particular to groups, selectors, transforms and accelerations.

use glam::Mat4;

use super::*;

fn get_child_type(cx: &Session, parent: Object, child: Option<Node>) -> Result<ObjectType> {
    let child = child.map(Object::from).filter(|&child| cx.contains(child));
    let problem = "has no child in that slot";
    Ok(ObjectType(object_type(child.ok_or(Error::WrongState { object: parent, problem })?)))
}

/// Between our column-major matrices and the API's, which are row-major unless `transpose` is set.
fn other_order(transpose: i32, floats: [f32; 16]) -> [f32; 16] {
    transposed_if((transpose == 0).into(), 4, floats)
}

fn mask(raw: u32) -> Result<u8> {
    raw.try_into().map_err(|_| Error::bad("the mask", format_args!("{raw:#x}"), "8 bits wide"))
}

entry_points! {
    rtGroupGetChildType(this: GroupKey, index: u32, out: Out<ObjectType>) =>
        |cx| out.write(get_child_type(cx, this.into(), cx.get(this)?.children.get(index)?)?);
    rtSelectorGetChildType(this: SelectorKey, index: u32, out: Out<ObjectType>) =>
        |cx| out.write(get_child_type(cx, this.into(), cx.get(this)?.children.get(index)?)?);
    rtGroupSetVisibilityMask(this: GroupKey, raw: u32) =>
        |cx| cx.set_field(this, |group| &mut group.mask, mask(raw)?);
    rtGroupGetVisibilityMask(this: GroupKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.mask.into());
    rtGeometryGroupSetVisibilityMask(this: GeometryGroupKey, raw: u32) =>
        |cx| cx.set_field(this, |group| &mut group.mask, mask(raw)?);
    rtGeometryGroupGetVisibilityMask(this: GeometryGroupKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.mask.into());
}

entry_points! {
    rtTransformSetChild(this: TransformKey, child: Handle) => |cx| {
        let child = cx.node(child)?;
        cx.set_field(this, |transform| &mut transform.child, Some(child))
    };
    rtTransformGetChild(this: TransformKey, out: Out<Handle>) =>
        |cx| out.write(cx.reference(cx.get(this)?.child));
    rtTransformGetChildType(this: TransformKey, out: Out<ObjectType>) =>
        |cx| out.write(get_child_type(cx, this.into(), cx.get(this)?.child)?);

    rtTransformSetMatrix(
        this: TransformKey, transpose: i32, matrix: In<[f32; 16]>, inverse: In<[f32; 16]>
    ) => |cx| {
        let convert = |floats| Mat4::from_cols_array(&other_order(transpose, floats));
        let [matrix, inverse] = [matrix, inverse].map(|floats| floats.optional().map(convert));
        cx.set_matrices(this, Matrices::new(matrix, inverse)?)
    };
    rtTransformGetMatrix(
        this: TransformKey, transpose: i32, matrix: Out<[f32; 16]>, inverse: Out<[f32; 16]>
    ) => |cx| {
        let convert = |matrix: Mat4| other_order(transpose, matrix.to_cols_array());
        let Matrices { parent_from_child, child_from_parent } = cx.get(this)?.matrices;
        matrix.write_if_wanted(convert(parent_from_child));
        inverse.write_if_wanted(convert(child_from_parent));
        Ok(())
    };

    rtTransformSetMotionKeys(
        this: TransformKey, count: u32, raw_type: u32, floats: In<f32>
    ) => |cx| {
        let ty = KeyType::from_raw(raw_type)?;
        let keys = MotionKeys::new(ty, floats.to_vec(count as usize * ty.width())?)?;
        let get_value =
            |transform: &Transform| (transform.keys.clone(), transform.matrices.to_bits());
        cx.modify(this, get_value, |transform| transform.set_keys(keys))
    };
    rtTransformGetMotionKeyType(this: TransformKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.keys.as_ref().map_or(0, |keys| keys.ty as u32));
    rtTransformGetMotionKeyCount(this: TransformKey, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.keys.as_ref().map_or(1, |keys| keys.count()));
    rtTransformGetMotionKeys(this: TransformKey, out: Out<f32>) => |cx| {
        let still = Error::WrongState { object: this.into(), problem: "has no motion keys" };
        out.write_all(&cx.get(this)?.keys.as_ref().ok_or(still)?.floats)
    };
}

entry_points! {
    rtAccelerationCreate(_context: TheContext, out: Out<Handle>) =>
        |cx| cx.make(out, |cx| cx.create_acceleration());
    rtAccelerationMarkDirty(this: AccelerationKey) => |cx| cx.mark_dirty(this);
    rtAccelerationIsDirty(this: AccelerationKey, out: Out<i32>) =>
        |cx| out.write(cx.get(this)?.is_dirty.into());
    rtAccelerationSetBuilder(this: AccelerationKey, name: Text) =>
        |cx| cx.set_builder(this, name.get()?);
    rtAccelerationGetBuilder(this: AccelerationKey, out: OutText) =>
        |cx| out.write(lend(cx.get(this)?.builder.to_bytes()));
    rtAccelerationSetTraverser(this: AccelerationKey, name: Text) =>
        |cx| cx.set_traverser(this, name.get()?);
    rtAccelerationGetTraverser(this: AccelerationKey, out: OutText) =>
        |cx| out.write(lend(cx.get(this)?.traverser.to_bytes()));
    rtAccelerationSetProperty(this: AccelerationKey, name: Text, value: Text) =>
        |cx| cx.set_property(this, name.get()?, value.get()?);
    rtAccelerationGetProperty(this: AccelerationKey, name: Text, out: OutText) =>
        |cx| out.write(lend(cx.get(this)?.property(name.get()?).to_bytes()));

    // OptiX 3 could save a structure to skip its next build. Ours saves as no bytes, and loading
    // anything has it built again.
    rtAccelerationGetDataSize(_this: AccelerationKey, out: Out<Size>) => |_| out.write(0);
    rtAccelerationGetData(_this: AccelerationKey, _out: Out<u8>) => |_| Ok(());
    rtAccelerationSetData(this: AccelerationKey, _data: In<u8>, _size: Size) =>
        |cx| cx.mark_dirty(this);
}
