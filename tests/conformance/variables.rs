//! Declaring, setting and reading variables.

use crate::support::*;

#[test]
fn an_undeclared_plain_variable_reads_as_its_initialiser_or_zero() -> Result {
    let rig = Rig::new("variables")?;
    assert_eq!(rig.run("read_presets")?, [4, 5, 0, 7]);
    assert_eq!(rig.run("read_vector")?, [0, 0, 0]);
    rig.set("preset", 0)?;
    assert_eq!(rig.run("read_presets")?, [4, 5, 0, 0]);
    Ok(())
}

#[test]
fn each_launch_sees_the_latest_value() -> Result {
    let rig = Rig::new("variables")?;
    rig.start_with("read_vector")?;
    for value in 0..5 {
        rig.set("vector", [value, -value, 9])?;
        assert_eq!(rig.run_again()?, [value, -value, 9]);
    }
    Ok(())
}

#[test]
fn a_reachable_object_variable_must_be_declared() -> Result {
    let uses = [
        ("read_input", "input"),
        ("read_input_indirectly", "input"),
        ("trace_top", "top"),
        ("call_bound", "bound"),
    ];
    for (program, name) in uses {
        let message =
            assert_fails(Rig::new("variables")?.run::<1>(program), Code::VARIABLE_NOT_FOUND);
        assert!(message.contains(name), "{message}");
    }
    Ok(())
}

#[test]
fn a_reachable_variable_must_be_set_once_declared() -> Result {
    for (program, name) in [("read_plain", "plain"), ("read_input", "input"), ("trace_top", "top")]
    {
        let rig = Rig::new("variables")?;
        rig.declare(name)?;
        assert_fails(rig.run::<1>(program), Code::INVALID_VALUE);
    }
    Ok(())
}

#[test]
fn variables_that_no_attached_function_reaches_are_not_checked() -> Result {
    let rig = Rig::new("variables")?;
    rig.declare("input")?;
    rig.set("vector", 1.0f32)?;
    rig.load("trace_top")?;
    rig.set("plain", 3)?;
    assert_eq!(rig.run("read_plain")?, [3]);
    Ok(())
}

#[test]
fn the_first_value_fixes_the_type() -> Result {
    let rig = Rig::bare()?;
    let variable = rig.declare("v")?;
    assert_eq!(variable.get(|api| api.variable_get_type)?, ObjectType::UNKNOWN);
    variable.set(1.5f32)?;
    assert_eq!(variable.get(|api| api.variable_get_type)?, ObjectType::FLOAT);
    assert_fails(variable.set(1), Code::TYPE_MISMATCH);
    assert_fails(variable.set([1.0f32, 2.0]), Code::TYPE_MISMATCH);
    assert_fails(variable.set(rig.group(&[])?), Code::TYPE_MISMATCH);
    assert_eq!(variable.get(|api| api.variable_get_1f)?, 1.5);
    Ok(())
}

#[test]
fn all_graph_nodes_are_of_one_type() -> Result {
    let rig = Rig::bare()?;
    let (variable, group) = (rig.declare("v")?, rig.group(&[])?);
    variable.set(rig.geometry_group(&[])?)?;
    variable.set(rig.transform(&translation(1.0, 0.0, 0.0), group)?)?;
    variable.set(group)?;
    assert_fails(variable.set(rig.input_buffer(Format::INT, &[1])?), Code::TYPE_MISMATCH);
    assert_eq!(variable.get(|api| api.variable_get_object)?, group.handle());
    Ok(())
}

#[test]
fn a_buffer_must_match_in_dimensions_and_element_size_but_not_format() -> Result {
    let rig = Rig::new("variables")?;
    for format in [Format::UNSIGNED_INT, Format::USER, Format::UNSIGNED_BYTE4] {
        rig.set("input", rig.input_buffer(format, &[42u32])?)?;
        assert_eq!(rig.run("read_input")?, [42]);
    }
    for (format, size) in [(Format::INT2, &[1][..]), (Format::INT, &[1, 1])] {
        rig.set("input", rig.buffer(BufferType::INPUT, format, size)?)?;
        assert_fails(rig.run_again::<1>(), Code::TYPE_MISMATCH);
    }
    Ok(())
}

#[test]
fn a_plain_value_must_match_in_size_but_not_in_sign() -> Result {
    let rig = Rig::new("variables")?;
    rig.set("plain", u32::MAX)?;
    assert_eq!(rig.run("read_plain")?, [-1]);
    rig.set("vector", [1, 2])?;
    assert_fails(rig.run::<3>("read_vector"), Code::TYPE_MISMATCH);
    Ok(())
}

#[test]
fn user_data_fills_a_struct() -> Result {
    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    struct Mixed {
        small: [u8; 8],
        wide: f64,
        numbers: i32,
        medium: [i16; 2],
    }
    let rig = Rig::new("variables")?;
    let numbers = rig.input_buffer(Format::INT, &[5, 6])?.id()?;
    let mixed = Mixed { small: [200; 8], wide: 1e9, numbers, medium: [-3, 1] };
    let variable = rig.declare("mixed")?;
    variable.set(UserData(mixed))?;
    assert_eq!(rig.run("read_mixed")?, [200, 1_000_000_000, -3, 6]);
    assert_eq!(variable.user_data::<Mixed>()?, mixed);
    assert_eq!(variable.get(|api| api.variable_get_size)?, 24);
    assert_eq!(variable.get(|api| api.variable_get_type)?, ObjectType::USER);
    Ok(())
}

#[test]
fn a_64_bit_integer_arrives_whole() -> Result {
    let rig = Rig::new("variables")?;
    rig.set("wide", (5i64 << 32) + 6)?;
    assert_eq!(rig.run("read_wide")?, [6, 5, 0]);
    Ok(())
}

#[test]
fn declarations_are_checked() -> Result {
    let rig = Rig::bare()?;
    let variable = rig.declare("first")?;
    assert_fails(rig.declare("first"), Code::VARIABLE_REDECLARED);
    for name in ["", "1st", "two words", "a-b"] {
        assert_fails(rig.declare(name), Code::ILLEGAL_SYMBOL);
    }
    assert_fails(rig.material()?.remove(variable), Code::VARIABLE_NOT_FOUND);
    assert_eq!(rig.query("first")?, Some(variable));
    Ok(())
}

#[test]
fn querying_an_unknown_name_stores_null() -> Result {
    let mut found = Handle(1);
    Rig::bare()?.call(|api, this| {
        (api.context_query_variable)(this, Text::new(c"absent"), Some(&mut found))
    })?;
    assert_eq!(found, Handle::NULL);
    Ok(())
}

#[test]
fn every_scope_lists_and_removes_its_variables() -> Result {
    fn check(scope: &impl Scope) -> Result {
        let (first, second) = (scope.declare("first")?, scope.declare("second")?);
        assert_eq!(scope.variables()?, [first, second]);
        assert_eq!(second.name()?, "second");
        scope.remove(first)?;
        assert_eq!((scope.variables()?, scope.query("first")?), (vec![second], None));
        Ok(())
    }
    let rig = Rig::new("variables")?;
    check(&*rig)?;
    check(&rig.load("read_plain")?)?;
    check(&rig.material()?)?;
    check(&rig.blank_geometry()?)?;
    check(&rig.blank_triangles()?)?;
    check(&rig.blank_instance()?)
}

#[test]
fn matrices_are_rows_by_columns_and_row_major_unless_transposed() -> Result {
    let rig = Rig::new("variables")?;
    let matrix = rig.declare("matrix")?;
    let cells = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    matrix.call(|api, this| (api.variable_set_matrix_2x3fv)(this, 0, Some(&cells)))?;
    assert_eq!(rig.run("read_matrix")?, [1, 2, 3, 4, 5, 6]);
    let get = |transpose| {
        matrix.get_with(|api, this, out| (api.variable_get_matrix_2x3fv)(this, transpose, out))
    };
    assert_eq!((get(0)?, get(1)?), (cells, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]));
    matrix.call(|api, this| (api.variable_set_matrix_2x3fv)(this, 1, Some(&cells)))?;
    assert_eq!(rig.run_again()?, [1, 3, 5, 2, 4, 6]);
    assert_eq!(matrix.get(|api| api.variable_get_type)?, ObjectType::MATRIX_2X3);
    Ok(())
}

#[test]
fn separate_and_vector_forms_agree() -> Result {
    let rig = Rig::bare()?;
    let [float, signed, wide] = ["a", "b", "c"].map(|name| rig.declare(name).unwrap());
    float.call(|api, this| (api.variable_set_4f)(this, 1.0, 2.0, 3.0, 4.0))?;
    assert_eq!(float.get(|api| api.variable_get_4fv)?, [1.0, 2.0, 3.0, 4.0]);
    wide.call(|api, this| (api.variable_set_2ull)(this, u64::MAX, 1))?;
    assert_eq!(wide.get(|api| api.variable_get_2ullv)?, [u64::MAX, 1]);
    assert_eq!(wide.get(|api| api.variable_get_size)?, 16);
    signed.set([-1, 2, -3])?;
    let mut lanes = [0; 3];
    let [x, y, z] = lanes.each_mut().map(Some);
    signed.call(|api, this| (api.variable_get_3i)(this, x, y, z))?;
    assert_eq!(lanes, [-1, 2, -3]);
    assert_eq!(signed.get(|api| api.variable_get_type)?, ObjectType::INT3);
    Ok(())
}

#[test]
fn a_variable_in_a_namespace_is_named_in_full() -> Result {
    let rig = Rig::new("variables")?;
    rig.set("plain", 1)?;
    rig.set("outer::plain", 2)?;
    rig.set("outer::inner::plain", 3)?;
    rig.bind("outer::inner::input", &[4])?;
    assert_eq!(rig.run("read_namespaces")?, [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn an_object_variable_has_no_size() -> Result {
    let rig = Rig::bare()?;
    let variable = rig.declare("v")?;
    variable.set(rig.input_buffer(Format::INT, &[1])?)?;
    assert_fails(variable.get(|api| api.variable_get_size), Code::INVALID_VALUE);
    Ok(())
}
