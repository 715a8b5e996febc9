//! The part of C++ name mangling that programs and variables use.

use crate::lower::source_name;

/// The namespaces and the name in a symbol, and what follows them: a function's parameters.
fn components(symbol: &str) -> Option<(Vec<&str>, &str)> {
    let rest = symbol.strip_prefix("_Z")?;
    let (is_nested, mut rest) = rest.strip_prefix('N').map_or((false, rest), |rest| (true, rest));
    let mut parts = Vec::new();
    loop {
        // `L` marks a name with internal linkage.
        let numbered = rest.strip_prefix('L').unwrap_or(rest);
        let named = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
        let length = numbered[..numbered.len() - named.len()].parse().ok()?;
        let (part, after) = named.split_at_checked(length)?;
        parts.push(part);
        rest = after;
        if !is_nested {
            return Some((parts, rest));
        }
        if let Some(rest) = rest.strip_prefix('E') {
            return Some((parts, rest));
        }
    }
}

/// The namespaces and the name of a function or a global. Any other symbol is its own name.
pub fn path(symbol: &str) -> Vec<&str> {
    let symbol = source_name(symbol);
    let mut path = components(symbol).map_or_else(|| vec![symbol], |(parts, _)| parts);
    // Compilers put names that are private to a file into namespaces of their own.
    let name = path.pop();
    path.retain(|part| !part.starts_with("_INTERNAL") && !part.starts_with("_GLOBAL__N"));
    path.extend(name);
    path
}

/// What the host calls a symbol, such as `a::b::v`.
pub fn host_name(symbol: &str) -> String {
    path(symbol).join("::")
}
