//! The address of a buffer element is plain arithmetic; only an access is guarded.

use crate::support::*;

fn create_fixture(options: Options, checks_indices: bool) -> Result<Rig> {
    let rig = Rig::with_options("buffer_pointers", options)?;
    rig.set("by_id", rig.bind("sorted", &[10, 20, 30, 40, 50])?.id()?)?;
    rig.set("callee", rig.load("sum_range")?.id()?)?;
    rig.bind_zeros::<i32>("grid", &[3, 4])?;
    rig.bind_zeros::<i32>("empty", &[0])?;
    rig.set_exception_program(0, rig.load("record_exception")?)?;
    rig.set_exception_enabled(Exception::BUFFER_INDEX_OUT_OF_BOUNDS, checks_indices)?;
    Ok(rig)
}

#[test]
fn a_pointer_one_past_the_end_delimits_the_buffer() -> Result {
    for (options, checks_indices) in
        [(Options::default(), false), (Options::default(), true), (UNOPTIMISED, false)]
    {
        let results = create_fixture(options, checks_indices)?.run("use_end_pointers")?;
        assert_eq!(results, [5, 3, 50, 40, 150, 5, 12, 0], "checks_indices = {checks_indices}");
    }
    Ok(())
}

#[test]
fn any_index_has_its_arithmetic_address() -> Result {
    assert_eq!(create_fixture(Options::default(), false)?.run("use_distant_pointers")?, [1001, 10]);
    Ok(())
}

#[test]
fn an_access_through_an_end_pointer_is_guarded() -> Result {
    assert_eq!(
        create_fixture(Options::default(), false)?.run("access_through_end_pointer")?,
        [5, 1]
    );
    assert_eq!(
        create_fixture(Options::default(), true)?.run("access_through_end_pointer")?,
        [5, 0x3fd]
    );
    Ok(())
}
