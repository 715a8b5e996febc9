//! Converts OBJ statements to the subset that `tobj` reads correctly.

use bstr::{BString, ByteSlice};

use super::statements::{ParserInput, Statement};
use crate::renderer::files::POINTS_AND_LINES_WARNING;
use crate::renderer::scene::Scene;

/// Statements that do not affect the image.
const IGNORED_KEYWORDS: [&str; 6] = ["o", "g", "mg", "vp", "lod", "bevel"];

/// The state that the faces of one object share.
#[derive(Clone, Default, PartialEq)]
pub struct FaceState {
    /// Empty before the first `usemtl`.
    pub material_name: BString,
    /// 0 for flat shading.
    pub smoothing_group: u64,
    has_texcoords: bool,
    pub has_normals: bool,
}

/// Rewrites the geometry statements for `tobj`, which needs the same attributes on all vertices of
/// an object. Each run of faces with one state becomes an object, named by its index in `states`.
#[derive(Default)]
pub struct Normalizer {
    pub input: ParserInput,
    /// The arguments of each `mtllib`.
    pub library_lists: Vec<BString>,
    pub states: Vec<FaceState>,
    current_state: FaceState,
}

impl Normalizer {
    pub fn push_statement(&mut self, statement: &Statement, scene: &mut Scene) {
        let keyword = statement.keyword.as_str();
        match keyword {
            "v" | "vt" | "vn" => {
                let mut numbers: Vec<_> = statement.split_words().map(normalize_nan).collect();
                match (keyword, numbers.len()) {
                    // A fourth number is the weight of a control point.
                    ("v", 3 | 4) => drop(numbers.splice(3.., [&b"1"[..]; 3])),
                    ("v", 7) => numbers.truncate(6),
                    ("vt", 1) => numbers.push(b"0"),
                    _ => {}
                }
                self.input.push_line(statement, keyword, numbers);
            }
            "f" | "fo" => self.push_face(statement, scene),
            "l" | "p" => scene.add_warning(POINTS_AND_LINES_WARNING),
            "mtllib" => self.library_lists.push(statement.arguments.as_bstr().into()),
            "usemtl" => self.current_state.material_name = statement.arguments.as_bstr().into(),
            "s" => {
                let group = statement.arguments.to_str_lossy();
                self.current_state.smoothing_group =
                    group.parse().unwrap_or(group.eq_ignore_ascii_case("on").into());
            }
            _ if IGNORED_KEYWORDS.contains(&keyword) => {}
            "cstype" | "deg" | "bmat" | "step" | "curv" | "curv2" | "surf" | "parm" | "trim"
            | "hole" | "scrv" | "sp" | "end" | "con" | "ctech" | "stech" => {
                scene.add_warning("free-form curves and surfaces are not rendered");
            }
            _ => scene.add_warning(format!(
                "the OBJ statement `{}` is ignored",
                statement.describe_keyword()
            )),
        }
    }

    fn push_face(&mut self, statement: &Statement, scene: &mut Scene) {
        let mut corners: Vec<_> = statement.split_words().map(split_corner).collect();
        if corners.len() < 3 {
            return scene.add_warning(POINTS_AND_LINES_WARNING);
        }
        // An attribute that only some corners have is dropped.
        [self.current_state.has_texcoords, self.current_state.has_normals] = [1, 2].map(|field| {
            let is_complete = corners.iter().all(|corner| !matches!(corner[field], b"" | b"0"));
            if !is_complete {
                corners.iter_mut().for_each(|corner| corner[field] = b"");
            }
            is_complete
        });
        if self.states.last() != Some(&self.current_state) {
            self.input.push_line(statement, "o", [self.states.len().to_string().as_bytes()]);
            self.states.push(self.current_state.clone());
        }
        let mut arguments = Vec::with_capacity(2 * statement.arguments.len());
        for [position, texcoord, normal] in corners {
            for text in [position, b"/", texcoord, b"/", normal, b" "] {
                arguments.extend_from_slice(text);
            }
        }
        self.input.push_line(statement, "f", [&arguments[..]]);
    }
}

/// Splits `v/vt/vn`. An absent index is empty.
fn split_corner(corner: &[u8]) -> [&[u8]; 3] {
    let mut fields = corner.splitn(3, |byte| *byte == b'/');
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

/// Microsoft's `printf` writes NaN as `-nan(ind)`, `1.#IND` or `1.#QNAN`.
fn normalize_nan(word: &[u8]) -> &[u8] {
    if word.ends_with(b")") && word.contains_str("nan(") || word.contains(&b'#') {
        b"nan"
    } else {
        word
    }
}
