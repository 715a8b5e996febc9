//! Variables, the objects that hold them, and the values that they take.

use bytemuck::Pod;

use crate::library::c_string;
use crate::raw::{Api, Out};
use crate::{
    Buffer, Code, Context, Geometry, GeometryGroup, GeometryInstance, GeometryTriangles, Getter,
    Group, Handle, Material, Node, Object, Program, Result, Selector, Text, TextureSampler,
    Transform, Variable,
};

/// The variable functions of one kind of object.
pub struct ScopeFunctions {
    declare: extern "C" fn(Handle, Text, Out<Handle>) -> Code,
    query: extern "C" fn(Handle, Text, Out<Handle>) -> Code,
    remove: extern "C" fn(Handle, Handle) -> Code,
    count: Getter<u32>,
    at: extern "C" fn(Handle, u32, Out<Handle>) -> Code,
}

/// An object that holds variables.
pub trait Scope: Object {
    fn functions(api: &Api) -> ScopeFunctions;

    /// Sets the variable `name`, declaring it first if need be.
    fn set(&self, name: &str, value: impl Value) -> Result {
        self.query(name)?.map_or_else(|| self.declare(name), Ok)?.set(value)
    }

    fn declare(&self, name: &str) -> Result<Variable> {
        let name = c_string(name)?;
        let handle = self.get_with(|api, this, out| {
            (Self::functions(api).declare)(this, Text::new(&name), out)
        })?;
        Ok(Variable(self.link().sibling(handle)))
    }

    fn query(&self, name: &str) -> Result<Option<Variable>> {
        let name = c_string(name)?;
        let handle = self
            .get_with(|api, this, out| (Self::functions(api).query)(this, Text::new(&name), out))?;
        Ok((handle != Handle::NULL).then(|| Variable(self.link().sibling(handle))))
    }

    fn remove(&self, variable: Variable) -> Result {
        self.call(|api, this| (Self::functions(api).remove)(this, variable.handle()))
    }

    fn variables(&self) -> Result<Vec<Variable>> {
        let variable = |index| {
            let handle =
                self.get_with(|api, this, out| (Self::functions(api).at)(this, index, out))?;
            Ok(Variable(self.link().sibling(handle)))
        };
        (0..self.get(|api| Self::functions(api).count)?).map(variable).collect()
    }
}

macro_rules! scopes {
    ($($name:ident: $declare:ident, $query:ident, $remove:ident, $count:ident, $at:ident;)*) => {$(
        impl Scope for $name {
            fn functions(api: &Api) -> ScopeFunctions {
                ScopeFunctions {
                    declare: api.$declare,
                    query: api.$query,
                    remove: api.$remove,
                    count: api.$count,
                    at: api.$at,
                }
            }
        }
    )*};
}

scopes! {
    Context: context_declare_variable, context_query_variable, context_remove_variable,
        context_get_variable_count, context_get_variable;
    Geometry: geometry_declare_variable, geometry_query_variable, geometry_remove_variable,
        geometry_get_variable_count, geometry_get_variable;
    GeometryInstance: geometry_instance_declare_variable, geometry_instance_query_variable,
        geometry_instance_remove_variable, geometry_instance_get_variable_count,
        geometry_instance_get_variable;
    GeometryTriangles: geometry_triangles_declare_variable, geometry_triangles_query_variable,
        geometry_triangles_remove_variable, geometry_triangles_get_variable_count,
        geometry_triangles_get_variable;
    Material: material_declare_variable, material_query_variable, material_remove_variable,
        material_get_variable_count, material_get_variable;
    Program: program_declare_variable, program_query_variable, program_remove_variable,
        program_get_variable_count, program_get_variable;
    Selector: selector_declare_variable, selector_query_variable, selector_remove_variable,
        selector_get_variable_count, selector_get_variable;
}

impl Variable {
    pub fn set(self, value: impl Value) -> Result {
        self.call(|api, this| value.store(api, this))
    }

    pub fn name(self) -> Result<String> {
        self.0.get_string(|api, this, out| (api.variable_get_name)(this, out))
    }

    pub fn user_data<T: Pod>(self) -> Result<T> {
        let mut value = T::zeroed();
        // SAFETY: `value` has the size that is passed, and any bytes are a valid `T`.
        self.call(|api, this| unsafe {
            (api.variable_get_user_data)(this, size_of::<T>(), (&raw mut value).cast())
        })?;
        Ok(value)
    }
}

/// What a variable can be set to: a number, an array of two to four numbers, a row-major
/// `[f32; 16]`, an object or [`UserData`].
pub trait Value {
    fn store(self, api: &Api, variable: Handle) -> Code;
}

/// Any plain data, as the value of a variable.
pub struct UserData<T>(pub T);

impl<T: Pod> Value for UserData<T> {
    fn store(self, api: &Api, variable: Handle) -> Code {
        // SAFETY: the value has the size that is passed.
        unsafe {
            (api.variable_set_user_data)(variable, size_of::<T>(), (&raw const self.0).cast())
        }
    }
}

impl Value for [f32; 16] {
    fn store(self, api: &Api, variable: Handle) -> Code {
        (api.variable_set_matrix_4x4fv)(variable, 0, Some(&self))
    }
}

macro_rules! number_values {
    ($($number:ty: $scalar:ident, $($length:literal => $vector:ident),*;)*) => {$(
        impl Value for $number {
            fn store(self, api: &Api, variable: Handle) -> Code {
                (api.$scalar)(variable, self)
            }
        }

        $(impl Value for [$number; $length] {
            fn store(self, api: &Api, variable: Handle) -> Code {
                (api.$vector)(variable, Some(&self))
            }
        })*
    )*};
}

number_values! {
    f32: variable_set_1f, 2 => variable_set_2fv, 3 => variable_set_3fv, 4 => variable_set_4fv;
    i32: variable_set_1i, 2 => variable_set_2iv, 3 => variable_set_3iv, 4 => variable_set_4iv;
    u32: variable_set_1ui, 2 => variable_set_2uiv, 3 => variable_set_3uiv, 4 => variable_set_4uiv;
    i64: variable_set_1ll, 2 => variable_set_2llv, 3 => variable_set_3llv, 4 => variable_set_4llv;
    u64: variable_set_1ull, 2 => variable_set_2ullv, 3 => variable_set_3ullv, 4 => variable_set_4ullv;
}

macro_rules! object_values {
    ($($name:ident),*) => {$(
        impl Value for $name {
            fn store(self, api: &Api, variable: Handle) -> Code {
                (api.variable_set_object)(variable, self.handle())
            }
        }
    )*};
}

object_values!(Buffer, GeometryGroup, Group, Node, Program, Selector, TextureSampler, Transform);
