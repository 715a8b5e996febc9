//! Finds a line of PTX, and the source that its `.loc` names. The parser skips debug information,
//! so only a report pays for this.

use super::Watched;

#[derive(Debug, PartialEq, Eq)]
pub struct Position {
    /// Counted from 1, if the module has several.
    pub input: Option<usize>,
    pub line: u32,
    pub text: String,
    /// The innermost first, then the calls that it was inlined at.
    pub sources: Vec<SourceLine>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

/// File, line and column.
type Location = [u32; 3];

/// How many lines come before each input.
pub fn starts(inputs: &[Box<[u8]>]) -> impl Iterator<Item = u32> {
    inputs.iter().scan(0, |end, input| {
        let start = *end;
        *end += input.split(|&byte| byte == b'\n').count() as u32;
        Some(start)
    })
}

impl Watched {
    /// Of an instruction's `line`.
    pub fn position(&self, line: u32) -> Option<Position> {
        let inputs = self.program.module().sources();
        let (input, start) = starts(inputs).enumerate().take_while(|it| it.1 < line).last()?;
        let (text, line) = (String::from_utf8_lossy(&inputs[input]), line - start);
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let (own, before) = lines.get(..line as usize)?.split_last()?;
        let sources = locations(before).filter(|it| it[1] > 0).filter_map(|[file, line, _]| {
            Some(SourceLine { file: file_name(&lines, file)?.to_owned(), line })
        });
        Some(Position {
            input: (inputs.len() > 1).then_some(input + 1),
            line,
            text: own.split_whitespace().collect::<Vec<_>>().join(" "),
            sources: sources.collect(),
        })
    }
}

fn location(text: &str) -> Option<Location> {
    let mut numbers = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let mut next = || numbers.next()?.parse().ok();
    Some([next()?, next()?, next()?])
}

/// The last `.loc` of the function that these lines end in, and those that it was inlined at.
fn locations(lines: &[&str]) -> impl Iterator<Item = Location> {
    let is_header =
        |line: &&&str| line.split_whitespace().any(|it| it == ".entry" || it == ".func");
    let mut earlier =
        lines.iter().rev().take_while(move |line| !is_header(line)).filter_map(|line| {
            let rest = line.strip_prefix(".loc")?;
            Some((location(rest)?, rest.split_once("inlined_at").and_then(|it| location(it.1))))
        });
    let chain = std::iter::successors(earlier.next(), move |&(_, caller)| {
        let caller = caller?;
        Some(earlier.find(|it| it.0 == caller).unwrap_or((caller, None)))
    });
    chain.map(|(location, _)| location)
}

fn file_name<'a>(lines: &[&'a str], number: u32) -> Option<&'a str> {
    lines.iter().find_map(|line| {
        let (index, rest) = line.strip_prefix(".file")?.split_once('"')?;
        (index.trim().parse() == Ok(number)).then_some(rest.split_once('"')?.0)
    })
}
