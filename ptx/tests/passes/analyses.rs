//! Analyses agree with their definitions, and with what happens when functions run.

use std::collections::{BTreeSet, HashMap};

use ptx::analysis::{Cfg, Dominators, Liveness, Loops, Regions, Uniformity};
use ptx::ir::{Block, Builder, Function, Region, Type, Value};
use ptx::pass::{build_ssa, close_loops, make_reducible, optimize};

use crate::machine::{random_functions, run};

/// The blocks that `start` leads to, itself included, on paths that stay clear of `avoided`.
fn reachable(function: &Function, start: Block, avoided: Block) -> BTreeSet<Block> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(block) = pending.pop() {
        if block != avoided && seen.insert(block) {
            pending.extend(function.blocks[block].end.targets());
        }
    }
    seen
}

#[test]
fn a_block_dominates_what_cannot_be_reached_without_it() {
    for function in random_functions() {
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&cfg);
        for &a in &cfg.order {
            let others = reachable(&function, Block::ENTRY, a);
            assert!(cfg.order.iter().all(|&b| dominators.dominates(a, b) != others.contains(&b)));
        }
    }
}

#[test]
fn a_loop_holds_what_leads_to_its_back_edges() {
    for mut function in random_functions() {
        make_reducible(&mut function);
        let cfg = Cfg::new(&function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        for &header in &loops.headers {
            let mut latches = cfg.predecessors(header).to_vec();
            latches.retain(|&source| cfg.is_retreating(source, header));
            for &block in &cfg.order {
                let onward = reachable(&function, block, header);
                let is_inside = block == header || latches.iter().any(|l| onward.contains(l));
                assert_eq!(loops.contains(header, block), is_inside, "{block} in\n{function}");
            }
        }
    }
}

#[test]
fn liveness_solves_its_equation() {
    for mut function in random_functions() {
        build_ssa(&mut function);
        let cfg = Cfg::new(&function);
        let liveness = Liveness::new(&function, &cfg);
        for &block in &cfg.order {
            let data = &function.blocks[block];
            let mut live: BTreeSet<Value> = data.uses().collect();
            live.extend(data.end.targets().flat_map(|target| liveness.live_in(target)));
            data.definitions().for_each(|value| _ = live.remove(&value));
            assert!(live.iter().eq(liveness.live_in(block)), "{block} in\n{function}");
        }
    }
}

/// Threads run a block together if they are in the same iteration of every loop around it.
#[test]
fn uniform_values_are_equal_in_threads_that_run_together() {
    for mut function in random_functions() {
        optimize(&mut function);
        make_reducible(&mut function);
        close_loops(&mut function);
        let uniformity = Uniformity::new(&function);
        let cfg = Cfg::new(&function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        for &block in &cfg.order {
            let mut builder = Builder::new(&mut function, block);
            let uniform = builder.function.blocks[block].definitions();
            let mut args: Vec<Value> = uniform.filter(|&v| uniformity.is_uniform(v)).collect();
            args.insert(0, builder.constant(Type::B32, block.as_u32().into()));
            builder.call("observe", &args, &[]);
        }

        let mut seen = HashMap::new();
        for thread in 0..16 {
            let mut iterations: Vec<(Block, u32)> = Vec::new();
            for values in run(&function, thread).calls {
                let block = Block::from_u32(values[0] as u32);
                iterations.retain(|&(header, _)| loops.contains(header, block));
                match iterations.last_mut() {
                    Some((header, count)) if *header == block => *count += 1,
                    _ if loops.header_of(block) == Some(block) => iterations.push((block, 0)),
                    _ => {}
                }
                let first = seen.entry((block, iterations.clone())).or_insert(values.clone());
                assert_eq!(*first, values, "{block} in\n{function}");
            }
        }
    }
}

fn values_where(function: &Function, holds: impl Fn(Value) -> bool) -> Vec<u32> {
    function.values.keys().filter(|&value| holds(value)).map(Value::as_u32).collect()
}

#[test]
fn counters_stay_uniform_until_lanes_leave_at_different_times() {
    let function: Function = "
        function f
        block0(v0: b1):
          v1: b32 = const 1
          v2: b32 = input resume
          branch v0, block1(v1), block5(v1)
        block1(v3: b32):
          v4: b32 = add v3, v1
          branch v0, block2, block4(v4)
        block2:
          v5: b1 = less_unsigned v4, v2
          branch v5, block3(v1), block3(v2)
        block3(v6: b32):
          branch v0, block1(v4), block1(v4)
        block4(v7: b32):
          jump block5(v2)
        block5(v8: b32):
          return"
        .parse()
        .unwrap();
    let uniformity = Uniformity::new(&function);
    assert_eq!(values_where(&function, |value| !uniformity.is_uniform(value)), [0, 7, 8]);
}

#[test]
fn an_invariant_is_uniform_whenever_lanes_leave() {
    let function: Function = "
        function f
        block0(v0: b1):
          v1: b64 = input shared
          jump block1
        block1:
          v2: b64 = within constant v1
          v3: b32 = load +0 v2
          v4: b32 = load +0 v1
          branch v0, block1, block2(v3, v4)
        block2(v5: b32, v6: b32):
          return"
        .parse()
        .unwrap();
    let uniformity = Uniformity::new(&function);
    assert_eq!(values_where(&function, |value| !uniformity.is_uniform(value)), [0, 6]);
}

#[test]
fn regions_pass_through_sums_choices_and_loops_while_they_agree() {
    let function: Function = "
        function f
        block0(v0: b64, v1: b1):
          v2: b64 = within global v0
          v3: b64 = within frame v0
          v4: b64 = select v1, v2, v3
          v5: b64 = sub v2, v0
          jump block1(v2, v2)
        block1(v6: b64, v7: b64):
          v8: b64 = add v0, v6
          v9: b64 = add v7, v0
          v10: b64 = select v1, v8, v2
          jump block1(v10, v3)"
        .parse()
        .unwrap();
    let regions = Regions::new(&function);
    let values_in = |region| values_where(&function, |value| regions.of(value) == Some(region));
    assert_eq!(values_in(Region::Global), [2, 6, 8, 10]);
    assert_eq!(values_in(Region::Frame), [3]);
}
