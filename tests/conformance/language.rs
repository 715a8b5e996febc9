//! Ordinary C++ in programs, compiled with and without optimisation.

use crate::support::*;

const THREADS: u32 = 301;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Totals {
    wide: u64,
    precise: f64,
    single: f32,
    count: u32,
    bits: u32,
    lowest: i32,
    highest: i32,
    swapped: u32,
}

fn for_each_build(test: impl Fn(&Rig) -> Result) -> Result {
    [Options::default(), UNOPTIMISED]
        .into_iter()
        .try_for_each(|options| test(&Rig::with_options("language", options)?))
}

#[track_caller]
fn assert_computes(rig: &Rig, program: &str, expected: impl Fn(u32) -> u32) -> Result {
    rig.start_with(program)?;
    assert_each_eq(&rig.output(THREADS as usize, &[THREADS as usize])?, (0..THREADS).map(expected));
    Ok(())
}

/// Runs one thread for each item of `data`, which it replaces.
fn map_buffer<T: Pod>(rig: &Rig, program: &str, buffer: &str, data: &[T]) -> Result<Vec<T>> {
    let buffer = rig.bind(buffer, data)?;
    rig.start_with(program)?;
    rig.launch(0, &[data.len()])?;
    buffer.read()
}

#[test]
fn branches_and_loops_diverge() -> Result {
    fn expected(thread: u32) -> u32 {
        let mut x = thread;
        for round in 0..thread % 23 {
            x = mix(x);
            match x % 7 {
                0 => continue,
                1 => x = x.wrapping_add(round),
                2 => {
                    while !x.is_multiple_of(5) {
                        x = mix(x);
                    }
                }
                3 if x.is_multiple_of(11) => return !x,
                _ => x ^= 0x55,
            }
            if x.is_multiple_of(29) {
                break;
            }
        }
        x
    }
    for_each_build(|rig| assert_computes(rig, "branch_and_loop", expected))
}

#[test]
fn ordinary_functions_recurse() -> Result {
    let fibonacci = |n| (0..n).fold((0, 1), |(a, b), _| (b, a + b)).0;
    for_each_build(|rig| assert_computes(rig, "recurse", |thread| fibonacci(thread % 15)))
}

#[test]
fn a_recursive_function_traces() -> Result {
    for_each_build(|rig| {
        rig.set_miss_program(0, rig.load("mix_words")?)?;
        rig.show(&[])?;
        assert_computes(rig, "recurse_and_trace", |thread| {
            (1..=thread % 7).fold(thread, |x, level| mix(x).wrapping_add(level))
        })
    })
}

#[test]
fn payloads_hold_pointers_into_the_frames_above() -> Result {
    for_each_build(|rig| {
        rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.shader("extend_chain")?)?])?;
        assert_computes(rig, "start_chain", |thread| {
            thread + (0..=thread % 6).flat_map(|level| level..=thread % 6).sum::<u32>()
        })
    })
}

#[test]
fn variables_have_addresses() -> Result {
    for_each_build(|rig| {
        let (first, second) = ([11, 12, 13], [21, 22, 23]);
        rig.set("first", first)?;
        rig.set("second", second)?;
        assert_computes(rig, "choose_address", |t| {
            [first, second, [t, 2 * t, 3 * t]][t as usize % 3][t as usize / 3 % 3]
        })
    })
}

#[test]
fn payloads_attributes_and_the_launch_index_have_addresses() -> Result {
    for_each_build(|rig| {
        let geometry = rig.everywhere(rig.load("report_label_two")?)?;
        rig.show(&[rig.instance(geometry, &[rig.shader("pass_addresses_of_semantics")?])?])?;
        assert_computes(rig, "trace_words", |thread| {
            2 * thread + [201_200, 221_000][thread as usize % 2]
        })
    })
}

#[test]
fn tables_of_numbers_and_pointers_are_initialised() -> Result {
    let names: [&[u8]; 3] = [b"zero", b"one\0", b"two\0"];
    let expected = |t: u32| {
        1000 * [2, 3, 5, 7, 11, 13, 0, 0][t as usize % 8]
            + u32::from(names[t as usize % 3][t as usize % 4])
    };
    for_each_build(|rig| assert_computes(rig, "read_tables", expected))
}

#[test]
fn a_module_s_globals_last_between_launches_and_belong_to_one_context() -> Result {
    let (rig, other) = (Rig::new("language")?, Rig::new("language")?);
    assert_eq!(
        [rig.run("count_launches")?, rig.run_again()?, other.run("count_launches")?],
        [[41], [42], [41]]
    );
    Ok(())
}

#[test]
fn a_payload_may_point_into_itself() -> Result {
    for_each_build(|rig| {
        rig.show(&[])?;
        rig.set_miss_program(0, rig.load("write_through_both_names")?)?;
        assert_computes(rig, "trace_own_pointer", |thread| 3 * (thread + 1) + 5)
    })
}

#[test]
fn a_local_array_of_bytes_lasts_across_a_trace() -> Result {
    fn expected(thread: u32) -> u32 {
        let mut bytes: [u32; 13] = std::array::from_fn(|i| (thread + i as u32) % 256);
        bytes[thread as usize % 13] = 0;
        bytes[mix(bytes[thread as usize % 5]).wrapping_add(bytes[12]) as usize % 13] = 1;
        bytes.iter().fold(0, |sum, byte| sum * 3 + byte)
    }
    for_each_build(|rig| {
        rig.set_miss_program(0, rig.load("mix_words")?)?;
        rig.show(&[])?;
        assert_computes(rig, "shuffle_bytes", expected)
    })
}

#[test]
fn a_loop_that_traces_may_have_two_entries() -> Result {
    fn expected(thread: u32) -> u32 {
        let (mut y, mut z) =
            (1u32, if thread % 2 == 1 { mix(thread).wrapping_add(1) } else { thread });
        while !z.is_multiple_of(4) {
            y += 7;
            z = mix(z).wrapping_add(y);
        }
        z.wrapping_add(y)
    }
    for_each_build(|rig| {
        rig.set_miss_program(0, rig.load("mix_words")?)?;
        rig.show(&[])?;
        assert_computes(rig, "jump_into_a_loop", expected)
    })
}

#[test]
fn doubles_are_exact() -> Result {
    let inputs: Vec<_> = (0..THREADS).map(|i| (f64::from(i) - 150.1).powi(5) / 7.0).collect();
    for_each_build(|rig| {
        let expected =
            inputs.iter().map(|x| x.abs().sqrt().mul_add(1.0 / 3.0, x.floor() / (x - 0.5)));
        assert_each_eq(&map_buffer(rig, "compute_doubles", "doubles", &inputs)?, expected);
        Ok(())
    })
}

#[test]
fn integers_of_every_width_are_exact() -> Result {
    let inputs: Vec<_> =
        (0..THREADS).map(|i| i64::from(mix(i + 1)) << 32 | i64::from(mix(!i))).collect();
    let expected = |(thread, &x): (i64, &i64)| {
        let bits = x as u64;
        let narrow = i64::from(x as i16) / (i64::from((x >> 8) as i8) | 1);
        ((bits.wrapping_mul(bits) >> (thread % 64)) ^ (bits % 1_000_003)) as i64
            ^ (x / (thread + 3))
            ^ (x >> 40)
            ^ narrow
    };
    for_each_build(|rig| {
        assert_each_eq(
            &map_buffer(rig, "compute_longs", "longs", &inputs)?,
            (0..).zip(&inputs).map(expected),
        );
        Ok(())
    })
}

#[test]
fn approximate_functions_are_near_the_exact_ones() -> Result {
    let inputs: Vec<_> = (0..THREADS).map(|i| [(i as f32 - 150.0) / 50.0; 4]).collect();
    let rig = Rig::with_options("language", FAST_MATH)?;
    for ([x, ..], results) in
        inputs.iter().zip(map_buffer(&rig, "compute_functions", "floats", &inputs)?)
    {
        assert_close(
            results,
            [x.sin(), x.cos(), x.exp(), x.abs().ln_1p() / (x.abs() + 1.0).sqrt()],
        );
    }
    Ok(())
}

#[test]
fn a_million_rays_add_into_one_cell_and_append_to_one_list() -> Result {
    let rig = Rig::new("language")?;
    rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.shader("scatter")?)?])?;
    let totals = rig.bind_zeros::<Totals>("totals", &[1])?;
    rig.start_with("trace_only")?;
    let mut list = rig.output::<u32>(1 << 20, &[1024, 1024])?;
    assert_eq!(
        totals.read::<Totals>()?,
        [Totals { single: 1048576.0, wide: 1 << 52, count: 1 << 20, ..Totals::zeroed() }]
    );
    list.sort_unstable();
    assert_each_eq(&list, 0..1 << 20);
    Ok(())
}

#[test]
fn each_thread_that_adds_to_a_bin_finds_what_another_has_left() -> Result {
    const THREADS: usize = 5000;
    let rig = Rig::new("language")?;
    let whole = rig.bind_zeros::<u32>("whole_bins", &[11])?;
    let floats = rig.bind_zeros::<f32>("float_bins", &[11])?;
    rig.start_with("tally")?;
    let found = rig.output::<u32>(2 * THREADS, &[THREADS])?;
    let floats = floats.read::<f32>()?.into_iter().map(|sum| sum as u32).collect();
    for (kind, sums) in [whole.read::<u32>()?, floats].into_iter().enumerate() {
        let mut order: Vec<usize> = (0..THREADS).filter(|index| index * index % 11 != 3).collect();
        order.sort_by_key(|index| found[2 * index + kind]);
        let mut expected = vec![0; sums.len()];
        for index in order {
            let sum = &mut expected[index * index % 11];
            assert_eq!(found[2 * index + kind], *sum, "thread {index}");
            *sum += 1 + index as u32 % 5;
        }
        assert_eq!(sums, expected);
    }
    Ok(())
}

#[test]
fn every_kind_of_atomic_loses_no_update() -> Result {
    for_each_build(|rig| {
        let totals = rig.bind_zeros::<Totals>("totals", &[1])?;
        rig.start_with("combine")?;
        let mut swapped_out = rig.output::<u32>(1000, &[1000])?;
        let totals = totals.read::<Totals>()?[0];
        assert_eq!(
            totals,
            Totals {
                precise: 500.0,
                count: 3000,
                bits: 0xf_ffff,
                lowest: -899,
                highest: 899,
                ..totals
            }
        );
        swapped_out.push(totals.swapped);
        swapped_out.sort_unstable();
        assert_each_eq(&swapped_out, 0..=1000);
        Ok(())
    })
}

#[test]
fn deep_recursion_with_large_frames_needs_no_host_stack() -> Result {
    // The test's own compiler must not run on the small stack.
    ptx("language");
    let test = || {
        let rig = Rig::new("language")?;
        rig.set_stack_size(1024)?;
        rig.set_max_trace_depth(31)?;
        rig.set("n", 2047u32)?;
        rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.shader("descend_with_large_frame")?)?])?;
        assert_computes(&rig, "trace_descent", |_| 496)
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap()
}

#[test]
fn a_thread_may_use_half_a_mebibyte_of_frames() -> Result {
    let rig = Rig::new("language")?;
    rig.set("n", 119 * 1024u32)?;
    assert_computes(&rig, "use_huge_frame", |thread| 119 * 1024 + 2 * thread)
}
