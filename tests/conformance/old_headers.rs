//! The intrinsics that only older headers emit. For those that print, see `printing.rs`.

use crate::support::*;

#[test]
fn a_callable_is_found_by_its_id_alone() -> Result {
    let rig = Rig::bare()?;
    let callee = ".visible .func (.param .b32 result) _Z6answerv()
        {
            st.param.b32 [result], 42;
            ret;
        }";
    let body = "ld.global.u32 %r2, [id];
        call (%rd2), _rt_callable_program_from_id_64, (%r2);
        {
            .param .b32 answer;
            prototype: .callprototype (.param .b32 _) _ ();
            call (answer), %rd2, (), prototype;
            ld.param.b32 %r3, [answer];
        }
        st.u32 [%out], %r3;";
    let module = handwritten(&(declare_variable("id", "int", 4) + callee), body);
    rig.set("id", rig.program(&module, "answer")?.id()?)?;
    assert_eq!(rig.run_ptx(module)?, [42]);
    Ok(())
}

#[test]
fn a_pointer_to_a_local_survives_pickling() -> Result {
    let body = ".local .align 4 .b8 cell[4];
        mov.u64 %rd2, cell;
        cvta.local.u64 %rd2, %rd2;
        st.u32 [%rd2], 1;
        call (%r2), _rt_pickle_pointer_64, (%rd2);
        st.volatile.u32 [%out], %r2;
        ld.volatile.u32 %r3, [%out];
        call (%rd3), _rt_unpickle_pointer_64, (%r3);
        st.u32 [%rd3], 42;
        ld.u32 %r4, [%rd2];
        st.u32 [%out], %r4;";
    assert_eq!(Rig::bare()?.run_ptx(handwritten("", body))?, [42]);
    Ok(())
}

#[test]
fn a_trace_needs_no_mask_and_flags() -> Result {
    let rig = Rig::new("language")?;
    rig.set_miss_program(0, rig.load("mix_words")?)?;
    rig.show(&[])?;
    let body = "ld.global.u32 %r2, [top];
        mov.f32 %f0, 0f3F800000;
        mov.u32 %r3, 0;
        mov.u32 %r4, 12;
        call _rt_trace_64, (%r2, %f0, %f0, %f0, %f0, %f0, %f0, %r3, %f0, %f0, %out, %r4);";
    assert_eq!(
        rig.run_ptx(handwritten(&declare_variable("top", "rtObject", 4), body))?,
        [0, 0, mix(0) as i32]
    );
    Ok(())
}
