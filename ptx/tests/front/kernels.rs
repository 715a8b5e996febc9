//! Which CUDA kernels get the CPU's faster forms. What those compute is tested through libcuda.

use ptx::kernel::compute::{Assumptions, Kernel, Module, Processor};

fn kernel(body: &str, processor: Processor) -> Kernel {
    let text = format!(
        ".version 6.0\n.target sm_52\n.address_size 64
        .entry k(.param .u64 words, .param .u32 count) {{
        .reg .b32 %x, %n, %v; .reg .b64 %a; .reg .pred %p;
        ld.param.u64 %a, [words]; ld.param.u32 %n, [count]; mov.u32 %x, %tid.x;
        {body}
        end: ret; }}"
    );
    Kernel::new(&Module::parse(text.as_bytes()).unwrap(), "k", processor).unwrap()
}

const ROUNDS: &str = "top: st.u32 [%a], %x; bar.sync 0; sub.u32 %n, %n, 1;
    setp.ne.u32 %p, %n, 0; @%p bra top;";

#[test]
fn barriers_become_loops_if_all_threads_pass_them() {
    let runs_block = |body: &str, threads| {
        let assumptions = Assumptions { block_size: [threads, 1, 1], words: Vec::new() };
        let fitted = kernel(body, Processor::Cpu).for_vectors(Some(&assumptions));
        assert_ne!(fitted.runs_block, fitted.waits, "{body}");
        fitted.runs_block
    };
    assert!(runs_block(ROUNDS, 128));
    assert!(runs_block(&format!("setp.eq.u32 %p, %n, 0; @%p bra end; {ROUNDS}"), 128));
    assert!(!runs_block(ROUNDS, 100));
    assert!(!runs_block(&format!("setp.eq.u32 %p, %x, 0; @%p bra end; {ROUNDS}"), 128));
    assert!(!runs_block(&format!("ld.u32 %n, [%a]; {ROUNDS}"), 128));
}

#[test]
fn a_parameter_steers_only_if_a_loop_branches_on_it() {
    assert_eq!(kernel(ROUNDS, Processor::Cpu).steering_words().len(), 1);
    assert_eq!(kernel("st.u32 [%a], %n;", Processor::Cpu).steering_words(), []);
}

#[test]
fn a_loop_polls_only_if_it_branches_on_what_it_finds() {
    for (decider, polls) in [("%v", true), ("%n", false)] {
        let body = format!(
            "top: atom.add.u32 %v, [%a], 1; sub.u32 %n, %n, 1;
            setp.ne.u32 %p, {decider}, 0; @%p bra top;"
        );
        let [cpu, gpu] = [Processor::Cpu, Processor::Gpu].map(|it| kernel(&body, it).waits);
        assert_eq!([cpu.has_rounds, gpu.are_apart, gpu.has_rounds], [polls, polls, false]);
    }
}
