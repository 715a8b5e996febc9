//! Reads MTL files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};

use super::statements::{ParserInput, split_statements, strip_quotes};
use crate::renderer::files::paths::resolve_path;
use crate::renderer::files::read_file;
use crate::renderer::scene::Scene;

/// The statements that `tobj` parses, in the letter case that it requires.
const PARSED_KEYWORDS: [&str; 7] = ["Kd", "Ks", "Ke", "Ns", "Ni", "d", "illum"];

pub struct Definition {
    pub parsed: tobj::Material,
    /// The arguments of all other statements, by lower-case keyword.
    pub statements: HashMap<String, BString>,
    /// Texture paths are relative to this.
    pub directory: PathBuf,
}

#[derive(Default)]
pub struct Libraries {
    pub definitions: HashMap<BString, Definition>,
    pub has_missing_file: bool,
}

/// `lists` has the arguments of each `mtllib`. The first library that defines a name has priority.
pub fn read_libraries(directory: &Path, lists: &[BString], scene: &mut Scene) -> Result<Libraries> {
    let mut paths = Vec::new();
    for name in lists.iter().flat_map(|list| split_file_names(directory, list)) {
        let path = resolve_path(directory, strip_quotes(name));
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    let mut libraries = Libraries::default();
    for path in paths.iter().rev() {
        let description = format!("material library {}", path.display());
        match read_file(path) {
            Ok(source) => {
                let definitions = parse_library(&source, path.parent().unwrap_or(path));
                libraries.definitions.extend(definitions.context(description)?);
            }
            Err(error) => {
                scene.add_warning(format!("{description} is ignored: {error}"));
                libraries.has_missing_file = true;
            }
        }
    }
    Ok(libraries)
}

/// Spaces separate names, but exporters also write names that contain spaces. A name therefore ends
/// at `.mtl`; without that extension it ends at a space, unless the whole text names a file.
fn split_file_names<'a>(directory: &Path, list: &'a [u8]) -> Vec<&'a [u8]> {
    let lower_case = list.to_ascii_lowercase();
    let separators = list.iter().enumerate().filter(|(_, byte)| byte.is_ascii_whitespace());
    let mut ends: Vec<_> = separators.map(|(index, _)| index).collect();
    if lower_case.contains_str(".mtl") || resolve_path(directory, list).is_file() {
        ends.retain(|end| {
            [".mtl", ".mtl\""].iter().any(|suffix| lower_case[..*end].ends_with_str(suffix))
        });
    }
    let mut start = 0;
    let names = ends
        .into_iter()
        .chain([list.len()])
        .map(|end| list[std::mem::replace(&mut start, end)..end].trim_ascii());
    names.filter(|name| !name.is_empty()).collect()
}

fn parse_library(source: &[u8], directory: &Path) -> Result<Vec<(BString, Definition)>> {
    let mut input = ParserInput::default();
    let mut materials = Vec::<(BString, HashMap<_, _>)>::new();
    for statement in split_statements(source) {
        let arguments = || BString::from(&*statement.arguments);
        let parsed_keyword =
            PARSED_KEYWORDS.iter().find(|keyword| keyword.eq_ignore_ascii_case(&statement.keyword));
        if statement.keyword == "newmtl" {
            // The results are matched by order, so `tobj` does not need the name.
            input.push_line(&statement, "newmtl material", []);
            materials.push((arguments(), HashMap::new()));
        } else if let Some(keyword) = parsed_keyword {
            let mut words: Vec<_> = statement.split_words().collect();
            match (keyword.starts_with('K'), words.len()) {
                (true, 1) => words = words.repeat(3),
                // `tobj` panics on a short colour, but reports a word that is not a number.
                (true, 0 | 2) => words.push(b"?"),
                _ => {}
            }
            input.push_line(&statement, keyword, words);
        } else if let Some((_, statements)) = materials.last_mut() {
            statements.insert(statement.describe_keyword(), arguments());
        }
    }
    let (parsed, _) = input.parse_with(source, |lines| tobj::load_mtl_buf(lines))?;
    let definitions = materials.into_iter().zip(parsed).map(|((name, statements), parsed)| {
        (name, Definition { parsed, statements, directory: directory.into() })
    });
    Ok(definitions.collect())
}
