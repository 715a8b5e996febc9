//! Random kernels with branches, loops and barriers, against a model in which a block is in step.
//!
//! On the CPU a small launch and a large one run different code, so each kernel gets both.

use std::fmt::Write;

use crate::support::*;

const REGISTERS: usize = 6;
const TABLE_SIZE: u32 = 1 << 12;

#[derive(Clone, Copy)]
enum Operand {
    Register(usize),
    Number(u32),
    /// One of `INPUTS`.
    Input(usize),
}

/// The last three are the same in all threads of a block.
const INPUTS: [&str; 6] = ["%x", "%y", "%rank", "%block", "%mode", "%threads"];

type Operation = (&'static str, fn(u32, u32) -> u32);
const OPERATIONS: [Operation; 8] = [
    ("add.u32", u32::wrapping_add),
    ("add.u32", u32::wrapping_add),
    ("sub.u32", u32::wrapping_sub),
    ("mul.lo.u32", u32::wrapping_mul),
    ("and.b32", |a, b| a & b),
    ("xor.b32", |a, b| a ^ b),
    ("shl.b32", u32::unbounded_shl),
    ("shr.u32", u32::unbounded_shr),
];
const RELATIONS: [Operation; 5] = [
    ("lt.u32", |a, b| (a < b).into()),
    ("le.u32", |a, b| (a <= b).into()),
    ("gt.s32", |a, b| (a as i32 > b as i32).into()),
    ("ge.s32", |a, b| (a as i32 >= b as i32).into()),
    ("ne.u32", |a, b| (a != b).into()),
];

enum Statement {
    Set(usize, Operation, [Operand; 2]),
    Look(usize, Operand),
    If(Operation, [Operand; 2], [Vec<Statement>; 2]),
    /// As often as the operand's low two bits say.
    Repeat(Operand, Vec<Statement>),
    /// Takes the register of the thread that is so many further on.
    Pass(usize, u32),
    /// Threads from this rank on end.
    Leave(u32),
}

struct Random(fastrand::Rng);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0.usize(..end)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn operand(&mut self, is_shared: bool) -> Operand {
        match self.below(if is_shared { 2 } else { 5 }) {
            0 => Operand::Number(self.pick(&[1, 2, 3, 5, 31, 32, 63, 64, 96, !31, !0, 1 << 31])),
            1 => Operand::Input(3 + self.below(3)),
            2 => Operand::Input(self.below(3)),
            _ => Operand::Register(self.below(REGISTERS)),
        }
    }

    fn statements(&mut self, depth: usize, is_together: bool) -> Vec<Statement> {
        let statement = |random: &mut Self| {
            let (register, stays) = (random.below(REGISTERS), is_together && random.below(2) == 0);
            let [a, b] = [(); 2].map(|()| random.operand(stays && depth > 0));
            match random.below(if depth > 0 { 9 } else { 6 }) {
                0 | 1 if is_together => Statement::Pass(register, random.pick(&[1, 32, 45])),
                2 => Statement::Look(register, random.operand(false)),
                0..6 => {
                    Statement::Set(register, random.pick(&OPERATIONS), [random.operand(false), b])
                }
                6 => Statement::Repeat(a, random.statements(depth - 1, stays)),
                _ => {
                    let branches = [(); 2].map(|()| random.statements(depth - 1, stays));
                    Statement::If(random.pick(&RELATIONS), [a, b], branches)
                }
            }
        };
        (0..self.below(3) + 3 * depth).map(|_| statement(self)).collect()
    }
}

impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Operand::Register(number) => write!(f, "%r{number}"),
            Operand::Number(number) => write!(f, "{number}"),
            Operand::Input(number) => f.write_str(INPUTS[number]),
        }
    }
}

fn write(text: &mut String, statements: &[Statement]) -> std::fmt::Result {
    for statement in statements {
        let id = text.len();
        match statement {
            Statement::Set(to, (name, _), [a, b]) => writeln!(text, "{name} %r{to}, {a}, {b};"),
            Statement::Look(to, index) => writeln!(
                text,
                "and.b32 %t, {index}, {}; mad.wide.u32 %a, %t, 4, %table; ld.global.u32 %r{to}, [%a];",
                TABLE_SIZE - 1
            ),
            Statement::If((name, _), [a, b], [taken, other]) => {
                writeln!(text, "setp.{name} %p, {a}, {b}; @!%p bra other{id};")?;
                write(text, taken)?;
                writeln!(text, "bra end{id}; other{id}:")?;
                write(text, other)?;
                writeln!(text, "end{id}:")
            }
            Statement::Repeat(count, body) => {
                writeln!(text, ".reg .b32 %left{id}; and.b32 %left{id}, {count}, 3;")?;
                writeln!(text, "top{id}: setp.eq.u32 %p, %left{id}, 0; @%p bra end{id};")?;
                write(text, body)?;
                writeln!(text, "sub.u32 %left{id}, %left{id}, 1; bra top{id}; end{id}:")
            }
            Statement::Pass(register, distance) => writeln!(
                text,
                "st.shared.u32 [%own], %r{register}; bar.sync 0;
                 add.u32 %t, %rank, {distance}; rem.u32 %t, %t, %threads; mad.lo.u32 %t, %t, 4, %words;
                 ld.shared.u32 %r{register}, [%t]; bar.sync 0;"
            ),
            Statement::Leave(rank) => writeln!(text, "setp.ge.u32 %p, %rank, {rank}; @%p bra done;"),
        }?;
    }
    Ok(())
}

fn kernel(statements: &[Statement]) -> String {
    let mut text = format!(
        ".version 6.0\n.target sm_52\n.address_size 64\n.extern .shared .align 4 .b8 words[];
        .entry random(.param .u64 out, .param .u64 table, .param .u32 mode) {{
        .reg .b32 %r<{REGISTERS}>, %x, %y, %rank, %block, %mode, %threads, %t, %own, %words;
        .reg .b64 %a, %out, %table; .reg .pred %p;
        ld.param.u64 %out, [out]; ld.param.u64 %table, [table]; ld.param.u32 %mode, [mode];
        mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %block, %ctaid.x; mov.u32 %t, %ntid.x;
        mad.lo.u32 %rank, %y, %t, %x; mov.u32 %threads, %ntid.y; mul.lo.u32 %threads, %threads, %t;
        mov.u32 %words, words; mad.lo.u32 %own, %rank, 4, %words; st.shared.u32 [%own], 0;
        bar.sync 0;\n"
    );
    text.extend(INPUTS.iter().enumerate().map(|(at, input)| format!("mov.u32 %r{at}, {input};\n")));
    write(&mut text, statements).unwrap();
    text += "done: mad.lo.u32 %t, %block, %threads, %rank; mad.wide.u32 %a, %t, 24, %out;\n";
    text.extend((0..REGISTERS).map(|at| format!("st.global.u32 [%a+{}], %r{at};\n", 4 * at)));
    text + "ret; }"
}

#[derive(Clone)]
struct Thread {
    inputs: [u32; INPUTS.len()],
    registers: [u32; REGISTERS],
    shared: u32,
}

impl Thread {
    fn get(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Register(number) => self.registers[number],
            Operand::Number(number) => number,
            Operand::Input(number) => self.inputs[number],
        }
    }
}

fn entry(index: u32) -> u32 {
    (index % TABLE_SIZE).pow(2) % 211
}

fn model(threads: &mut [Thread], mut active: Vec<usize>, statements: &[Statement]) {
    for statement in statements {
        let mut each =
            |step: &dyn Fn(&mut Thread)| active.iter().for_each(|&at| step(&mut threads[at]));
        match *statement {
            Statement::Set(to, (_, apply), [a, b]) => {
                each(&|it| it.registers[to] = apply(it.get(a), it.get(b)))
            }
            Statement::Look(to, index) => each(&|it| it.registers[to] = entry(it.get(index))),
            Statement::If((_, holds), [a, b], [ref taken, ref other]) => {
                let takes = |&&at: &&usize| holds(threads[at].get(a), threads[at].get(b)) != 0;
                let (ayes, noes) = active.iter().partition(takes);
                model(threads, ayes, taken);
                model(threads, noes, other);
            }
            Statement::Repeat(count, ref body) => {
                let counts: Vec<u32> = threads.iter().map(|it| it.get(count) % 4).collect();
                for round in 0..3 {
                    model(
                        threads,
                        active.iter().copied().filter(|&at| counts[at] > round).collect(),
                        body,
                    );
                }
            }
            Statement::Pass(register, distance) => {
                each(&|it| it.shared = it.registers[register]);
                for &at in &active {
                    threads[at].registers[register] =
                        threads[(at + distance as usize) % threads.len()].shared;
                }
            }
            Statement::Leave(rank) => active.retain(|&at| at < rank as usize),
        }
    }
}

#[test]
fn random_kernels_do_what_the_model_does() {
    let cases = std::env::var("ZLUDA_RT_TEST_KERNELS").map_or(12, |count| count.parse().unwrap());
    for seed in 0..cases {
        let random = &mut Random(fastrand::Rng::with_seed(seed));
        let mut statements = random.statements(2, true);
        if seed % 6 == 5 {
            statements.insert(random.below(statements.len()), Statement::Leave(50));
        }
        let [width, height] =
            random.pick(&[[32, 1], [64, 1], [256, 1], [96, 2], [16, 8], [100, 1]]);
        let (ptx, size, mode) = (kernel(&statements), width * height, random.below(4) as u32);
        let rig = Rig::new(&ptx);
        let table = rig.upload(&Vec::from_iter((0..TABLE_SIZE).map(entry)));
        for blocks in [4, LARGE.div_ceil(size)] {
            let out = rig.zeros((4 * blocks * size) as usize * REGISTERS);
            let shape = Shape { grid: [blocks, 1, 1], block: [width, height, 1], shared: 4 * size };
            rig.launch(c"random", shape, &[out, table, mode.into()]);
            let found = rig.read::<[u32; REGISTERS]>(out, (blocks * size) as usize);
            for block in [0, 1, 2, blocks - 1] {
                let inputs =
                    (0..size).map(|rank| [rank % width, rank / width, rank, block, mode, size]);
                let mut threads = Vec::from_iter(inputs.map(|inputs| Thread {
                    inputs,
                    registers: inputs,
                    shared: 0,
                }));
                model(&mut threads, Vec::from_iter(0..size as usize), &statements);
                let expected = threads.iter().map(|thread| &thread.registers);
                let is_right = expected.eq(&found[(block * size) as usize..][..size as usize]);
                assert!(is_right, "seed {seed}, block {block} of {blocks}:\n{ptx}");
            }
        }
    }
}
