//! What is compared with what.

use super::Figure::{self, LaterTime, Memory, Time};
use super::{Edit, Order, Texels, Trial, Work};

pub struct Row {
    pub name: &'static str,
    pub summary: &'static str,
    /// The ratio is the first over the second.
    pub sides: [(Trial, Figure); 2],
}

/// The summaries give the sizes for a `shrink` of 1, which divides all amounts.
pub fn rows(shrink: u32) -> Vec<Row> {
    let count = |full: u32| full.div_ceil(shrink).max(2);
    let side = |full: u32| full.div_ceil(shrink.isqrt()).next_multiple_of(4);
    let (million, ten_million, many) = (count(1_000_000), count(10_000_000), count(10_000));

    let both = |figure, trials: [Trial; 2]| trials.map(|trial| (trial, figure));
    let against_embree = |figure, order, count| {
        both(figure, [Trial::Build, Trial::EmbreeBuild].map(|side| side(order, count)))
    };
    let builds = |figure, count| against_embree(figure, Order::Rows, count);
    let shuffled = |figure| against_embree(figure, Order::Shuffled, million);
    let refits = |count| [LaterTime, Time].map(|figure| (Trial::Build(Order::Rows, count), figure));
    let edits = |edit| both(Time, [many, 10].map(|count| Trial::Edit(edit, count)));
    let creations = |figure| both(figure, [200_000, 20_000].map(count).map(Trial::Create));
    let texture = |texels| Trial::Texture(texels, side(8192));
    let picture = |is_warm| Trial::FirstPicture { side: side(800), is_warm };
    let denoiser = Trial::Denoise(side(512));
    let elements = count(100_000_000);
    let sums = |threads, each| {
        both(
            Time,
            [Trial::Kernel(Work::Sum { threads, each }, elements), Trial::SumInLoop(elements)],
        )
    };

    let row = |name, summary, sides| Row { name, summary, sides };
    vec![
        row("build-1m", "build 1 M triangles / Embree", builds(Time, million)),
        row("build-1m-memory", "its peak memory / Embree's", builds(Memory, million)),
        row("refit-1m", "refit them / build them", refits(million)),
        row("build-10m", "build 10 M triangles / Embree", builds(Time, ten_million)),
        row("build-10m-memory", "its peak memory / Embree's", builds(Memory, ten_million)),
        row("refit-10m", "refit them / build them", refits(ten_million)),
        row("shuffled", "build 1 M in random order / Embree", shuffled(Time)),
        row("shuffled-memory", "its peak memory / Embree's", shuffled(Memory)),
        row("variable", "set a variable: 10,000 instances / 10", edits(Edit::Variable)),
        row(
            "one-ray",
            "the same / an empty task on a warm pool",
            both(Time, [Trial::Edit(Edit::Variable, many), Trial::EmptyTask]),
        ),
        row(
            "move",
            "move one of 10,000 instances / Embree",
            both(Time, [Trial::Edit(Edit::Move, many), Trial::EmbreeMove(many)]),
        ),
        row("callable", "swap a bound callable: 10,000 / 10", edits(Edit::Callable)),
        row("material", "change a material: 10,000 / 10", edits(Edit::Material)),
        row("children", "change a geometry group: 10,000 / 10", edits(Edit::Children)),
        row(
            "top-children",
            "change the group of 10,000 / Embree's move",
            both(Time, [Trial::Edit(Edit::TopChildren, many), Trial::EmbreeMove(many)]),
        ),
        row("resize", "resize a buffer: 10,000 / 10", edits(Edit::Resize)),
        row("create", "create and launch 200,000 instances / 20,000", creations(Time)),
        row("create-memory", "their peak memory", creations(Memory)),
        row(
            "add-program",
            "add a program to 100 / to 1",
            both(Time, [count(100), 1].map(Trial::AddProgram)),
        ),
        row(
            "start",
            "start the renderer: warm cache / cold",
            both(Time, [true, false].map(|is_warm| Trial::Start { is_warm })),
        ),
        row("first-picture", "the same, to 800x450 pixels", both(Time, [true, false].map(picture))),
        row(
            "map",
            "map and unmap 1 GiB / 4 KiB",
            both(Time, [count(1 << 30), 4096].map(Trial::Map)),
        ),
        row(
            "texture",
            "load 8192x8192 texels / copy them",
            both(Time, [texture(Texels::Plain), Trial::Copy(4 * side(8192).pow(2))]),
        ),
        row(
            "compressed",
            "the same in BC7 / plain",
            both(Time, [Texels::Compressed, Texels::Plain].map(texture)),
        ),
        row(
            "large-launch",
            "a thread of 16384x16384 / of 1024x1024",
            both(Time, [16384, 1024].map(side).map(Trial::Launch)),
        ),
        row(
            "denoiser",
            "denoise 512x512: first / again",
            [(denoiser, Time), (denoiser, LaterTime)],
        ),
        row(
            "kernel-add",
            "a kernel adds 100 M f64 / a Rust loop",
            both(Time, [Trial::Kernel(Work::Add, elements), Trial::AddInLoop(elements)]),
        ),
        row("kernel-sum", "sum 100 M f32: 256 threads, 16 each / a loop", sums(256, 16)),
        row("kernel-sum-narrow", "the same: 32 threads, 16 each", sums(32, 16)),
        row("kernel-sum-short", "the same: 256 threads, 2 each", sums(256, 2)),
    ]
}
