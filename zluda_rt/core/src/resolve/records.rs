//! Copies the values of variables into blocks and records, and remembers where the copies are.

use ptx::program::{Layout, Place, Variable as Declared, VariableKind};
use rustc_hash::FxHashMap;
use shaders::abi::Call;
use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::bind::{Bindings, Origin};
use super::flatten::Roots;
use super::kernels::Kernel;
use super::plan::limit;
use crate::Result;
use crate::error::try_resize;
use crate::graph::*;
use crate::scene::{Row, Scene};

#[derive(Default)]
pub(super) struct Copies {
    offsets: SecondaryMap<VariableKey, SmallVec<[u32; 4]>>,
    /// How many variables with copies name each object.
    users: FxHashMap<Object, usize>,
    /// How many of the families have their shared blocks written.
    families: usize,
}

impl Copies {
    pub fn has(&self, variable: VariableKey) -> bool {
        self.offsets.contains_key(variable)
    }

    /// Whether a program reads the object through a variable.
    pub fn is_used(&self, object: Object) -> bool {
        self.users.contains_key(&object)
    }

    pub fn overwrite(&self, scene: &mut Scene, variable: VariableKey, bytes: &[u8]) {
        for &offset in self.offsets.get(variable).into_iter().flatten() {
            put(&mut scene.records, offset, bytes);
            scene.edits.records.note(offset as usize, bytes.len());
        }
    }

    /// Notes that a variable with copies now names another object.
    pub fn replace_user(&mut self, old: Object, new: Object) {
        *self.users.entry(new).or_default() += 1;
        match self.users.get_mut(&old) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.users.remove(&old)),
        }
    }

    fn add(&mut self, variable: VariableKey, value: &Value, offset: u32) {
        if let Some(offsets) = self.offsets.get_mut(variable) {
            return offsets.push(offset);
        }
        self.offsets.insert(variable, [offset].into_iter().collect());
        if let Some(object) = value.object() {
            *self.users.entry(object).or_default() += 1;
        }
    }
}

fn put(records: &mut [Row], offset: u32, bytes: &[u8]) {
    bytemuck::cast_slice_mut(records)[offset as usize..][..bytes.len()].copy_from_slice(bytes);
}

/// The number by which programs know the buffer, sampler or root that is a variable's value.
pub(super) fn id_of(graph: &Graph, roots: &Roots, value: &Value) -> Option<u32> {
    match *value {
        Value::Buffer(key) => Some(graph[key].id),
        Value::Sampler(key) => Some(graph[key].id),
        Value::Node(node) => roots.index(node),
        Value::Unset | Value::Bytes(..) | Value::Program(_) => None,
    }
}

pub(super) struct Writer<'a> {
    pub graph: &'a Graph,
    pub roots: &'a Roots,
    pub records: &'a mut Vec<Row>,
    pub copies: &'a mut Copies,
}

impl Writer<'_> {
    /// Leaves only empty blocks, which end at `start`.
    pub fn clear(&mut self, start: u32) -> Result<()> {
        *self.copies = Copies::default();
        self.records.clear();
        self.grow(start.into())
    }

    fn grow(&mut self, size: u64) -> Result<()> {
        check_size(size)?;
        let rows = (size / u64::from(Layout::ALIGN)) as usize;
        try_resize(self.records, rows, Row::default(), "variables")
    }

    /// Writes the blocks of new families, and the records and calls of new attachments. `kernels`
    /// has each family's kernel and the id of its data.
    pub fn append(
        &mut self,
        bindings: &Bindings,
        kernels: &[(&Kernel, u32)],
        calls: &mut Vec<Call>,
    ) -> Result<()> {
        let attachments = &bindings.attachments[calls.len()..];
        let start = size_of_val(self.records.as_slice()) as u32;
        let size_of = |family: u32| kernels[family as usize].0.layout.record_size;
        let sizes = attachments.iter().map(|it| u64::from(size_of(it.family)));
        self.grow(u64::from(start) + sizes.sum::<u64>())?;

        let graph = self.graph;
        let mut fields_by_family = Vec::new();
        for ((family, usage), (kernel, data)) in
            bindings.families.iter().zip(&bindings.usages).zip(kernels)
        {
            let is_new = fields_by_family.len() >= self.copies.families;
            put(self.records, kernel.shared + Layout::DATA_BUFFER, &data.to_ne_bytes());
            let variables = graph.library.codes[family.code].program.variables();
            let mut fields = Vec::new();
            for (index, (declared, place)) in
                variables.iter().zip(&kernel.layout.places).enumerate()
            {
                let fallback = usage.fallbacks[index].map(Origin::Variable);
                match *place {
                    Place::Shared(offset) if is_new => {
                        self.write_value(kernel.shared + offset, declared, fallback)
                    }
                    Place::Record(offset) => {
                        fields.push((index as u32, offset, declared, fallback))
                    }
                    Place::Shared(_) | Place::Attribute(_) | Place::Semantic => {}
                }
            }
            fields_by_family.push(fields);
        }
        self.copies.families = fields_by_family.len();

        let mut record = start;
        calls.reserve(attachments.len());
        for attachment in attachments {
            let (kernel, _) = kernels[attachment.family as usize];
            let links = bindings.links.get(&(attachment.family, attachment.producer));
            let is_field = |&&(index, _): &&(u32, i32)| {
                matches!(kernel.layout.places[index as usize], Place::Record(_))
            };
            let mut links = links.into_iter().flatten().filter(is_field).peekable();
            let mut overrides = attachment.overrides.iter().peekable();
            for &(index, offset, declared, fallback) in
                &fields_by_family[attachment.family as usize]
            {
                if let Some((_, attribute)) = links.next_if(|(own, _)| *own == index) {
                    put(self.records, record + offset, &attribute.to_ne_bytes());
                } else if !matches!(declared.kind, VariableKind::Attribute(_)) {
                    let origin = overrides.next_if(|(own, _)| *own == index).map(|&(_, it)| it);
                    self.write_value(record + offset, declared, origin.or(fallback));
                }
            }
            let size = kernel.layout.record_size;
            calls.push(Call { stage: kernel.stage, record: if size == 0 { 0 } else { record } });
            record += size;
        }
        let readers = bindings.find_bindless_readers(graph);
        for (attachment, call) in attachments.iter().zip(&calls[calls.len() - attachments.len()..])
        {
            if readers.contains(&attachment.family) {
                for &(index, offset, declared, _) in &fields_by_family[attachment.family as usize] {
                    if matches!(declared.kind, VariableKind::Attribute(_)) {
                        let table =
                            self.append_attribute_table(bindings, attachment.family, index)?;
                        put(self.records, call.record + offset, &table.to_ne_bytes());
                    }
                }
            }
        }
        Ok(())
    }

    /// Writes the offset, or 0, at which each producer puts the attribute `variable_index` of a
    /// bindless callable. Returns the position of that table.
    fn append_attribute_table(
        &mut self,
        bindings: &Bindings,
        family: u32,
        variable_index: u32,
    ) -> Result<u32> {
        let get_offset = |producer| {
            let mut links = bindings.links.get(&(family, producer)).into_iter().flatten();
            links.find(|&&(index, _)| index == variable_index).map_or(0, |&(_, offset)| offset)
        };
        let offsets: Vec<i32> = bindings.list_producers().map(get_offset).collect();
        let start = size_of_val(self.records.as_slice());
        self.grow((start + size_of_val(&*offsets)).next_multiple_of(size_of::<Row>()) as u64)?;
        put(self.records, start as u32, bytemuck::cast_slice(&offsets));
        Ok(start as u32)
    }

    fn write_value(&mut self, offset: u32, declared: &Declared, origin: Option<Origin>) {
        match origin {
            None => put(self.records, offset, &declared.initializer),
            Some(Origin::Callable(index)) => {
                put(self.records, offset, &(self.graph.program_ids.end() + index).to_ne_bytes());
            }
            Some(Origin::Variable(key)) => {
                let value = &self.graph[key].value;
                self.copies.add(key, value, offset);
                if let Value::Bytes(_, bytes) = value {
                    put(self.records, offset, bytes);
                } else if let Some(id) = id_of(self.graph, self.roots, value) {
                    put(self.records, offset, &id.to_ne_bytes());
                }
            }
        }
    }
}

pub(super) fn check_size(size: u64) -> Result<()> {
    limit("the size of all programs' variables", size, i32::MAX as u64)
}
