//! Constant expressions, evaluated with the precedence and the types of the PTX manual.

use std::cmp::Ordering;

use super::ast::Literal;
use super::tokens::{Token, Tokens, WARP_SIZE_NAME};
use super::{Fault, Parsed};
use crate::limit;

#[derive(Clone, Copy)]
enum Constant {
    Integer {
        bits: u64,
        is_unsigned: bool,
    },
    /// A bit pattern such as `0f3F800000`, which allows only a sign.
    F32(u32),
    F64(f64),
}

impl Constant {
    fn from_signed(bits: impl Into<u64>) -> Self {
        Constant::Integer { bits: bits.into(), is_unsigned: false }
    }

    fn from_unsigned(bits: u64) -> Self {
        Constant::Integer { bits, is_unsigned: true }
    }
}

fn get_precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "*" | "/" | "%" => 10,
        "+" | "-" => 9,
        "<<" | ">>" => 8,
        "<" | ">" | "<=" | ">=" => 7,
        "==" | "!=" => 6,
        "&" => 5,
        "^" => 4,
        "|" => 3,
        "&&" => 2,
        "||" => 1,
        _ => return None,
    })
}

impl Tokens<'_> {
    /// Evaluates a constant expression. One that is `in_angle_brackets` ends at a comparison.
    pub fn parse_constant(&mut self, in_angle_brackets: bool) -> Parsed<Literal> {
        let constant = match get_precedence(">").filter(|_| in_angle_brackets) {
            Some(precedence) => self.parse_binary(precedence, 0)?,
            None => self.parse_conditional(0)?,
        };
        Ok(match constant {
            Constant::Integer { bits, .. } => Literal::Integer(bits),
            Constant::F32(bits) => Literal::F32(bits),
            Constant::F64(number) => Literal::F64(number.to_bits()),
        })
    }

    fn parse_conditional(&mut self, depth: usize) -> Parsed<Constant> {
        let condition = self.parse_binary(0, depth)?;
        let operator = self.text;
        if !self.eat("?") {
            return Ok(condition);
        }
        let if_set = self.parse_conditional(depth + 1)?;
        self.expect(":")?;
        let if_clear = self.parse_conditional(depth + 1)?;
        let Constant::Integer { bits, .. } = condition else {
            return Err(report_operands(operator));
        };
        let [chosen, other] = if bits != 0 { [if_set, if_clear] } else { [if_clear, if_set] };
        Ok(match (chosen, other) {
            (Constant::Integer { bits, .. }, Constant::Integer { is_unsigned: true, .. }) => {
                Constant::from_unsigned(bits)
            }
            _ => chosen,
        })
    }

    /// Consumes the operators whose precedence is above `outer_precedence`.
    fn parse_binary(&mut self, outer_precedence: u8, depth: usize) -> Parsed<Constant> {
        let mut left = self.parse_unary(depth)?;
        while let Some(precedence) = get_precedence(self.text)
            && precedence > outer_precedence
        {
            let operator = self.advance();
            let right = self.parse_binary(precedence, depth)?;
            left = apply_binary(operator, left, right).ok_or_else(|| report_operands(operator))?;
        }
        Ok(left)
    }

    fn parse_unary(&mut self, depth: usize) -> Parsed<Constant> {
        if depth > limit::NESTING {
            return Err(super::too_deep(self.text));
        }
        let operator = match self.text {
            "+" | "-" | "!" | "~" => self.advance(),
            "(" => {
                self.advance();
                if !matches!(self.text, ".s64" | ".u64") {
                    let constant = self.parse_conditional(depth + 1)?;
                    return self.expect(")").map(|()| constant);
                }
                let cast = self.advance();
                self.expect(")")?;
                cast
            }
            _ => return self.parse_number(),
        };
        apply_unary(operator, self.parse_unary(depth + 1)?).ok_or_else(|| report_operands(operator))
    }

    fn parse_number(&mut self) -> Parsed<Constant> {
        let constant = match self.token {
            Token::Number => decode_number(self.text),
            Token::Decimal => self.text.parse().ok().map(Constant::F64),
            _ => (self.text == WARP_SIZE_NAME).then(|| Constant::from_signed(32u64)),
        };
        let constant = constant.ok_or_else(|| self.unexpected("a number of at most 64 bits"))?;
        self.advance();
        Ok(constant)
    }
}

fn report_operands(operator: &str) -> Fault {
    Fault::new(operator, format!("`{operator}` is not defined for these constants"))
}

fn decode_number(text: &str) -> Option<Constant> {
    let (text, has_suffix) = text.strip_suffix('U').map_or((text, false), |text| (text, true));
    let decode = |digits, radix| u64::from_str_radix(digits, radix).ok();
    let bits = match text.as_bytes() {
        [b'0', b'f' | b'F', digits @ ..] if digits.len() == 8 => {
            return decode(&text[2..], 16).map(|bits| Constant::F32(bits as u32));
        }
        [b'0', b'd' | b'D', digits @ ..] if digits.len() == 16 => {
            return decode(&text[2..], 16).map(f64::from_bits).map(Constant::F64);
        }
        [b'0', b'x' | b'X', ..] => decode(&text[2..], 16),
        [b'0', b'b' | b'B', ..] => decode(&text[2..], 2),
        [b'0', ..] => decode(text, 8),
        _ => decode(text, 10),
    }?;
    Some(Constant::Integer { bits, is_unsigned: has_suffix || i64::try_from(bits).is_err() })
}

fn apply_unary(operator: &str, operand: Constant) -> Option<Constant> {
    Some(match (operator, operand) {
        ("+", _) => operand,
        ("-", Constant::F32(bits)) => Constant::F32(bits ^ 1 << 31),
        ("-", Constant::F64(number)) => Constant::F64(-number),
        (_, Constant::Integer { bits, is_unsigned }) => match operator {
            "-" => Constant::Integer { bits: bits.wrapping_neg(), is_unsigned },
            "!" => Constant::from_signed(bits == 0),
            "~" => Constant::from_unsigned(!bits),
            cast => Constant::Integer { bits, is_unsigned: cast == ".u64" },
        },
        _ => return None,
    })
}

fn apply_binary(operator: &str, left: Constant, right: Constant) -> Option<Constant> {
    use Constant::{F64, Integer};
    match (left, right) {
        (F64(a), F64(b)) => match operator {
            "+" => Some(F64(a + b)),
            "-" => Some(F64(a - b)),
            "*" => Some(F64(a * b)),
            "/" => Some(F64(a / b)),
            _ => apply_comparison(operator, a.partial_cmp(&b)),
        },
        (Integer { bits: a, is_unsigned: left }, Integer { bits: b, is_unsigned: right }) => {
            let is_unsigned = left || right && !matches!(operator, "<<" | ">>");
            apply_to_integers(operator, a, b, is_unsigned)
        }
        _ => None,
    }
}

fn apply_to_integers(operator: &str, a: u64, b: u64, is_unsigned: bool) -> Option<Constant> {
    let widen = |bits: u64| if is_unsigned { i128::from(bits) } else { i128::from(bits as i64) };
    let bits = match operator {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => widen(a).checked_div(widen(b))? as u64,
        "<<" => a.unbounded_shl(b.min(64) as u32),
        ">>" => (widen(a) >> b.min(64)) as u64,
        "%" => return a.checked_rem(b).map(Constant::from_signed),
        "&" => return Some(Constant::from_unsigned(a & b)),
        "^" => return Some(Constant::from_unsigned(a ^ b)),
        "|" => return Some(Constant::from_unsigned(a | b)),
        "&&" => return Some(Constant::from_signed(a != 0 && b != 0)),
        "||" => return Some(Constant::from_signed(a != 0 || b != 0)),
        _ => return apply_comparison(operator, Some(widen(a).cmp(&widen(b)))),
    };
    Some(Constant::Integer { bits, is_unsigned })
}

fn apply_comparison(operator: &str, ordering: Option<Ordering>) -> Option<Constant> {
    Some(Constant::from_signed(match operator {
        "<" => ordering.is_some_and(Ordering::is_lt),
        "<=" => ordering.is_some_and(Ordering::is_le),
        ">" => ordering.is_some_and(Ordering::is_gt),
        ">=" => ordering.is_some_and(Ordering::is_ge),
        "==" => ordering == Some(Ordering::Equal),
        "!=" => ordering != Some(Ordering::Equal),
        _ => return None,
    }))
}
