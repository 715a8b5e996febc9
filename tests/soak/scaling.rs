//! Ten times the input must cost about ten times as much.

use crate::support::*;
use crate::{Check, Finding, check, timed};

/// A cost that grows with the square gives 100.
const MOST_FACTOR: f64 = 25.0;

/// Builds an input of this size in a scene that has run, and launches it.
type Shape = fn(&Rig, usize) -> Result;

pub fn checks() -> impl Iterator<Item = Check> {
    SHAPES.iter().map(|&(name, size, shape)| {
        check(format!("scale {name}"), move || {
            limit_processor_seconds(120);
            let [small, large] = [cost(shape, size)?, cost(shape, 10 * size)?];
            let factor = large / small;
            let figures =
                format!("{size}: {small:.3} s, {}: {large:.3} s, {factor:.1} times", 10 * size);
            Ok(Finding { holds: factor < MOST_FACTOR, figures })
        })
    })
}

/// The least of three runs without the disk cache, or of fewer if they are long.
fn cost(shape: Shape, size: usize) -> Result<f64> {
    let mut least = f64::INFINITY;
    for _ in 0..3 {
        let rig = Rig::base_scene()?;
        trace(&rig, selector_chain(&rig, 1)?)?;
        rig.set_attribute(ContextAttribute::DISK_CACHE_ENABLED, 0)?;
        least = least.min(timed(|| shape(&rig, size))?);
        if least > 0.5 {
            break;
        }
    }
    Ok(least)
}

fn repeat(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// Runs `body` on `%r2`, which differs from lane to lane as far as the compiler knows.
fn run(rig: &Rig, declarations: &str, body: &str) -> Result {
    let declarations = declare_semantic("index", "uint", 4, "rtLaunchIndex") + declarations;
    let body = format!(".reg .pred %p;\nld.global.u32 %r2, [index];\n{body}\nst.u32 [%out], %r2;");
    rig.run_ptx::<1>(handwritten(&declarations, &body)).map(drop)
}

/// A step that no pass can merge with the next.
fn stir(salt: usize) -> String {
    format!("shr.u32 %r3, %r2, 7;\nmad.lo.u32 %r2, %r2, {}, %r3;\n", 2 * salt + 3)
}

fn skip_to(label: &str, salt: usize) -> String {
    format!("{}setp.lt.s32 %p, %r2, {salt};\n@%p bra {label}{salt};\n", stir(salt))
}

fn function(number: usize, rest: &str) -> String {
    format!(
        ".func (.reg .b32 %r2) f{number}(.reg .b32 %x) {{\n.reg .b32 %r3;\nmov.u32 %r2, %x;\n{}{rest}ret;\n}}\n",
        stir(number)
    )
}

fn call(number: usize) -> String {
    format!("call (%r2), f{number}, (%r2);\n")
}

/// Functions that each call the one before `times` times.
fn call_chain(rig: &Rig, depth: usize, times: usize) -> Result {
    let functions =
        function(0, "") + &repeat(depth, |it| function(it + 1, &call(it).repeat(times)));
    // With two calls each, the chain is compiled but must not run.
    run(rig, &functions, &format!("setp.eq.u32 %p, %r2, 0;\n@%p bra end;\n{}end:", call(depth)))
}

const TRACE: &str = "mov.u32 %r4, 0;\nmov.f32 %f0, 0f00000000;
    call _rt_trace_64, (%r4, %f0, %f0, %f0, %f0, %f0, %f0, %r2, %f0, %f0, %rd2, %r1);\n";
const PAYLOAD: &str = ".local .align 16 .b8 payload[1024];\nmov.u64 %rd2, payload;\n";

fn trace(rig: &Rig, top: Node) -> Result {
    rig.set("top", top)?;
    rig.trace(RAY).map(|record| record.assert_base_hit())
}

const SHAPES: &[(&str, usize, Shape)] = &[
    ("PTX: functions in a module", 10_000, |rig, n| {
        run(rig, &repeat(n, |it| function(it, "")), "")
    }),
    ("PTX: instructions in a row", 2000, |rig, n| run(rig, "", &repeat(n, stir))),
    ("PTX: stores in a row", 200, |rig, n| {
        let store = |it| format!("{}st.volatile.u32 [%out], %r2;\n", stir(it));
        run(rig, "", &repeat(n, store))
    }),
    ("PTX: branches in a row", 200, |rig, n| {
        run(rig, "", &repeat(n, |it| format!("{}st.u32 [%out], %r2;\nL{it}:\n", skip_to("L", it))))
    }),
    ("PTX: nested branches", 100, |rig, n| {
        let ends = repeat(n, |it| format!("L{}:\n{}", n - 1 - it, stir(it)));
        run(rig, "", &(repeat(n, |it| skip_to("L", it)) + &ends))
    }),
    ("PTX: loops in a row", 100, |rig, n| {
        let repeated =
            |it| format!("L{it}:\n{}setp.eq.u32 %p, %r2, 1;\n@%p bra L{it};\n", stir(it));
        run(rig, "", &repeat(n, repeated))
    }),
    ("PTX: nested loops", 6, |rig, n| {
        let end = |it| format!("{}setp.eq.u32 %p, %r2, 1;\n@%p bra L{};\n", stir(it), n - 1 - it);
        run(rig, "", &(repeat(n, |it| format!("L{it}:\n{}", stir(it))) + &repeat(n, end)))
    }),
    ("PTX: nested calls", 300, |rig, n| call_chain(rig, n, 1)),
    ("PTX: nested pairs of calls", 30, |rig, n| call_chain(rig, n, 2)),
    ("PTX: traces in a row", 20, |rig, n| {
        run(rig, "", &(PAYLOAD.to_owned() + &repeat(n, |it| stir(it) + TRACE)))
    }),
    ("PTX: variables", 500, |rig, n| {
        let add = |it| format!("ld.global.u32 %r3, [v{it}];\nmad.lo.u32 %r2, %r2, %r2, %r3;\n");
        run(rig, &repeat(n, |it| declare_variable(&format!("v{it}"), "int", 4)), &repeat(n, add))
    }),
    ("frame: words of an array", 12_000, |rig, n| {
        let fill = "mov.u64 %rd2, frame;\nmov.u32 %r4, 0;\nfill:\nmad.wide.u32 %rd3, %r4, 4, %rd2;
            st.local.u32 [%rd3], %r2;\nadd.u32 %r4, %r4, 1;";
        let read = "mad.wide.u32 %rd3, %r2, 4, %rd2;\nld.local.u32 %r2, [%rd3];";
        let again = format!("setp.lt.u32 %p, %r4, {n};\n@%p bra fill;");
        run(rig, "", &format!(".local .u32 frame[{n}];\n{fill}\n{again}\n{read}"))
    }),
    ("frame: values that outlast a trace", 100, |rig, n| {
        let keep = repeat(n, |it| format!("{}mov.u32 %k{it}, %r2;\n", stir(it)));
        let take = repeat(n, |it| format!("mad.lo.u32 %r2, %r2, %r2, %k{it};\n"));
        let reload = "ld.local.u32 %r2, [%rd2];\n";
        run(rig, "", &format!(".reg .b32 %k<{n}>;\n{PAYLOAD}{keep}{TRACE}{reload}{take}"))
    }),
    ("graph: depth", 30_000, |rig, n| trace(rig, tower(rig, base_group(rig)?, n, 1)?)),
    ("graph: depth of transforms", 30_000, |rig, n| {
        let deeper = |node, _| rig.transform(&translation(0.0, 0.0, 0.0), node).map(Node::from);
        trace(rig, (0..n).try_fold(base_group(rig)?, deeper)?)
    }),
    ("graph: nested selectors", 25, |rig, n| {
        rig.set("top", selector_chain(rig, n)?)?;
        rig.trace_all(&[RAY; 10_000])
            .map(|records| records.iter().for_each(Record::assert_base_hit))
    }),
    ("graph: paths through shared groups", 100_000, |rig, n| {
        trace(rig, tower(rig, tower(rig, base_group(rig)?, 3, 10)?, 1, n / 1000)?)
    }),
    ("graph: groups with their own materials", 5000, |rig, n| {
        let groups = (0..n).map(|tag| {
            let material = rig.recorder(None)?;
            material.set("tag", tag as i32)?;
            let triangle = moved(TRIANGLE, 8.0 * tag as f32, 0.0, 0.0);
            rig.geometry_group(&[rig.mesh_instance(&[triangle], material)?]).map(Node::from)
        });
        trace(rig, rig.group(&groups.collect::<Result<Vec<_>>>()?)?.into())
    }),
    ("graph: variables that name nodes", 5000, |rig, n| {
        let shared = base_group(rig)?;
        (0..n).try_for_each(|it| rig.set(&format!("v{it}"), rig.group(&[shared])?))?;
        trace(rig, shared)
    }),
    ("graph: programs of their own", 30, |rig, n| {
        rig.set_entry_point_count(n as u32)?;
        (0..n as u32).try_for_each(|it| {
            rig.set_ray_generation_program(it, rig.program(storing(it as i32), "start")?)
        })?;
        rig.run_again::<1>().map(drop)
    }),
];
