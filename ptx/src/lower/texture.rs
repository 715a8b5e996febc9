//! Texture instructions, as calls of the intrinsics that sample by id.

use super::function::Lowerer;
use super::opcode::Opcode;
use super::operand::elements;
use crate::ir::{Type, Value};
use crate::parse::Parsed;
use crate::parse::ast::{Class, Operand, Scalar};

#[derive(Clone, Copy)]
struct Geometry {
    /// Its number among the lookups of OptiX.
    kind: u64,
    axes: usize,
    is_layered: bool,
}

const GEOMETRIES: [(&str, Geometry); 7] = [
    ("1d", Geometry { kind: 1, axes: 1, is_layered: false }),
    ("2d", Geometry { kind: 2, axes: 2, is_layered: false }),
    ("3d", Geometry { kind: 3, axes: 3, is_layered: false }),
    ("a1d", Geometry { kind: 4, axes: 1, is_layered: true }),
    ("a2d", Geometry { kind: 5, axes: 2, is_layered: true }),
    ("cube", Geometry { kind: 6, axes: 3, is_layered: false }),
    ("acube", Geometry { kind: 7, axes: 3, is_layered: true }),
];

impl<'a> Lowerer<'a, '_> {
    pub fn sample(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let [texel, coordinate] = op.types()?;
        let Geometry { kind, axes, is_layered } = op.require(&GEOMETRIES)?;
        let mip = op.pick(&[("base", ("base", 0)), ("level", ("level", 1)), ("grad", ("grad", 2))]);
        let (id, position) = self.texture(op, mip.map_or(0, |(_, extra)| extra))?;
        let mut args = vec![id, self.b.constant(Type::B32, kind)];
        let name = if kind <= 3 && mip.is_none_or(|(name, _)| name == "base") {
            self.padded(position, axes, 4, &mut args)?;
            match (coordinate.is_float(), texel.class) {
                (false, _) => "fetch",
                (true, Class::Signed) => "i",
                (true, Class::Unsigned) => "u",
                (true, _) => "f",
            }
        } else if coordinate.is_float() {
            let layers = usize::from(is_layered);
            self.padded(position.get(layers..).unwrap_or_default(), axes, 3, &mut args)?;
            self.padded(position, layers, 1, &mut args)?;
            match &op.operands[2..] {
                [level] => self.padded(elements(level), 1, 1, &mut args)?,
                gradients => (gradients.iter())
                    .try_for_each(|gradient| self.padded(elements(gradient), axes, 3, &mut args))?,
            }
            mip.map_or("base", |(name, _)| name)
        } else {
            return Err(op.fault("is supported only with `.f32` coordinates"));
        };
        self.texels(op, name, &args)
    }

    pub fn gather(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let component = op.require(&[("r", 0), ("g", 1), ("b", 2), ("a", 3)])?;
        let dimensions = op.require(&[("2d", 2)])?;
        let (id, position) = self.texture(op, 0)?;
        let mut args = vec![id, self.b.constant(Type::B32, dimensions)];
        self.padded(position, 2, 2, &mut args)?;
        args.push(self.b.constant(Type::B32, component));
        self.texels(op, "gather", &args)
    }

    pub fn texture_size(&mut self, op: &mut Opcode<'a>) -> Parsed<()> {
        let axis = op.require(&[("width", 0), ("height", 1), ("depth", 2)])?;
        let [to, Operand::Memory(Some(texture), 0)] = op.operands()? else {
            return Err(self.expected("a texture in brackets"));
        };
        let id = self.read_name(texture, Scalar::U32)?;
        let size = self.b.call("_rt_texture_get_size_id", &[id], &[Type::B32; 3]);
        self.write(to, size[axis])
    }

    /// The id and the coordinates, after which come `extra` more operands.
    fn texture(&mut self, op: &Opcode<'a>, extra: usize) -> Parsed<(Value, &'a [Operand<'a>])> {
        match op.operands {
            [_, Operand::Image(texture, parts), rest @ ..] => match &parts[..] {
                [position] if rest.len() == extra => {
                    Ok((self.read_name(texture, Scalar::U32)?, elements(position)))
                }
                [_] => Err(op.bad_count(2 + extra)),
                _ => Err(op.fault("is not supported with a separate sampler")),
            },
            _ => Err(self.expected("a texture and its coordinates in brackets")),
        }
    }

    /// Appends the first `used` operands, and zeros up to `total`.
    fn padded(
        &mut self,
        operands: &'a [Operand<'a>],
        used: usize,
        total: usize,
        args: &mut Vec<Value>,
    ) -> Parsed<()> {
        let operands = operands.get(..used).ok_or_else(|| self.expected("long enough"))?;
        args.extend(self.read_each(operands, Scalar::U32)?);
        args.extend((used..total).map(|_| self.b.constant(Type::B32, 0)));
        Ok(())
    }

    fn texels(&mut self, op: &mut Opcode<'a>, name: &str, args: &[Value]) -> Parsed<()> {
        let is_words = op.types::<2>()?.iter().all(|scalar| scalar.ty == Type::B32);
        let (places, is_resident) = match &op.operands[0] {
            Operand::Pair(pair) => (elements(&pair[0]), Some(&pair[1])),
            places => (elements(places), None),
        };
        if !(op.has("v4") && is_words && places.len() == 4) {
            return Err(op.fault("is supported only with four results of 32 bits"));
        }
        let values = self.b.call(format!("_rt_texture_get_{name}_id"), args, &[Type::B32; 4]);
        if let Some(to) = is_resident {
            let yes = self.b.constant(Type::B1, 1);
            self.write(to, yes)?;
        }
        places.iter().zip(values).try_for_each(|(to, value)| self.write(to, value))
    }
}
