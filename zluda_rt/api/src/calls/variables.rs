//! The values of variables.

use bytemuck::Pod;
use zluda_rt_core::graph::ValueType::*;

use super::*;

fn set<T: Pod>(cx: &mut Session, key: VariableKey, ty: ValueType, value: T) -> Result<()> {
    cx.set_variable(key, Value::Bytes(ty, bytemuck::bytes_of(&value).into()))
}

fn get<T: Pod>(cx: &Session, key: VariableKey, ty: ValueType) -> Result<T> {
    cx.get(key)?.bytes(ty).map(bytemuck::pod_read_unaligned)
}

macro_rules! vectors {
    ($(
        $ty:ident $scalar:ident $lanes:literal ($($lane:ident)+):
        $set:ident $set_all:ident $get:ident $get_all:ident;
    )*) => { entry_points! {$(
        $set(this: VariableKey $(, $lane: $scalar)+) =>
            |cx| set(cx, this, $ty($lanes), [$($lane),+]);
        $set_all(this: VariableKey, value: In<[$scalar; $lanes]>) =>
            |cx| set(cx, this, $ty($lanes), value.read()?);
        $get(this: VariableKey $(, $lane: Out<$scalar>)+) =>
            |cx| write_each([$($lane),+], get::<[$scalar; $lanes]>(cx, this, $ty($lanes))?);
        $get_all(this: VariableKey, out: Out<[$scalar; $lanes]>) =>
            |cx| out.write(get(cx, this, $ty($lanes))?);
    )*}};
}

vectors! {
    Float f32 1 (x): rtVariableSet1f rtVariableSet1fv rtVariableGet1f rtVariableGet1fv;
    Float f32 2 (x y): rtVariableSet2f rtVariableSet2fv rtVariableGet2f rtVariableGet2fv;
    Float f32 3 (x y z): rtVariableSet3f rtVariableSet3fv rtVariableGet3f rtVariableGet3fv;
    Float f32 4 (x y z w): rtVariableSet4f rtVariableSet4fv rtVariableGet4f rtVariableGet4fv;
    Int i32 1 (x): rtVariableSet1i rtVariableSet1iv rtVariableGet1i rtVariableGet1iv;
    Int i32 2 (x y): rtVariableSet2i rtVariableSet2iv rtVariableGet2i rtVariableGet2iv;
    Int i32 3 (x y z): rtVariableSet3i rtVariableSet3iv rtVariableGet3i rtVariableGet3iv;
    Int i32 4 (x y z w): rtVariableSet4i rtVariableSet4iv rtVariableGet4i rtVariableGet4iv;
    UnsignedInt u32 1 (x): rtVariableSet1ui rtVariableSet1uiv rtVariableGet1ui rtVariableGet1uiv;
    UnsignedInt u32 2 (x y): rtVariableSet2ui rtVariableSet2uiv rtVariableGet2ui rtVariableGet2uiv;
    UnsignedInt u32 3 (x y z):
        rtVariableSet3ui rtVariableSet3uiv rtVariableGet3ui rtVariableGet3uiv;
    UnsignedInt u32 4 (x y z w):
        rtVariableSet4ui rtVariableSet4uiv rtVariableGet4ui rtVariableGet4uiv;
    LongLong i64 1 (x): rtVariableSet1ll rtVariableSet1llv rtVariableGet1ll rtVariableGet1llv;
    LongLong i64 2 (x y): rtVariableSet2ll rtVariableSet2llv rtVariableGet2ll rtVariableGet2llv;
    LongLong i64 3 (x y z): rtVariableSet3ll rtVariableSet3llv rtVariableGet3ll rtVariableGet3llv;
    LongLong i64 4 (x y z w): rtVariableSet4ll rtVariableSet4llv rtVariableGet4ll rtVariableGet4llv;
    UnsignedLongLong u64 1 (x):
        rtVariableSet1ull rtVariableSet1ullv rtVariableGet1ull rtVariableGet1ullv;
    UnsignedLongLong u64 2 (x y):
        rtVariableSet2ull rtVariableSet2ullv rtVariableGet2ull rtVariableGet2ullv;
    UnsignedLongLong u64 3 (x y z):
        rtVariableSet3ull rtVariableSet3ullv rtVariableGet3ull rtVariableGet3ullv;
    UnsignedLongLong u64 4 (x y z w):
        rtVariableSet4ull rtVariableSet4ullv rtVariableGet4ull rtVariableGet4ullv;
}

macro_rules! matrices {
    ($($rows:literal $columns:literal: $set:ident $get:ident;)*) => { entry_points! {$(
        $set(this: VariableKey, transpose: i32, value: In<[f32; $rows * $columns]>) => |cx| {
            let ty = Matrix { rows: $rows, columns: $columns };
            set(cx, this, ty, transposed_if(transpose, $columns, value.read()?))
        };
        $get(this: VariableKey, transpose: i32, out: Out<[f32; $rows * $columns]>) => |cx| {
            let ty = Matrix { rows: $rows, columns: $columns };
            out.write(transposed_if(transpose, $rows, get(cx, this, ty)?))
        };
    )*}};
}

matrices! {
    2 2: rtVariableSetMatrix2x2fv rtVariableGetMatrix2x2fv;
    2 3: rtVariableSetMatrix2x3fv rtVariableGetMatrix2x3fv;
    2 4: rtVariableSetMatrix2x4fv rtVariableGetMatrix2x4fv;
    3 2: rtVariableSetMatrix3x2fv rtVariableGetMatrix3x2fv;
    3 3: rtVariableSetMatrix3x3fv rtVariableGetMatrix3x3fv;
    3 4: rtVariableSetMatrix3x4fv rtVariableGetMatrix3x4fv;
    4 2: rtVariableSetMatrix4x2fv rtVariableGetMatrix4x2fv;
    4 3: rtVariableSetMatrix4x3fv rtVariableGetMatrix4x3fv;
    4 4: rtVariableSetMatrix4x4fv rtVariableGetMatrix4x4fv;
}

fn value_type(value: &Value) -> u32 {
    let Value::Bytes(ty, _) = value else {
        return value.object().map_or(TYPE_UNKNOWN, object_type);
    };
    let (first, offset) = match *ty {
        Matrix { rows, columns } => (0x209, (rows - 2) * 3 + columns - 2),
        Float(lanes) => (0x212, lanes - 1),
        Int(lanes) => (0x216, lanes - 1),
        UnsignedInt(lanes) => (0x21A, lanes - 1),
        User => (0x21E, 0),
        LongLong(lanes) => (0x222, lanes - 1),
        UnsignedLongLong(lanes) => (0x226, lanes - 1),
    };
    first + u32::from(offset)
}

entry_points! {
    rtVariableSetObject(this: VariableKey, object: Handle) => |cx| {
        let value = cx.object(object)?.try_into()?;
        cx.set_variable(this, value)
    };
    rtVariableGetObject(this: VariableKey, out: Out<Handle>) =>
        |cx| out.write_with(|| Ok(cx.reference(Some(cx.get(this)?.object()?))));
    rtVariableSetUserData(this: VariableKey, size: Size, data: In<u8>) => |cx| {
        require((1..=1 << 28).contains(&size), "the size", size, "from 1 to 2^28")?;
        cx.set_variable(this, Value::Bytes(User, data.to_vec(size as usize)?.into()))
    };
    rtVariableGetUserData(this: VariableKey, size: Size, out: Out<u8>) => |cx| {
        let variable = cx.get(this)?;
        let Value::Bytes(_, bytes) = &variable.value else {
            return Err(variable.mismatch("the call", User));
        };
        require(size == bytes.len() as Size, "the size", size, "that of the value")?;
        out.write_all(bytes)
    };
    rtVariableGetName(this: VariableKey, out: OutText) =>
        |cx| out.write(cx.get(this)?.name.as_ptr());
    rtVariableGetAnnotation(this: VariableKey, out: OutText) =>
        |cx| out.write(lend(cx.annotation(this)?.as_bytes()));
    rtVariableGetType(this: VariableKey, out: Out<ObjectType>) =>
        |cx| out.write(ObjectType(value_type(&cx.get(this)?.value)));
    rtVariableGetSize(this: VariableKey, out: Out<Size>) =>
        |cx| out.write(cx.get(this)?.size()? as Size);
}
