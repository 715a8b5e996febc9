//! What threads, warps and blocks do.

use crate::support::*;

#[test]
fn threads_know_their_place_in_three_dimensions() {
    on_kernels(|rig| {
        let small = [([3, 2, 5], [7, 3, 2]), ([2, 1, 1], [1, 1, 64]), ([1; 3], [1024, 1, 1])];
        let large =
            [[96, 3, 2], [16, 16, 2], [500, 1, 1]].map(|block| ([LARGE / 2000, 2, 3], block));
        for (grid, block) in small.into_iter().chain(large) {
            let packed = |[width, height, depth]: [u32; 3]| {
                (0..width * height * depth).map(move |at| {
                    (at % width) | (at / width % height) << 12 | (at / width / height) << 24
                })
            };
            let threads = |index| {
                let ranked = packed(block).zip(0u32..);
                ranked.map(move |(thread, rank)| [thread, index, rank % 32, (1 << (rank % 32)) - 1])
            };
            let expected: Vec<[u32; 4]> = packed(grid).flat_map(threads).collect();
            let out = rig.zeros(16 * expected.len());
            rig.launch(c"indices", Shape { grid, block, shared: 0 }, &[out]);
            assert_eq!(rig.read::<[u32; 4]>(out, expected.len()), expected);
        }
    });
}

#[test]
fn a_thread_s_index_keeps_its_low_bits() {
    on_kernels(|rig| {
        let out = rig.zeros(4 * 70);
        rig.launch(c"low_bits", line(1, 70), &[out]);
        assert_eq!(rig.read::<u32>(out, 70), Vec::from_iter((0..70).map(|at| at % 32)));
    });
}

#[test]
fn parameters_come_as_a_list_or_packed() {
    on_kernels(|rig| {
        let (out, odd) = (rig.zeros(56), u64::from_le_bytes([4, 1, 5, 6, 7, 0, 0, 0]));
        let (double, float) = (2.5f64.to_bits(), u64::from(0.25f32.to_bits()));
        let expected = [-3.0, 300.0, 260.0, 5.0, 7.0, 2.5, 0.25];
        rig.launch(c"parameters", line(1, 1), &[out, -3i64 as u64, double, 300, odd, float]);
        assert_eq!(rig.read::<f64>(out, 7), expected);

        let (out, size) = (rig.zeros(56), 36usize);
        let packed = [out, 0xFD, double, 300 | odd << 16, float];
        let extra = [1, packed.as_ptr() as u64, 2, &raw const size as u64, 0];
        let kernel = get!(cuModuleGetFunction(rig.module, c"parameters".as_ptr()));
        call!(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, 0, extra.as_ptr()));
        assert_eq!(rig.read::<f64>(out, 7), expected);
    });
}

#[test]
fn accesses_are_right_at_any_stride_and_idle_threads_write_nothing() {
    on_kernels(|rig| {
        let bytes: Vec<u8> = (0..8000u32).map(|at| (at * at / 7 % 127) as u8).collect();
        let input = rig.upload(&bytes);
        for (stride, first) in [(1i64, 0), (1, -1), (0, 9), (3, 2), (-1, 500)] {
            let out = rig.upload(&[7u64; 150]);
            rig.launch(c"strides", line(2, 70), &[out, input, stride as u64, first as u64]);
            let element = |at: usize, size: usize| {
                bytes[at * size..][..size].iter().rfold(0, |high, &low| high << 8 | u64::from(low))
            };
            let expected = (0..150).map(|number| match (first + stride * number) as usize {
                _ if number % 5 == 0 || number >= 140 => 7,
                at => [1, 2, 4, 8].map(|size| element(at, size)).iter().sum(),
            });
            assert_eq!(rig.read::<u64>(out, 150), Vec::from_iter(expected), "stride {stride}");
        }
    });
}

#[test]
fn each_thread_has_its_own_local_memory() {
    on_kernels(|rig| {
        for (blocks, threads) in [(3, 100), (LARGE / 128, 128)] {
            let (count, out) = (blocks * threads, rig.zeros(4 * LARGE as usize));
            rig.launch(c"local_memory", line(blocks, threads), &[out, 5]);
            let expected =
                (0..count).map(|at| at + (0..37).find(|i| i * 5 % 37 == at % 37).unwrap());
            assert_eq!(rig.read::<u32>(out, count as usize), Vec::from_iter(expected));
        }
    });
}

#[test]
fn barriers_order_static_and_dynamic_shared_memory() {
    on_kernels(|rig| {
        for (blocks, threads) in [(9, 1), (9, 31), (9, 33), (9, 250), (9, 1024), (LARGE / 128, 128)]
        {
            let (count, out) = (blocks * threads, rig.zeros(4 * LARGE as usize));
            rig.launch(c"rotate", line(blocks, threads), &[out, 3]);
            let expected = (0..count).map(|at| at - at % threads + (at + 3 * 33) % threads);
            assert_eq!(rig.read::<u32>(out, count as usize), Vec::from_iter(expected));
        }
    });
}

#[test]
fn a_barrier_counts_votes_and_does_not_wait_for_threads_that_have_ended() {
    on_kernels(|rig| {
        let out = rig.zeros(12 * 200);
        for (limit, votes) in [(70, [24, 1, 0]), (71, [24, 0, 1]), (200, [67, 0, 1])] {
            rig.launch(c"block_votes", line(1, 200), &[out, limit as u64]);
            assert_eq!(rig.read::<[u32; 3]>(out, limit), vec![votes; limit]);
        }
    });
}

#[test]
fn warps_meet_at_numbered_barriers_and_by_polling() {
    on_kernels(|rig| {
        let out = rig.zeros(8);
        rig.launch(c"hand_over", line(1, 96), &[out]);
        assert_eq!(rig.read::<u32>(out, 2), [11, 22]);
    });
}

#[test]
fn a_warp_comes_together_after_a_lock_in_any_block_that_the_kernel_allows() {
    on_kernels(|rig| {
        let kernel = get!(cuModuleGetFunction(rig.module, c"locked".as_ptr()));
        let (threads, out) = (get!(cuFuncGetAttribute(0, kernel)) as u32, rig.zeros(4 * 1024));
        rig.launch(c"locked", line(1, threads), &[out]);
        let mut tickets = rig.read::<u32>(out, threads as usize);
        assert!(tickets.chunks(32).all(|warp| warp == [warp[0]; 32]), "{tickets:?}");
        tickets.sort();
        assert_eq!(tickets, Vec::from_iter((0..threads).map(|rank| rank / 32)));
        let refusal = if threads == 1024 { INVALID_VALUE } else { 701 };
        assert_eq!(rig.try_launch(c"locked", line(1, threads + 1), &[out]), refusal);
    });
}

#[test]
fn the_threads_of_a_warp_move_together() {
    on_kernels(|rig| {
        let values: Vec<u32> = (0..LARGE).map(|at| at * at % 1001).collect();
        let (input, out) = (rig.upload(&values), rig.zeros(4 * values.len()));
        let small = (0..=10).map(|power| (4096, 1usize << power));
        for (count, threads) in small.chain([(values.len(), 32), (values.len(), 256)]) {
            let sums: Vec<u32> =
                values[..count].chunks(threads).map(|part| part.iter().sum()).collect();
            rig.launch(c"sum", line(sums.len() as u32, threads as u32), &[input, out]);
            assert_eq!(rig.read::<u32>(out, sums.len()), sums, "{threads} threads");
        }
    });
}

#[test]
fn shuffles_stay_in_their_segment() {
    on_kernels(|rig| {
        let out = rig.zeros(16 * 128);
        rig.launch(c"shuffles", line(2, 64), &[out]);
        let expected = (0..128).map(|at| {
            let up = if at % 8 >= 3 { at - 3 } else { at };
            let down = if at % 8 < 5 { at + 3 } else { at };
            [up, down, at ^ 5, at / 8 * 8 + at * 3 % 8]
        });
        assert_eq!(rig.read::<[u32; 4]>(out, 128), Vec::from_iter(expected));
    });
}

#[test]
fn only_active_threads_vote() {
    on_kernels(|rig| {
        let out = rig.zeros(16 * 48);
        rig.launch(c"warp_votes", line(1, 48), &[out]);
        let expected = (0..48).map(|rank| match rank {
            _ if rank % 2 == 1 => [0; 4],
            0..32 => [0x1111_1111, 1, 0, 0x5555_5555],
            _ => [0x1111, 0, 1, 0x5555],
        });
        assert_eq!(rig.read::<[u32; 4]>(out, 48), Vec::from_iter(expected));
    });
}

#[test]
fn atomics_lose_nothing() {
    on_kernels(|rig| {
        let (bins, total) = (rig.zeros(28), rig.zeros(4));
        rig.launch(c"histogram", line(700, 100), &[bins, total]);
        assert_eq!(rig.read::<u32>(bins, 7), [10_000; 7]);
        assert_eq!(rig.read::<f32>(total, 1), [35_000.0]);
    });
}

#[test]
fn globals_last_between_launches_and_the_host_reaches_them() {
    on_kernels(|rig| {
        let [factors, product] = [c"factors", c"product"]
            .map(|name| get!(cuModuleGetGlobal_v2(0, rig.module, name.as_ptr())));
        rig.launch(c"multiply", line(1, 1), &[5]);
        call!(cuMemsetD32_v2(factors, 7, 1));
        rig.launch(c"multiply", line(1, 1), &[1]);
        assert_eq!(rig.read::<u32>(product, 1), [2 * 3 * 5 * 7 * 3]);
    });
}

#[test]
fn printf_reaches_standard_output() {
    let printed = printed_by("execution::printf_reaches_standard_output", || {
        let rig = Rig::new(&KERNELS[0]);
        rig.launch(c"print", line(1, 64), &[rig.upload(b"100%d\0")]);
    });
    let expected = "thread 1 says 100%d and 0.5\nthread 41 says 100%d and 20.5\n";
    assert!(printed.as_ref().is_none_or(|text| text.contains(expected)), "{printed:?}");
}

#[test]
fn a_fault_is_an_error_code_and_the_next_launch_works() {
    const NO_THREAD: u64 = u32::MAX as u64;
    on_kernels(|rig| {
        // One thread faults per launch: of two faults, a GPU may report either.
        let faults = [
            (c"fail", [333, NO_THREAD], LAUNCH_FAILED, "block [3, 0, 0] ran into a trap"),
            (
                c"fail",
                [NO_THREAD, 140],
                710,
                "here.cu:12: in block [1, 0, 0], the assertion `all is",
            ),
        ];
        for (kernel, parameters, code, cause) in faults {
            assert_eq!(rig.try_launch(kernel, line(LARGE / 96 + 1, 96), &parameters), code);
            assert_eq!(attempt!(cuCtxSynchronize()), code);
            assert_eq!(rig.try_launch(kernel, line(50, 100), &parameters), code);
            assert!(error_text(code).contains(cause), "{}", error_text(code));
            assert_eq!(attempt!(cuCtxSynchronize()), code);
            rig.launch(kernel, line(50, 100), &[NO_THREAD, NO_THREAD]);
            call!(cuCtxSynchronize());
        }
        assert_eq!(rig.try_launch(c"deadlock", line(1, 32), &[]), LAUNCH_FAILED);
        assert!(error_text(LAUNCH_FAILED).contains("no other warp will reach"));
    });
}
