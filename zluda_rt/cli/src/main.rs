//! The `zluda-rt` command.

mod bench;
mod bench_edits;
mod cache;
mod check;
mod info;
mod install;
mod manual;
mod options;
mod output;
mod render;
mod run;
mod self_test;
mod setup;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  zluda-rt run -- ./optixPathTracer --file out.ppm
  zluda-rt render -o demo.png
  zluda-rt render room.gltf --environment sky.hdr --samples 256 -o room.exr
  zluda-rt bench --scene cornell --json
  zluda-rt check programs.ptx --target gfx1100
  zluda-rt setup gpu

Environment:
  ZLUDA_RT_DEVICE, ZLUDA_RT_THREADS  as --device and --threads
  ZLUDA_RT_LOG                       warn: failed calls; info: compiles and builds; api: every call
  OPTIX_CACHE_PATH                   the folder for compiled programs";

/// Runs OptiX 3 to 6.5 applications without NVIDIA's library.
#[derive(Parser)]
#[command(name = "zluda-rt", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Render(render::Render),
    Bench(bench::Bench),
    BenchEdits(bench_edits::BenchEdits),
    Info(info::Info),
    SelfTest(self_test::SelfTest),
    Check(check::Check),
    Cache(cache::Cache),
    Setup(setup::Setup),
    Probe(setup::Probe),
    Completions(manual::Completions),
    Manual(manual::Manual),
}

fn main() -> ExitCode {
    // A reader that has gone, as in `zluda-rt info | head -1`, ends us quietly and not by a panic.
    // SAFETY: the default action is always valid, and no other thread runs yet.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let outcome = match Arguments::parse().command {
        Command::Run(run) => run.execute(),
        Command::Render(render) => render.execute(),
        Command::Bench(bench) => bench.execute(),
        Command::BenchEdits(bench) => bench.execute(),
        Command::Info(info) => info.execute(),
        Command::SelfTest(test) => test.execute(),
        Command::Check(check) => check.execute(),
        Command::Cache(cache) => cache.execute(),
        Command::Setup(setup) => setup.execute(),
        Command::Probe(probe) => probe.execute(),
        Command::Completions(completions) => completions.execute(Arguments::command()),
        Command::Manual(manual) => manual.execute(Arguments::command()),
    };
    outcome.map_or_else(report, |()| ExitCode::SUCCESS)
}

fn report(error: anyhow::Error) -> ExitCode {
    eprintln!("zluda-rt: {error:#}");
    if error.is::<self_test::TemporaryFailure>() {
        return zluda_rt_gpu::self_test::TEMPORARY_FAILURE.into();
    }
    error.downcast_ref().map_or(ExitCode::FAILURE, run::StartError::exit_code)
}
