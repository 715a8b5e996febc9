//! Seeded random PTX. Each function is a `Body` of `programs/generated.h`, and always returns.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;

use crate::values;

pub const HEADER: &str = ".version 6.4\n.target sm_75\n.address_size 64\n";
const PARAMETERS: &str =
    "(.reg .b64 %a, .reg .b64 %b, .reg .b64 %u, .reg .b32 %depth, .reg .b64 %payload)";
/// Registers 0 and 1 of each class start out different in each thread, and 2 the same in all.
const REGISTERS: &str = ".reg .pred %p<3>, %q; .reg .b16 %h<3>, %th; .reg .b32 %r<3>, %tr, %fuel, \
    %n<4>; .reg .b64 %l<3>, %tl, %at; .reg .f32 %f<3>, %tf; .reg .f64 %d<3>; \
    .local .align 16 .b8 own[48];";
const MAX_NESTING: usize = 3;

pub fn function(name: &str, body: &str) -> String {
    format!(".visible .func (.reg .b64 %sum) {name}{PARAMETERS} {{\n{REGISTERS}\n{body}\n}}\n")
}

/// `programs` runs the program of each seed, and mixes their results. The functions that they reach
/// by calls and traces come from `module_seed`.
pub fn module(module_seed: u64, seeds: Range<u64>) -> String {
    let mut text = format!(
        "{HEADER}.extern .func trace(.reg .b64 payload, .reg .b32 hits);\n\
         .extern .func (.reg .b64 %sum) call_by_id{PARAMETERS};\n"
    );
    // As with fast math, where the hardware flushes.
    let always_flushes = module_seed % 3 == 1;
    let mut add = |name: &str, seed, may_trace, has_payload| {
        let generator = Generator {
            rng: Rng::with_seed(seed),
            always_flushes,
            may_trace,
            has_payload,
            ..Generator::default()
        };
        text += &function(name, &generator.body());
    };
    let shared = ["helper", "on_any_hit", "on_hit", "on_miss", "on_call"];
    for (index, name) in shared.into_iter().enumerate() {
        add(name, !(module_seed * 8 + index as u64), index > 1, true);
    }
    let mut calls = String::from("mov.b64 %sum, 0;\n");
    for seed in seeds {
        add(&format!("program{seed}"), seed, true, false);
        calls += &format!(
            "call (%tl), program{seed}, (%a, %b, %u, %depth, %payload); \
             mad.lo.u64 %sum, %sum, 3, %tl;\n"
        );
    }
    text + &function("programs", &calls)
}

#[derive(Default)]
struct Generator {
    rng: Rng,
    always_flushes: bool,
    may_trace: bool,
    has_payload: bool,
    /// Whether the statement at hand uses only what may be the same in all threads.
    is_uniform: bool,
    lines: Vec<String>,
    written: BTreeSet<String>,
    /// The last register that was written, which is then likely to be read.
    latest: String,
    has_stored: bool,
    labels: usize,
    /// Where `continue` and `break` lead in each enclosing loop.
    loops: Vec<[String; 2]>,
    statements_left: usize,
}

impl Generator {
    fn body(mut self) -> String {
        for (index, source) in ["%a", "%b", "%u"].into_iter().enumerate() {
            self.lines.push(format!(
                "mov.b64 %l{index}, {source}; mov.b64 %d{index}, {source}; \
                 mov.b64 {{%f{index}, %r{index}}}, {source}; cvt.u16.u32 %h{index}, %r{index}; \
                 setp.lt.s16 %p{index}, %h{index}, 7;"
            ));
        }
        self.lines.push("st.v2.b64 [own], {%a, %b}; st.v2.b64 [own+16], {%u, %a};".into());
        self.statements_left = self.rng.usize(2..8);
        while self.statements_left > 0 {
            self.statement(0);
        }
        self.lines.push("end: mov.b64 %sum, 1; mov.b64 {%tf, _}, %a;".into());
        if self.always_flushes {
            // The hardware may then pass on a denormal, which counts as zero in all arithmetic.
            for name in self.written.iter().filter(|name| name.starts_with("%f")) {
                self.lines.push(format!(
                    "testp.subnormal.f32 %q, {name}; @%q and.b32 {name}, {name}, 0x80000000;"
                ));
            }
        } else if self.lines.iter().any(|line| line.contains(".ftz")) {
            // One operation that keeps denormals makes all the others exact.
            self.lines.push("setp.gt.f32 %q, %tf, 0.0; selp.b64 %sum, 1, 2, %q;".into());
        }
        self.checksum();
        self.lines.join("\n")
    }

    fn checksum(&mut self) {
        let words = self.written.iter().map(|name| match &name[1..2] {
            "p" => format!("selp.b64 %tl, 1, 0, {name};"),
            "h" => format!("cvt.u64.u16 %tl, {name};"),
            "r" => format!("cvt.u64.u32 %tl, {name};"),
            "l" => format!("mov.b64 %tl, {name};"),
            "f" => format!(
                "testp.number.f32 %q, {name}; selp.b32 %tr, {name}, 1, %q; cvt.u64.u32 %tl, %tr;"
            ),
            _ => format!("testp.number.f64 %q, {name}; selp.b64 %tl, {name}, 1, %q;"),
        });
        let memory =
            (0..4).filter(|_| self.has_stored).map(|at| format!("ld.b64 %tl, [own+{}];", 8 * at));
        let words = words.chain(memory);
        self.lines.extend(words.map(|word| word + " mad.lo.u64 %sum, %sum, 3, %tl;"));
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("label{}", self.labels)
    }

    fn sequence(&mut self, nesting: usize) {
        (0..self.rng.usize(1..4)).for_each(|_| {
            if self.statements_left > 0 {
                self.statement(nesting + 1);
            }
        });
    }

    fn statement(&mut self, nesting: usize) {
        self.statements_left -= 1;
        self.is_uniform = self.rng.u32(..5) == 0;
        match self.rng.u32(..40) {
            0..3 if nesting < MAX_NESTING => self.choice(nesting),
            3..6 if nesting < MAX_NESTING => self.counted_loop(nesting),
            6..8 => self.jump(),
            8..12 => self.access(),
            12 => self.call("helper"),
            13 if self.may_trace => self.call("call_by_id"),
            14 | 15 if self.may_trace => self.trace(),
            _ => {
                let forms = include_str!("forms.txt").lines().filter(|line| {
                    // These would keep the hardware from flushing.
                    let is_exact = !["f16", "rz/rm"].iter().any(|it| line.contains(it));
                    !line.is_empty() && !line.starts_with('#') && (is_exact || !self.always_flushes)
                });
                let forms: Vec<&str> = forms.collect();
                let form = forms[self.rng.usize(..forms.len())];
                let guard =
                    if !form.contains(';') && self.rng.u32(..8) == 0 { "@(/!)$p " } else { "" };
                self.emit(&format!("{guard}{form};"));
            }
        }
    }

    fn choice(&mut self, nesting: usize) {
        let [first, second, join] = [(); 3].map(|()| self.label());
        if self.rng.u32(..4) == 0 {
            self.emit(&format!("{first}s: .branchtargets {second}, {first}, {join}, {second};"));
            self.emit(&format!("and.b32 %tr, $r, 3; brx.idx %tr, {first}s;"));
        } else {
            self.emit(&format!("setp.(lt/ge/ne).(s/u)? %q, $?, $?; @%q bra {second};"));
        }
        for arm in [first, second] {
            self.lines.push(format!("{arm}:"));
            self.sequence(nesting);
            self.lines.push(format!("bra {join};"));
        }
        self.lines.push(format!("{join}:"));
    }

    /// A jump into it finds its counter at zero, or where an earlier loop has left it.
    fn counted_loop(&mut self, nesting: usize) {
        let ([header, exit], count) = ([(); 2].map(|()| self.label()), format!("%n{nesting}"));
        self.emit(&format!("and.b32 {count}, $r, 3; or.b32 {count}, {count}, (0/1);"));
        self.lines.push(format!(
            "{header}: setp.eq.u32 %q, {count}, 0; @%q bra {exit}; sub.u32 {count}, {count}, 1;"
        ));
        self.loops.push([header.clone(), exit.clone()]);
        self.sequence(nesting);
        self.loops.pop();
        self.lines.push(format!("bra {header};\n{exit}:"));
    }

    /// A `break` or `continue`, a `return`, or one of a few jumps to any label so far.
    fn jump(&mut self) {
        let target = match self.rng.choice(&self.loops) {
            Some(targets) if self.rng.bool() => targets[self.rng.usize(..2)].clone(),
            _ if self.labels > 0 && self.rng.bool() => {
                let label = self.rng.usize(1..=self.labels);
                self.emit("add.u32 %fuel, %fuel, 1; setp.lt.and.u32 %q, %fuel, 3, $p;");
                return self.lines.push(format!("@%q bra label{label};"));
            }
            _ => "end".into(),
        };
        self.emit(&format!("@(/!)$p bra {target};"));
    }

    fn access(&mut self) {
        let base = if self.has_payload && self.rng.bool() { "%payload" } else { "own" };
        self.emit(&format!("mov.u64 %at, {base};"));
        if self.rng.u32(..3) == 0 {
            self.emit("and.b64 %tl, $l, 16; add.u64 %at, %at, %tl;");
        } else {
            self.emit("add.u64 %at, %at, (0/16);");
        }
        let forms = [
            "ld.(s8/u8/s16/u16/b32) =r, [%at+(0/4/8/12)];",
            "ld.v2.b32 {=r, =f}, [%at+(0/8)];",
            "ld.b64 =l, [%at+(0/8)];",
            "st.(b8/b16/b32) [%at+(0/4/8/12)], $r;",
            "st.b8 [%at+(1/7/14)], $r; st.b16 [%at+(2/6)], $h;",
            "st.v4.b32 [%at], {$r, $r, $r, $r};",
            "st.b64 [%at+(0/8)], $l;",
        ];
        let form = forms[self.rng.usize(..forms.len())];
        self.has_stored |= form.starts_with("st");
        self.emit(form);
    }

    /// Calls and traces end two levels down.
    fn descend(&mut self, action: impl FnOnce(&mut Self)) {
        let after = self.label();
        self.lines
            .push(format!("setp.ge.u32 %q, %depth, 2; @%q bra {after}; add.u32 %tr, %depth, 1;"));
        action(self);
        self.has_stored = true;
        self.lines.push(format!("{after}:"));
    }

    fn call(&mut self, callee: &str) {
        self.descend(|this| {
            let [a, b, result] = [this.source('l'), this.source('l'), this.target('l')];
            this.lines.push(format!("call ({result}), {callee}, ({a}, {b}, %u, %tr, own);"));
        });
    }

    fn trace(&mut self) {
        self.descend(|this| {
            this.emit("st.b64 [own+32], %u; st.b32 [own+40], %tr; selp.b32 %tr, 1, 0, $p;");
            this.lines.push("call trace, (own, %tr);".into());
        });
    }

    fn register(&mut self, class: char) -> String {
        format!("%{class}{}", if self.is_uniform { 2 } else { self.rng.usize(..5) / 2 })
    }

    fn target(&mut self, class: char) -> String {
        let name = self.register(class);
        self.written.insert(name.clone());
        name
    }

    fn source(&mut self, class: char) -> String {
        let is_constant = class != 'p' && self.rng.u32(..5) == 0;
        match class {
            'f' if is_constant => format!("0f{:08X}", values::single(&mut self.rng)),
            'd' if is_constant => format!("0d{:016X}", values::double(&mut self.rng)),
            'l' if is_constant => format!("{:#x}", values::integer(&mut self.rng, 64)),
            _ if is_constant => format!("{:#x}", values::integer(&mut self.rng, 32)),
            _ if !self.is_uniform && self.latest.contains(class) && self.rng.bool() => {
                self.latest.clone()
            }
            _ => self.register(class),
        }
    }

    /// `forms.txt` explains the notation.
    fn emit(&mut self, form: &str) {
        let (width, sized) =
            [("16", 'h'), ("32", 'r'), ("32", 'r'), ("64", 'l')][self.rng.usize(..4)];
        let (mut line, mut letters, mut latest) = (String::new(), form.chars(), None);
        while let Some(letter) = letters.next() {
            let mut class = || letters.next().filter(|&class| class != '?').unwrap_or(sized);
            match letter {
                '=' => line += latest.insert(self.target(class())),
                '$' => line += &self.source(class()),
                '?' => line += width,
                '~' if self.always_flushes || self.rng.bool() => line += ".ftz",
                '~' => {}
                '(' => {
                    let choices: String = letters.by_ref().take_while(|&it| it != ')').collect();
                    let choices: Vec<&str> = choices.split('/').collect();
                    line += choices[self.rng.usize(..choices.len())];
                }
                _ => line.push(letter),
            }
        }
        self.latest = latest.unwrap_or_else(|| std::mem::take(&mut self.latest));
        self.lines.push(line);
    }
}
