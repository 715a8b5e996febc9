//! What is particular to built-in triangles.

use super::*;

const RELEASE_BUFFERS: u32 = 0x10;

fn source(cx: &Session, buffer: Handle, offset: usize, stride: usize) -> Result<Source> {
    Ok(Source { buffer: cx.key(buffer)?, offset, stride })
}

/// With a NULL buffer, the other arguments mean nothing.
fn optional_source(
    cx: &Session,
    buffer: Handle,
    offset: usize,
    stride: usize,
    raw_format: u32,
) -> Result<Option<(Source, Format)>> {
    let given = || Ok((source(cx, buffer, offset, stride)?, format(raw_format)?));
    (!buffer.is_null()).then(given).transpose()
}

fn set_vertices(cx: &mut Session, mesh: MeshKey, vertices: Vertices) -> Result<()> {
    cx.set_field(mesh, |mesh| &mut mesh.vertices, Some(vertices))
}

entry_points! {
    rtGeometryTrianglesSetVertices(
        this: MeshKey, count: u32, buffer: Handle, offset: usize, stride: usize, raw_format: u32
    ) => |cx| {
        let sources = [source(cx, buffer, offset, stride)?];
        set_vertices(cx, this, Vertices::new(count, format(raw_format)?, &sources, None)?)
    };
    rtGeometryTrianglesSetMotionVertices(
        this: MeshKey, count: u32, buffer: Handle, offset: usize, stride: usize, step_stride: usize,
        raw_format: u32
    ) => |cx| {
        let sources = [source(cx, buffer, offset, stride)?];
        let vertices = Vertices::new(count, format(raw_format)?, &sources, Some(step_stride))?;
        set_vertices(cx, this, vertices)
    };
    rtGeometryTrianglesSetMotionVerticesMultiBuffer(
        this: MeshKey, count: u32, buffers: In<Handle>, buffer_count: u32, offset: usize,
        stride: usize, raw_format: u32
    ) => |cx| {
        let buffers = buffers.to_vec(buffer_count as usize)?.into_iter();
        let sources = buffers.map(|buffer| source(cx, buffer, offset, stride));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        set_vertices(cx, this, Vertices::new(count, format(raw_format)?, &sources, None)?)
    };
    rtGeometryTrianglesSetTriangleIndices(
        this: MeshKey, buffer: Handle, offset: usize, stride: usize, raw_format: u32
    ) => |cx| {
        let source = optional_source(cx, buffer, offset, stride, raw_format)?;
        cx.modify(this, |mesh| mesh.indices, |mesh| mesh.set_indices(source))
    };
    rtGeometryTrianglesSetMaterialIndices(
        this: MeshKey, buffer: Handle, offset: usize, stride: usize, raw_format: u32
    ) => |cx| {
        let source = optional_source(cx, buffer, offset, stride, raw_format)?;
        cx.modify(this, |mesh| mesh.material_indices, |mesh| mesh.set_material_indices(source))
    };

    rtGeometryTrianglesSetPreTransformMatrix(
        this: MeshKey, transpose: i32, matrix: In<[f32; 12]>
    ) => |cx| {
        let rows = matrix.optional().map(|matrix| transposed_if(transpose, 4, matrix));
        cx.modify(this, |mesh| mesh.pre_transform, |mesh| {
            mesh.set_pre_transform(rows);
            Ok(())
        })
    };
    rtGeometryTrianglesGetPreTransformMatrix(
        this: MeshKey, transpose: i32, out: Out<[f32; 12]>
    ) => |cx| {
        let rows = cx.get(this)?.pre_transform.unwrap_or_default().transpose().to_cols_array();
        out.write(transposed_if(transpose, 3, std::array::from_fn(|index| rows[index])))
    };
    rtGeometryTrianglesSetFlagsPerMaterial(this: MeshKey, material: u32, flags: u32) => |cx| {
        let get_flags = |mesh: &Mesh| mesh.material_flags(material).ok();
        cx.modify(this, get_flags, |mesh| mesh.set_material_flags(material, flags))
    };
    rtGeometryTrianglesGetFlagsPerMaterial(this: MeshKey, material: u32, out: Out<u32>) =>
        |cx| out.write(cx.get(this)?.material_flags(material)?);
    // Structures never refer to the buffers after their build, with or without the flag.
    rtGeometryTrianglesSetBuildFlags(_this: MeshKey, flags: u32) => |_| {
        let is_valid = flags & !RELEASE_BUFFERS == 0;
        require(is_valid, "the set of flags", flags, "RTgeometrybuildflags").map(drop)
    };
}
