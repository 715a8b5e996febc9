//! Instructions that only kernels have, or that kernels implement differently from programs.

use crate::support::*;

const THREAD_COUNT: u32 = 64;

/// Runs `body` with the thread's index in `%t`, and returns `%r0` to `%r3` of each thread.
fn run_body(body: &str, block_count: u32) -> Vec<[u32; 4]> {
    let fixture = Rig::new(&format!(
        ".version 6.4\n.target sm_70\n.address_size 64
        .const .u32 constant; .shared .u32 shared[4];
        .entry test(.param .u64 output) {{
        .reg .b32 %r<4>, %t; .reg .b64 %a, %out; .reg .pred %p;
        mov.u32 %t, %tid.x; ld.param.u64 %out, [output]; mad.wide.u32 %out, %t, 16, %out;
        {body}
        st.v4.u32 [%out], {{%r0, %r1, %r2, %r3}}; }}"
    ));
    let output = fixture.zeros(16 * THREAD_COUNT as usize);
    fixture.launch(c"test", line(block_count, THREAD_COUNT), &[output]);
    fixture.read(output, THREAD_COUNT as usize)
}

#[test]
fn isspacep_returns_the_state_space_of_a_pointer() {
    let tests = ["global", "const", "local", "shared"]
        .iter()
        .enumerate()
        .map(|(index, space)| format!("isspacep.{space} %p, %a; selp.u32 %r{index}, 1, 0, %p;"));
    let tests: String = tests.collect();
    for (pointer, expected) in [
        ("mov.u64 %a, %out;", [1, 0, 0, 0]),
        ("cvta.const.u64 %a, constant;", [0, 1, 0, 0]),
        (".local .u32 local[4]; cvta.local.u64 %a, local[3];", [0, 0, 1, 0]),
        ("cvta.shared.u64 %a, shared[3];", [0, 0, 0, 1]),
    ] {
        for block_count in [1, LARGE / THREAD_COUNT] {
            let results = run_body(&format!("{pointer} {tests}"), block_count);
            assert_eq!(results, [expected; THREAD_COUNT as usize], "{pointer}");
        }
    }
}

#[test]
fn match_returns_the_lanes_with_an_equal_value() {
    let body = "rem.u32 %r0, %t, 3; mov.b64 %a, {7, %r0};
        match.any.sync.b64 %r0, %a, -1;
        shr.u32 %r1, %t, 5; match.all.sync.b32 %r1, %r1, -1;
        min.u32 %r2, %t, 9; match.all.sync.b32 %r2|%p, %r2, -1; selp.u32 %r3, 1, 0, %p;";
    let expected = (0..THREAD_COUNT).map(|thread| {
        let lanes = (0..32).filter(|lane| (thread / 32 * 32 + lane) % 3 == thread % 3);
        let is_uniform = thread >= 32;
        let all = if is_uniform { u32::MAX } else { 0 };
        [lanes.map(|lane| 1 << lane).sum(), u32::MAX, all, is_uniform.into()]
    });
    assert_eq!(run_body(body, 1), expected.collect::<Vec<_>>());
}
