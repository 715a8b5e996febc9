//! A bar chart in SVG: the speed of the liboptix and of the packets, with single rays as 1.

use std::fmt::{self, Display};

use zluda_rt_examples::benchmark::{InstructionSet, Outcome};

use super::report::{Report, geometric_mean};

const WIDTH: f64 = 720.0;
/// Where the bars start, and how long the longest is.
const LEFT: f64 = 140.0;
const LONGEST: f64 = 520.0;
const TOP: f64 = 70.0;
const ROW: f64 = 34.0;
const BAR: f64 = 13.0;
const COLOURS: [&str; 2] = ["#1f6fd0", "#f0a030"];

pub struct Chart<'a> {
    pub report: &'a Report,
    /// What to call the liboptix.
    pub library: &'static str,
}

fn packet_ratio(outcome: &Outcome) -> Option<f64> {
    Some(
        outcome.embree_packets.as_ref()?.rays_per_second / outcome.embree.as_ref()?.rays_per_second,
    )
}

impl Chart<'_> {
    /// Each has a name, the weight of its font, and two ratios. The names are ours, never a user's.
    fn rows(&self) -> Vec<(String, &'static str, [Option<f64>; 2])> {
        let Report { scenes, summary, held_out_scenes, .. } = self.report;
        let row = |it: &Outcome, note| {
            (format!("{}{note}", it.scene), "normal", [it.ratio, packet_ratio(it)])
        };
        let means = [summary.geometric_mean_ratio, geometric_mean(scenes, packet_ratio)];
        (scenes.iter().map(|it| row(it, "")))
            .chain(means[0].map(|_| ("geometric mean".into(), "bold", means)))
            .chain(held_out_scenes.iter().map(|it| row(it, ", held out")))
            .collect()
    }
}

impl Display for Chart<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.rows();
        let scale = LONGEST / rows.iter().flat_map(|row| row.2).flatten().fold(1.0, f64::max);
        let bottom = TOP + ROW * rows.len() as f64;
        let (height, one) = (bottom + 28.0, (LEFT + scale).round());
        let Report { threads, packet_width, port_instruction_set, .. } = self.report;
        let set = match port_instruction_set {
            InstructionSet::Avx512 => "AVX-512",
            InstructionSet::Avx2 => "AVX2",
            InstructionSet::Baseline => "SSE2",
        };
        let plural = if threads.get() == 1 { "" } else { "s" };
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="{LEFT}" y="26" font-size="15" font-weight="bold">Speed as a multiple of single-ray Embree</text>
<text x="{}" y="26" text-anchor="end" fill="dimgray">{set}, {threads} thread{plural}</text>
<path d="M{one} {} V{bottom}" stroke="dimgray" stroke-dasharray="3"/>
<text x="{one}" y="{}" text-anchor="middle" fill="dimgray">single rays</text>"#,
            WIDTH - 16.0,
            TOP - 6.0,
            bottom + 14.0,
        )?;
        let packets = format!("Embree, packets of {packet_width}");
        for (x, colour, name) in
            [(LEFT, COLOURS[0], self.library), (LEFT + 100.0, COLOURS[1], &packets)]
        {
            write_bar(out, [x, 40.0], BAR, colour, name)?;
        }
        for ((name, weight, ratios), index) in rows.iter().zip(0..) {
            let (x, y) = (LEFT - 8.0, TOP + ROW * f64::from(index));
            writeln!(out, r#"<g font-weight="{weight}">"#)?;
            writeln!(
                out,
                r#"<text x="{x}" y="{}" text-anchor="end">{name}</text>"#,
                y + BAR + 4.0
            )?;
            for ((ratio, colour), y) in ratios.iter().flatten().zip(COLOURS).zip([y, y + BAR]) {
                write_bar(out, [LEFT, y], scale * ratio, colour, &format!("{ratio:.2}"))?;
            }
            writeln!(out, "</g>")?;
        }
        writeln!(out, "</svg>")
    }
}

fn write_bar(
    out: &mut fmt::Formatter,
    [x, y]: [f64; 2],
    length: f64,
    colour: &str,
    label: &str,
) -> fmt::Result {
    writeln!(out, r#"<rect x="{x}" y="{y}" width="{length:.1}" height="{BAR}" fill="{colour}"/>"#)?;
    writeln!(out, r#"<text x="{:.1}" y="{}">{label}</text>"#, x + length + 5.0, y + BAR - 2.0)
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;

    use super::super::report::Summary;
    use super::*;

    #[test]
    fn bars_are_to_scale_and_the_mean_leaves_out_what_is_held_out() {
        let outcome = |ratio| Outcome { ratio: Some(ratio), ..Outcome::default() };
        let scenes = vec![outcome(1.0), outcome(4.0)];
        let report = Report {
            library: None,
            device: None,
            embree_version: None,
            port_instruction_set: InstructionSet::Avx2,
            packet_width: 8,
            threads: NonZeroUsize::MIN,
            summary: Summary::of(&scenes),
            scenes,
            held_out_scenes: vec![outcome(3.0)],
        };
        let chart = Chart { report: &report, library: "ours" }.to_string();
        let bars = chart.lines().filter(|line| line.contains(COLOURS[0])).skip(1);
        let lengths: Vec<f64> =
            bars.map(|bar| bar.split('"').nth(5).unwrap().parse().unwrap()).collect();
        assert_eq!(lengths, [1.0, 4.0, 2.0, 3.0].map(|ratio| LONGEST * ratio / 4.0));
    }
}
