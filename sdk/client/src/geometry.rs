//! Geometry, materials, and the instances that pair them.

use crate::object::setters;
use crate::{
    Buffer, BuildFlags, Context, Format, Geometry, GeometryFlags, GeometryInstance,
    GeometryTriangles, Material, Object, Program, Result,
};

/// Items of one format inside a buffer. The offset and the stride are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Strided {
    pub buffer: Buffer,
    pub offset: usize,
    pub stride: usize,
    pub format: Format,
}

impl Strided {
    /// The buffer's own elements.
    pub fn whole(buffer: Buffer) -> Result<Self> {
        let stride = buffer.get(|api| api.buffer_get_element_size)?;
        Ok(Self { buffer, offset: 0, stride, format: buffer.get(|api| api.buffer_get_format)? })
    }
}

impl Context {
    pub fn blank_geometry(&self) -> Result<Geometry> {
        self.create(|api| api.geometry_create).map(Geometry)
    }

    pub fn geometry(
        &self,
        primitives: u32,
        bounds: Program,
        intersection: Program,
    ) -> Result<Geometry> {
        let geometry = self.blank_geometry()?;
        geometry.set_primitive_count(primitives)?;
        geometry.set_bounding_box_program(bounds)?;
        geometry.set_intersection_program(intersection)?;
        Ok(geometry)
    }

    pub fn blank_triangles(&self) -> Result<GeometryTriangles> {
        self.create(|api| api.geometry_triangles_create).map(GeometryTriangles)
    }

    /// Built-in triangles, from buffers whose elements are vertices and index triples. With no
    /// indices, each three vertices are a triangle.
    pub fn triangles(
        &self,
        vertices: Buffer,
        indices: Option<Buffer>,
    ) -> Result<GeometryTriangles> {
        let length = |buffer: Buffer| buffer.get(|api| api.buffer_get_size_1d).map(|n| n as u32);
        let triangles = self.blank_triangles()?;
        triangles.set_vertices(length(vertices)?, Strided::whole(vertices)?)?;
        triangles.set_primitive_count(length(vertices)? / 3)?;
        if let Some(indices) = indices {
            triangles.set_indices(Strided::whole(indices)?)?;
            triangles.set_primitive_count(length(indices)?)?;
        }
        Ok(triangles)
    }

    pub fn material(&self) -> Result<Material> {
        self.create(|api| api.material_create).map(Material)
    }

    pub fn blank_instance(&self) -> Result<GeometryInstance> {
        self.create(|api| api.geometry_instance_create).map(GeometryInstance)
    }

    pub fn instance(&self, geometry: Geometry, materials: &[Material]) -> Result<GeometryInstance> {
        let instance = self.blank_instance()?;
        instance.set_geometry(geometry)?;
        instance.set_materials(materials)?;
        Ok(instance)
    }

    pub fn triangle_instance(
        &self,
        triangles: GeometryTriangles,
        materials: &[Material],
    ) -> Result<GeometryInstance> {
        let instance = self.blank_instance()?;
        instance.set_triangles(triangles)?;
        instance.set_materials(materials)?;
        Ok(instance)
    }
}

impl Geometry {
    setters! {
        set_primitive_count(count: u32) = geometry_set_primitive_count;
        set_primitive_index_offset(offset: u32) = geometry_set_primitive_index_offset;
        set_bounding_box_program(program: Program) = geometry_set_bounding_box_program;
        set_intersection_program(program: Program) = geometry_set_intersection_program;
        set_flags(flags: GeometryFlags) = geometry_set_flags;
    }
}

impl GeometryTriangles {
    setters! {
        set_primitive_count(count: u32) = geometry_triangles_set_primitive_count;
        set_primitive_index_offset(offset: u32) = geometry_triangles_set_primitive_index_offset;
        set_attribute_program(program: Program) = geometry_triangles_set_attribute_program;
        set_material_count(count: u32) = geometry_triangles_set_material_count;
        set_flags(material: u32, flags: GeometryFlags) = geometry_triangles_set_flags_per_material;
        set_build_flags(flags: BuildFlags) = geometry_triangles_set_build_flags;
    }

    pub fn set_vertices(self, count: u32, vertices: Strided) -> Result {
        let Strided { buffer, offset, stride, format } = vertices;
        self.call(|api, this| {
            (api.geometry_triangles_set_vertices)(
                this,
                count,
                buffer.into(),
                offset,
                stride,
                format,
            )
        })
    }

    pub fn set_indices(self, indices: Strided) -> Result {
        let Strided { buffer, offset, stride, format } = indices;
        self.call(|api, this| {
            (api.geometry_triangles_set_triangle_indices)(
                this,
                buffer.into(),
                offset,
                stride,
                format,
            )
        })
    }

    pub fn set_material_indices(self, indices: Strided) -> Result {
        let Strided { buffer, offset, stride, format } = indices;
        self.call(|api, this| {
            (api.geometry_triangles_set_material_indices)(
                this,
                buffer.into(),
                offset,
                stride,
                format,
            )
        })
    }

    /// Sets the row-major 3x4 matrix that is applied to the vertices when they are built.
    pub fn set_pre_transform(self, matrix: &[f32; 12]) -> Result {
        self.call(|api, this| {
            (api.geometry_triangles_set_pre_transform_matrix)(this, 0, Some(matrix))
        })
    }
}

impl Material {
    setters! {
        set_closest_hit_program(ray_type: u32, program: Program) = material_set_closest_hit_program;
        set_any_hit_program(ray_type: u32, program: Program) = material_set_any_hit_program;
    }
}

impl GeometryInstance {
    setters! {
        set_geometry(geometry: Geometry) = geometry_instance_set_geometry;
        set_triangles(triangles: GeometryTriangles) = geometry_instance_set_geometry_triangles;
        set_material_count(count: u32) = geometry_instance_set_material_count;
        set_material(index: u32, material: Material) = geometry_instance_set_material;
    }

    pub fn set_materials(self, materials: &[Material]) -> Result {
        self.set_material_count(materials.len() as u32)?;
        (0..).zip(materials).try_for_each(|(index, &material)| self.set_material(index, material))
    }
}
