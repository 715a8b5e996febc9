//! `zluda-rt check`: what PTX modules hold, and whether they compile.

mod roles;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ptx::hip::Programs;
use ptx::program::{Module, Variable, VariableKind};
use serde::Serialize;
use zluda_rt_gpu::{Compiler, Hiprt, KernelSource, Target, programs_of};

use crate::output::{Format, progress};

const EXAMPLES: &str = "\
Examples:
  zluda-rt check programs.ptx
  zluda-rt check *.ptx --json
  zluda-rt check --link programs.ptx library.ptx
  zluda-rt check programs.ptx --target gfx1100 --target sm_90 --output objects";

/// List the programs and variables of PTX modules, and report their errors
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// The modules, as nvcc -ptx or NVRTC writes them
    #[arg(value_name = "FILE.ptx", required = true)]
    files: Vec<PathBuf>,

    /// Link the files into one module, as rtProgramCreateFromPTXFiles does
    #[arg(long)]
    link: bool,

    /// Also compile all programs for a GPU, such as gfx1100 or sm_90; may be repeated
    #[arg(long = "target", value_name = "ARCHITECTURE")]
    targets: Vec<Target>,

    /// Write the code for each target to DIR/ARCHITECTURE.o
    #[arg(long, value_name = "DIR", requires = "targets")]
    output: Option<PathBuf>,

    #[command(flatten)]
    format: Format,
}

#[derive(Default, Serialize)]
struct Report {
    programs: Vec<ProgramReport>,
    variables: Vec<VariableReport>,
    targets: Vec<TargetReport>,
}

#[derive(Serialize)]
struct ProgramReport {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    name: String,
    roles: Vec<&'static str>,
    error: Option<String>,
}

#[derive(Serialize)]
struct VariableReport {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    name: String,
    description: String,
}

#[derive(Serialize)]
struct TargetReport {
    target: String,
    registers: Option<u32>,
    scratch_bytes: Option<u32>,
}

impl Check {
    pub fn execute(self) -> Result<()> {
        let inputs: Vec<_> =
            self.files.chunks(if self.link { self.files.len() } else { 1 }).collect();
        let (mut report, mut sources, mut failure_count) = (Report::default(), Vec::new(), 0);
        for &files in &inputs {
            match load_module(files) {
                Ok(module) => {
                    let file = (inputs.len() > 1).then(|| join_paths(files));
                    sources.extend(report.add_module(&Arc::new(module), file));
                }
                Err(error) if inputs.len() == 1 => return Err(error),
                Err(error) => {
                    eprintln!("zluda-rt: {error:#}");
                    failure_count += 1;
                }
            }
        }
        // What is known so far is worth printing even if a compiler is missing.
        let compiled = self.compile_all(&sources, &mut report.targets);
        self.format.print(&report, write_text)?;
        compiled?;
        ensure!(failure_count == 0, "{failure_count} of the files cannot be loaded");
        let failed: Vec<_> = report.programs.iter().filter(|entry| entry.error.is_some()).collect();
        let mut files: Vec<_> = failed.iter().filter_map(|entry| entry.file.clone()).collect();
        files.dedup();
        let files = if files.is_empty() { join_paths(&self.files) } else { files.join(", ") };
        ensure!(failed.is_empty(), "{} of the programs in {files} cannot run", failed.len());
        Ok(())
    }

    fn compile_all(&self, sources: &[KernelSource], reports: &mut Vec<TargetReport>) -> Result<()> {
        if self.targets.is_empty() {
            return Ok(());
        }
        let (hiprt, programs) = (Hiprt::find()?, programs_of(sources)?);
        let bar =
            progress(self.targets.len() as u64, "{spinner} {pos}/{len}, compiling for {msg}")?;
        for target in bar.wrap_iter(self.targets.iter()) {
            bar.set_message(target.to_string());
            reports.push(self.compile(&hiprt, &programs, target)?);
        }
        Ok(())
    }

    fn compile(&self, hiprt: &Hiprt, programs: &Programs, target: &Target) -> Result<TargetReport> {
        let code = Compiler::new(target.clone())?.build(hiprt, programs)?;
        if let Some(folder) = &self.output {
            let path = folder.join(format!("{target}.o"));
            std::fs::create_dir_all(folder)
                .and_then(|()| std::fs::write(&path, &code.bytes))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        let [registers, scratch_bytes] = code.resources().map_or([None; 2], |it| it.map(Some));
        Ok(TargetReport { target: target.to_string(), registers, scratch_bytes })
    }
}

impl Report {
    /// Returns the OptiX programs of `module` that can run. `file` labels the new entries.
    fn add_module(&mut self, module: &Arc<Module>, file: Option<String>) -> Vec<KernelSource> {
        let mut sources = Vec::new();
        for (name, usage) in roles::classify_functions(module) {
            let (roles, error) = match usage {
                Ok(usage) => {
                    sources.extend(usage.source);
                    (usage.roles, None)
                }
                Err(error) => (Vec::new(), Some(error.to_string())),
            };
            self.programs.push(ProgramReport { file: file.clone(), name, roles, error });
        }
        for variable in module.variables() {
            if !variable.name.starts_with("rti_internal_") {
                let (name, description) = (variable.name.clone(), describe(variable));
                self.variables.push(VariableReport { file: file.clone(), name, description });
            }
        }
        sources
    }
}

fn load_module(files: &[PathBuf]) -> Result<Module> {
    let read = |file: &PathBuf| {
        std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))
    };
    let texts = files.iter().map(read).collect::<Result<Vec<_>>>()?;
    let texts: Vec<&[u8]> = texts.iter().map(Vec::as_slice).collect();
    Module::parse(&texts).with_context(|| join_paths(files))
}

fn join_paths(files: &[PathBuf]) -> String {
    files.iter().map(|file| file.display().to_string()).collect::<Vec<_>>().join(", ")
}

fn write_text(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let qualify = |file: &Option<String>, name: &str| match file {
        Some(file) => format!("{file}: {}", name.escape_debug()),
        None => name.escape_debug().to_string(),
    };
    writeln!(out, "Programs")?;
    for ProgramReport { file, name, roles, error } in &report.programs {
        let status = error.as_ref().map_or_else(|| roles.join(", "), |it| format!("error: {it}"));
        writeln!(out, "  {}: {status}", qualify(file, name))?;
    }
    writeln!(out, "Variables")?;
    for VariableReport { file, name, description } in &report.variables {
        writeln!(out, "  {}: {description}", qualify(file, name))?;
    }
    if !report.targets.is_empty() {
        writeln!(out, "Targets")?;
    }
    for TargetReport { target, registers, scratch_bytes } in &report.targets {
        let status = match registers.zip(*scratch_bytes) {
            Some((registers, bytes)) => format!("{registers} registers, {bytes} bytes of scratch"),
            None => "compiled as far as PTX, because this NVRTC does not know the GPU".into(),
        };
        writeln!(out, "  {target}: {status}")?;
    }
    Ok(())
}

fn describe(Variable { kind, size, .. }: &Variable) -> String {
    match kind {
        VariableKind::Plain => format!("{size} bytes"),
        VariableKind::Node => "graph node".into(),
        VariableKind::Buffer { dimensions: Some(dimensions), element_size: Some(bytes) } => {
            format!("{dimensions}D buffer of {bytes}-byte elements")
        }
        VariableKind::Buffer { .. } => "buffer".into(),
        VariableKind::Sampler => "texture sampler".into(),
        VariableKind::BoundCallable => "bound callable".into(),
        VariableKind::Attribute(name) => format!("attribute {}, {size} bytes", name.escape_debug()),
        VariableKind::Semantic(semantic) => {
            format!("supplied by OptiX ({semantic:?}), {size} bytes")
        }
    }
}
