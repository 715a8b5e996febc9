//! Parses the options and file name of a texture statement, such as `map_Kd -s 2 2 1 wood.png`.

use bstr::ByteSlice;
use glam::{Affine2, Vec2, vec2};
use optix_client::Wrap;

use super::statements::{split_first_word, strip_quotes};

/// Each option with its default arguments, which also give their maximum count.
const OPTIONS: [(&str, &[&str]); 13] = [
    ("-s", &["1", "1", "1"]),
    ("-o", &["0", "0", "0"]),
    ("-t", &["0", "0", "0"]),
    ("-mm", &["0", "1"]),
    ("-bm", &["1"]),
    ("-boost", &["0"]),
    ("-clamp", &["off"]),
    ("-blendu", &["on"]),
    ("-blendv", &["on"]),
    ("-cc", &["off"]),
    ("-imfchan", &[""]),
    ("-texres", &[""]),
    ("-type", &[""]),
];

pub struct TextureMap<'a> {
    pub file_name: &'a [u8],
    /// For texture coordinates whose origin is at the top left.
    pub transform: Affine2,
    pub wrap: Wrap,
    /// The options that differ from their defaults and are not applied.
    pub ignored_options: Vec<&'static str>,
}

impl<'a> TextureMap<'a> {
    pub fn parse(mut text: &'a [u8]) -> Self {
        let (mut scale, mut offset, mut wrap) = (Vec2::ONE, Vec2::ZERO, Wrap::REPEAT);
        let mut ignored_options = Vec::new();
        loop {
            let (word, remainder) = split_first_word(text);
            let Some((option, defaults)) =
                OPTIONS.iter().find(|(option, _)| word.eq_ignore_ascii_case(option.as_bytes()))
            else {
                break;
            };
            text = remainder;
            let (mut numbers, mut is_default) = (Vec::new(), true);
            for (index, default) in defaults.iter().map(|default| default.as_bytes()).enumerate() {
                let (argument, remainder) = split_first_word(text);
                let number = parse_number(argument);
                // Only the first argument is mandatory.
                if index > 0 && number.is_none() {
                    break;
                }
                is_default &= argument.eq_ignore_ascii_case(default)
                    || number.is_some() && number == parse_number(default);
                numbers.extend(number);
                text = remainder;
            }
            match (*option, &numbers[..]) {
                _ if is_default => {}
                ("-s", [u, others @ ..]) => scale = vec2(*u, *others.first().unwrap_or(&1.0)),
                ("-o", [u, others @ ..]) => offset = vec2(*u, *others.first().unwrap_or(&0.0)),
                ("-clamp", _) => wrap = Wrap::CLAMP_TO_EDGE,
                _ => ignored_options.push(*option),
            }
        }
        let translation = vec2(offset.x, 1.0 - scale.y - offset.y);
        let transform = Affine2::from_scale_angle_translation(scale, 0.0, translation);
        Self { file_name: strip_quotes(text), transform, wrap, ignored_options }
    }
}

/// Returns `None` unless `word` is a finite number.
pub fn parse_number(word: &[u8]) -> Option<f32> {
    word.to_str().ok()?.parse().ok().filter(|number: &f32| number.is_finite())
}
