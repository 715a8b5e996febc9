//! The setters and getters of every type of value.

use crate::support::*;

/// Each row has a scalar type, an object type, the lanes, and the separate and the vector functions.
macro_rules! check_vectors {
    ($rig:ident; $($ty:ident $kind:ident [$($lane:ident)*]: $set:ident $get:ident $set_all:ident $get_all:ident;)*) => {$({
        let variable = $rig.declare(stringify!($kind))?;
        // The largest values need every bit.
        let values = std::array::from_fn(|lane| $ty::MAX / (lane + 1) as $ty);
        let [$($lane),*] = values;
        variable.call(|api, this| (api.$set)(this, $($lane),*))?;
        assert_eq!(variable.get(|api| api.$get_all)?, values);
        assert_eq!(variable.get(|api| api.variable_get_type)?, ObjectType::$kind);

        let halved = values.map(|value| value / 2 as $ty);
        variable.call(|api, this| (api.$set_all)(this, Some(&halved)))?;
        let [$(mut $lane),*] = values;
        variable.call(|api, this| (api.$get)(this, $(Some(&mut $lane)),*))?;
        assert_eq!([$($lane),*], halved);
    })*};
}

#[test]
fn every_vector_is_set_and_read_both_whole_and_by_lanes() -> Result {
    let rig = Rig::bare()?;
    check_vectors! { rig;
        f32 FLOAT [x]: variable_set_1f variable_get_1f variable_set_1fv variable_get_1fv;
        f32 FLOAT2 [x y]: variable_set_2f variable_get_2f variable_set_2fv variable_get_2fv;
        f32 FLOAT3 [x y z]: variable_set_3f variable_get_3f variable_set_3fv variable_get_3fv;
        f32 FLOAT4 [x y z w]: variable_set_4f variable_get_4f variable_set_4fv variable_get_4fv;
        i32 INT [x]: variable_set_1i variable_get_1i variable_set_1iv variable_get_1iv;
        i32 INT2 [x y]: variable_set_2i variable_get_2i variable_set_2iv variable_get_2iv;
        i32 INT3 [x y z]: variable_set_3i variable_get_3i variable_set_3iv variable_get_3iv;
        i32 INT4 [x y z w]: variable_set_4i variable_get_4i variable_set_4iv variable_get_4iv;
        u32 UNSIGNED_INT [x]: variable_set_1ui variable_get_1ui variable_set_1uiv variable_get_1uiv;
        u32 UNSIGNED_INT2 [x y]: variable_set_2ui variable_get_2ui variable_set_2uiv variable_get_2uiv;
        u32 UNSIGNED_INT3 [x y z]: variable_set_3ui variable_get_3ui variable_set_3uiv variable_get_3uiv;
        u32 UNSIGNED_INT4 [x y z w]: variable_set_4ui variable_get_4ui variable_set_4uiv variable_get_4uiv;
        i64 LONG_LONG [x]: variable_set_1ll variable_get_1ll variable_set_1llv variable_get_1llv;
        i64 LONG_LONG2 [x y]: variable_set_2ll variable_get_2ll variable_set_2llv variable_get_2llv;
        i64 LONG_LONG3 [x y z]: variable_set_3ll variable_get_3ll variable_set_3llv variable_get_3llv;
        i64 LONG_LONG4 [x y z w]: variable_set_4ll variable_get_4ll variable_set_4llv variable_get_4llv;
        u64 UNSIGNED_LONG_LONG [x]: variable_set_1ull variable_get_1ull variable_set_1ullv variable_get_1ullv;
        u64 UNSIGNED_LONG_LONG2 [x y]: variable_set_2ull variable_get_2ull variable_set_2ullv variable_get_2ullv;
        u64 UNSIGNED_LONG_LONG3 [x y z]: variable_set_3ull variable_get_3ull variable_set_3ullv variable_get_3ullv;
        u64 UNSIGNED_LONG_LONG4 [x y z w]: variable_set_4ull variable_get_4ull variable_set_4ullv variable_get_4ullv;
    }
    Ok(())
}

macro_rules! check_matrices {
    ($rig:ident; $(($rows:literal, $columns:literal, $kind:expr, $set:ident, $get:ident))*) => {$({
        let variable = $rig.declare(stringify!($set))?;
        let by_rows = std::array::from_fn(|index| (index / $columns * 10 + index % $columns) as f32);
        let by_columns = std::array::from_fn(|index| (index % $rows * 10 + index / $rows) as f32);
        let read = |transpose| variable.get_with(|api, this, out| (api.$get)(this, transpose, out));
        for (transpose, matrix) in [(0, by_rows), (1, by_columns)] {
            variable.call(|api, this| (api.$set)(this, transpose, Some(&matrix)))?;
            assert_eq!([read(0)?, read(1)?], [by_rows, by_columns]);
        }
        assert_eq!(variable.get(|api| api.variable_get_type)?, $kind);
    })*};
}

#[test]
fn every_matrix_is_set_and_read_in_both_orders() -> Result {
    let rig = Rig::bare()?;
    check_matrices! { rig;
        (2, 2, ObjectType::MATRIX_2X2, variable_set_matrix_2x2fv, variable_get_matrix_2x2fv)
        (2, 3, ObjectType::MATRIX_2X3, variable_set_matrix_2x3fv, variable_get_matrix_2x3fv)
        (2, 4, ObjectType::MATRIX_2X4, variable_set_matrix_2x4fv, variable_get_matrix_2x4fv)
        (3, 2, ObjectType::MATRIX_3X2, variable_set_matrix_3x2fv, variable_get_matrix_3x2fv)
        (3, 3, ObjectType::MATRIX_3X3, variable_set_matrix_3x3fv, variable_get_matrix_3x3fv)
        (3, 4, ObjectType::MATRIX_3X4, variable_set_matrix_3x4fv, variable_get_matrix_3x4fv)
        (4, 2, ObjectType::MATRIX_4X2, variable_set_matrix_4x2fv, variable_get_matrix_4x2fv)
        (4, 3, ObjectType::MATRIX_4X3, variable_set_matrix_4x3fv, variable_get_matrix_4x3fv)
        (4, 4, ObjectType::MATRIX_4X4, variable_set_matrix_4x4fv, variable_get_matrix_4x4fv)
    }
    Ok(())
}

#[test]
fn integers_and_floats_do_not_replace_each_other() -> Result {
    type Setter = fn(Variable) -> Result;
    let cases: [(&str, Setter); 5] = [
        ("gain", |variable| variable.set(3)),
        ("offset", |variable| variable.set([3u32; 2])),
        ("offset", |variable| variable.set(3i64)),
        ("count", |variable| variable.set(3f32)),
        ("position", |variable| variable.set([3f32; 2])),
    ];
    let rig = Rig::new("declared_types")?;
    assert_eq!(rig.run("sum_variables")?, [0]);
    for (name, set) in cases {
        let variable = rig.declare(name)?;
        set(variable)?;
        let message = assert_fails(rig.run_again::<1>(), Code::TYPE_MISMATCH);
        assert!(message.contains(&format!("`{name}`")), "{message}");
        rig.remove(variable)?;
    }
    rig.set("gain", UserData(0.5f32))?;
    rig.set("count", 3i32)?;
    assert_eq!(floats(rig.run_again()?), [3.5]);
    Ok(())
}
