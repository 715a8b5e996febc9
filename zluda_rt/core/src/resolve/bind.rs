//! Finds the variable that each name means, wherever a program is attached.

use indexmap::IndexSet;
use ptx::program::{BuiltIn, Kind as ProgramKind, Layout, Place, Role, Sharing, VariableKind};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::graph::*;
use crate::{Error, Result};

pub(super) type Set<T> = IndexSet<T, FxBuildHasher>;

/// All attachments of one function in one role. They share a kernel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Family {
    pub code: CodeKey,
    pub role: Role,
}

/// How a family's attachments resolve its variables. The lists follow the program's.
pub(super) struct Usage {
    /// Whether the variable differs between attachments, or may.
    pub in_record: Vec<bool>,
    /// Whether it is an attribute that the family defines and another program reads.
    pub is_read: Vec<bool>,
    /// Where the latest producer puts an attribute that the family reads, or 0. Unless it is
    /// `in_record`, they all put it there.
    pub positions: Vec<i32>,
    /// The context's variable of that name.
    pub fallbacks: Vec<Option<VariableKey>>,
    /// The variables that every attachment so far has overridden, so that the context has not yet
    /// had to supply them.
    unchecked: Vec<u32>,
    /// The variables whose fallback is a program, and so gets an id in each attachment.
    callables: Vec<u32>,
}

impl Usage {
    fn note_links(&mut self, code: &Code, links: &[(u32, i32)]) {
        for (index, variable) in code.program.variables().iter().enumerate() {
            if matches!(variable.kind, VariableKind::Attribute(_)) {
                let link = links.iter().find(|&&(linked, _)| linked as usize == index);
                let new = link.map_or(0, |&(_, position)| position);
                let old = std::mem::replace(&mut self.positions[index], new);
                self.in_record[index] |= new == 0 || ![0, new].contains(&old);
            }
        }
    }
}

/// What decides where a hit's attributes lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Producer {
    Nothing,
    /// Triangles for which no attribute program ran.
    Barycentrics,
    /// By index into the families.
    Program(u32),
}

impl Producer {
    /// Its position in [`Bindings::list_producers`].
    pub fn to_index(self) -> u32 {
        match self {
            Producer::Nothing => 0,
            Producer::Barycentrics => 1,
            Producer::Program(family) => 2 + family,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Variable(VariableKey),
    /// By index into the callables that variables name.
    Callable(u32),
}

/// A program with all its names resolved. Places that resolve alike share one.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Attachment {
    pub family: u32,
    pub producer: Producer,
    /// What the context does not supply, sorted by the variable's index in the program.
    pub overrides: SmallVec<[(u32, Origin); 2]>,
}

/// An index into the attachments.
pub(super) type Attached = u32;

/// The scopes between a program's own and the context's, innermost first.
pub(super) type Scopes = [Option<Object>; 2];

/// A place where a program is attached.
#[derive(Clone, Copy)]
struct Site {
    family: Family,
    /// `None` for our own code.
    program: Option<ProgramKey>,
    scopes: Scopes,
    producer: Producer,
}

/// The site of whichever program a variable holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Callee {
    variable: VariableKey,
    role: Role,
    scopes: Scopes,
    producer: Producer,
}

#[derive(Default)]
pub(super) struct Bindings {
    pub families: Set<Family>,
    pub usages: Vec<Usage>,
    pub attachments: Set<Attachment>,
    /// For a family and its producer: each attribute that it reads, and the attribute's offset.
    pub links: FxHashMap<(u32, Producer), Vec<(u32, i32)>>,
    /// The programs that variables name. They are attached later, since they may name each other.
    callees: Set<Callee>,
    pub callables: Vec<Attached>,
    /// The nodes that variables name.
    pub roots: Set<Node>,
}

impl Bindings {
    /// Attaches a live program, or with `None` the default attribute program.
    pub fn attach(
        &mut self,
        graph: &Graph,
        program: Option<ProgramKey>,
        kind: ProgramKind,
        scopes: Scopes,
        producer: Producer,
    ) -> Result<Attached> {
        let code = program
            .map_or(graph.library.built_in(BuiltIn::DefaultAttribute), |key| graph[key].code);
        // Leaving out empty scopes lets more sites share their callables.
        let scopes = scopes.map(|scope| scope.filter(|owner| graph.scopes.contains_key(owner)));
        self.attach_site(
            graph,
            Site { family: Family { code, role: kind.into() }, program, scopes, producer },
        )
    }

    /// Attaches a program of ours that decides about a candidate as a visit program does.
    pub fn attach_built_in(&mut self, graph: &Graph, program: BuiltIn) -> Result<Attached> {
        let code = graph.library.built_in(program);
        let family = Family { code, role: ProgramKind::Visit.into() };
        self.attach_site(
            graph,
            Site { family, program: None, scopes: [None; 2], producer: Producer::Nothing },
        )
    }

    /// The attachment as the source of a hit's attributes.
    pub fn as_producer(&self, attached: Attached) -> Producer {
        Producer::Program(self.attachments[attached as usize].family)
    }

    /// Includes the families that define no attributes, so that indices are dense.
    pub fn list_producers(&self) -> impl Iterator<Item = Producer> + use<> {
        let programs = (0..self.families.len() as u32).map(Producer::Program);
        [Producer::Nothing, Producer::Barycentrics].into_iter().chain(programs)
    }

    /// Returns the families of bindless callables that use attributes.
    pub fn find_bindless_readers(&self, graph: &Graph) -> Vec<u32> {
        let is_reader = |family: &Family| {
            family.role.kind == ProgramKind::Bindless
                && graph.library.codes[family.code].has_attributes
        };
        (0..)
            .zip(&self.families)
            .filter(|(_, family)| is_reader(family))
            .map(|(index, _)| index)
            .collect()
    }

    /// Any program may call a bindless callable, so it is linked with every producer.
    pub fn link_bindless_readers(&mut self, graph: &Graph) {
        for reader in self.find_bindless_readers(graph) {
            let code = &graph.library.codes[self.families[reader as usize].code];
            for producer in self.list_producers() {
                if let Producer::Program(family) = producer
                    && !self.families[family as usize].role.defines_attributes()
                {
                    continue;
                }
                // A size mismatch is no error, since this geometry may never reach the callable.
                let links = self.link(graph, code, producer).unwrap_or_default();
                self.links.insert((reader, producer), links);
            }
        }
    }

    /// Attaches the callables that variables have named so far, and those that they name.
    pub fn attach_callables(&mut self, graph: &Graph) -> Result<()> {
        while self.callables.len() < self.callees.len() {
            let attached = self.attach_callee(graph, self.callables.len())?;
            self.callables.push(attached);
        }
        Ok(())
    }

    /// Follows variables that now hold other programs, and scopes that now have other variables.
    /// Gives the callables that may have changed.
    pub fn attach_callables_again(
        &mut self,
        graph: &Graph,
        edited: &Set<Object>,
    ) -> Result<Vec<usize>> {
        let count = if edited.is_empty() { 0 } else { self.callables.len() };
        let is_stale = |&index: &usize| {
            let Callee { variable, scopes, .. } = self.callees[index];
            edited.contains(&variable.object())
                || scopes.iter().flatten().any(|it| edited.contains(it))
        };
        let stale: Vec<_> = (0..count).filter(is_stale).collect();
        for &index in &stale {
            self.callables[index] = self.attach_callee(graph, index)?;
        }
        Ok(stale)
    }

    fn attach_callee(&mut self, graph: &Graph, index: usize) -> Result<Attached> {
        let Callee { variable, role, scopes, producer } = self.callees[index];
        let program: ProgramKey = graph.get(variable)?.object()?.downcast()?;
        let family = Family { code: graph[program].code, role };
        self.attach_site(graph, Site { family, program: Some(program), scopes, producer })
    }

    fn attach_site(&mut self, graph: &Graph, mut site: Site) -> Result<Attached> {
        let code = &graph.library.codes[site.family.code];
        let family = self.family_index(graph, site.family, code)?;
        if site.family.role.defines_attributes() {
            site.producer = Producer::Program(family);
        } else if !code.may_read_attributes {
            site.producer = Producer::Nothing;
        }

        let mut found = inner_variables(graph, code, &site);
        let usage = &self.usages[family as usize];
        let inherited = usage.callables.iter();
        found.extend(inherited.filter_map(|&i| Some((i, usage.fallbacks[i as usize]?))));
        // The sort is stable, so the innermost declaration comes first.
        found.sort_by_key(|&(index, _)| index);
        found.dedup_by_key(|(index, _)| *index);

        let mut overrides = SmallVec::with_capacity(found.len());
        for &(index, key) in &found {
            self.check(graph, code, index, Some(key))?;
            self.usages[family as usize].in_record[index as usize] = true;
            overrides.push((index, self.origin(graph, &site, code, index, key)));
        }
        for index in std::mem::take(&mut self.usages[family as usize].unchecked) {
            let usage = &mut self.usages[family as usize];
            if found.binary_search_by_key(&index, |&(index, _)| index).is_ok() {
                usage.unchecked.push(index);
            } else {
                let fallback = usage.fallbacks[index as usize];
                self.check(graph, code, index, fallback)?;
            }
        }
        if !site.family.role.defines_attributes()
            && !self.links.contains_key(&(family, site.producer))
        {
            let links = self.link(graph, code, site.producer)?;
            self.usages[family as usize].note_links(code, &links);
            self.links.insert((family, site.producer), links);
        }
        let attachment = Attachment { family, producer: site.producer, overrides };
        Ok(self.attachments.insert_full(attachment).0 as Attached)
    }

    fn family_index(&mut self, graph: &Graph, family: Family, code: &Code) -> Result<u32> {
        if let Some(index) = self.families.get_index_of(&family) {
            return Ok(index as u32);
        }
        code.program.check_role(family.role)?;
        let count = code.program.variables().len();
        let mut usage = Usage {
            in_record: vec![false; count],
            is_read: vec![false; count],
            positions: vec![0; count],
            fallbacks: vec![None; count],
            unchecked: Vec::new(),
            callables: Vec::new(),
        };
        let context = graph.scopes.get(&Object::context());
        for (name, index) in code.settable() {
            let fallback = context.and_then(|scope| scope.get(name)).copied();
            usage.fallbacks[index as usize] = fallback;
            usage.unchecked.push(index);
            if fallback.is_some_and(|key| matches!(graph[key].value, Value::Program(_))) {
                usage.callables.push(index);
            }
        }
        usage.unchecked.sort_unstable();
        self.usages.push(usage);
        Ok(self.families.insert_full(family).0 as u32)
    }

    /// A program in a variable becomes an id. A bound one takes its caller's place; in a plain
    /// variable it is called as a bindless one is.
    fn origin(
        &mut self,
        graph: &Graph,
        caller: &Site,
        code: &Code,
        index: u32,
        key: VariableKey,
    ) -> Origin {
        let Value::Program(_) = graph[key].value else { return Origin::Variable(key) };
        let (role, scopes, producer) = match code.program.variables()[index as usize].kind {
            VariableKind::BoundCallable => {
                (Role { is_bound: true, ..caller.family.role }, caller.scopes, caller.producer)
            }
            _ => (ProgramKind::Bindless.into(), [None; 2], Producer::Nothing),
        };
        let callee = Callee { variable: key, role, scopes, producer };
        Origin::Callable(self.callees.insert_full(callee).0 as u32)
    }

    /// Checks a value against the program's declaration.
    fn check(
        &mut self,
        graph: &Graph,
        code: &Code,
        index: u32,
        key: Option<VariableKey>,
    ) -> Result<()> {
        let declared = &code.program.variables()[index as usize];
        let Some(variable) = key.map(|key| &graph[key]) else {
            return match declared.kind {
                VariableKind::Plain => Ok(()),
                _ => {
                    Err(Error::Undeclared { user: code.name.clone(), name: declared.name.clone() })
                }
            };
        };
        if let Some(target) = variable.value.object().filter(|&it| !graph.pools.contains(it)) {
            return Err(Error::Destroyed { owner: variable.to_string(), target });
        }
        let user = format_args!("`{}`", code.name);
        let mismatch = |expected: &str| Err(variable.mismatch(user, expected));
        match (&declared.kind, &variable.value) {
            (VariableKind::Plain, Value::Bytes(ty, _))
                if ty.conflicts_with(&declared.type_name) =>
            {
                return mismatch(&format!("the type `{}`", declared.type_name));
            }
            (VariableKind::Plain, Value::Bytes(_, bytes))
                if bytes.len() == declared.size as usize => {}
            (VariableKind::Plain, value) if declared.size == 4 && value.object().is_some() => {}
            (VariableKind::Plain, _) => return mismatch(&format!("{} bytes", declared.size)),
            (VariableKind::Node, Value::Node(_))
            | (VariableKind::Sampler, Value::Sampler(_))
            | (VariableKind::BoundCallable, Value::Program(_))
            | (VariableKind::Buffer { .. }, Value::Buffer(_)) => {}
            (VariableKind::Node, _) => return mismatch("a graph node"),
            (VariableKind::Sampler, _) => return mismatch("a texture sampler"),
            (VariableKind::BoundCallable, _) => return mismatch("a program"),
            (_, _) => return mismatch("a buffer"),
        }
        match variable.value {
            Value::Buffer(key) => {
                graph[key].check_for_variable(key.object())?;
                check_shape(code, declared, graph[key].shape)?;
            }
            Value::Sampler(key) => drop(graph.check_sampler(key)?),
            Value::Node(node) => drop(self.roots.insert(node)),
            Value::Unset | Value::Bytes(..) | Value::Program(_) => {}
        }
        Ok(())
    }

    fn link(
        &mut self,
        graph: &Graph,
        consumer: &Code,
        producer: Producer,
    ) -> Result<Vec<(u32, i32)>> {
        let offered: Vec<(&str, u32, i32)> = match producer {
            Producer::Nothing => Vec::new(),
            Producer::Barycentrics => vec![("rtTriangleBarycentrics", 8, Layout::BARYCENTRICS)],
            Producer::Program(family) => {
                let Family { code, role } = self.families[family as usize];
                let variables = graph.library.codes[code].program.variables();
                (variables.iter().zip(Layout::new(variables, role, |_| Sharing::NEVER_SET).places))
                    .filter_map(|(variable, place)| match (&variable.kind, place) {
                        (VariableKind::Attribute(name), Place::Attribute(offset)) => {
                            Some((name.as_str(), variable.size, offset))
                        }
                        _ => None,
                    })
                    .collect()
            }
        };
        let mut links = Vec::new();
        for (variable, index) in consumer.program.variables().iter().zip(0..) {
            if let VariableKind::Attribute(name) = &variable.kind
                && let Some(&(_, size, offset)) = offered.iter().find(|(own, ..)| own == name)
            {
                if size != variable.size {
                    return Err(Error::TypeMismatch {
                        name: name.clone(),
                        found: format!("an attribute of {size} bytes"),
                        user: format!("`{}`", consumer.name),
                        expected: format!("{} bytes", variable.size),
                    });
                }
                links.push((index, offset));
            }
        }
        if let Producer::Program(family) = producer {
            let code = &graph.library.codes[self.families[family as usize].code];
            let is_read = &mut self.usages[family as usize].is_read;
            for (variable, is_read) in code.program.variables().iter().zip(is_read) {
                let is_wanted = |wanted: &ptx::program::Variable| wanted.kind == variable.kind;
                *is_read |= matches!(variable.kind, VariableKind::Attribute(_))
                    && consumer.program.variables().iter().any(is_wanted);
            }
        }
        Ok(links)
    }
}

/// The program's variables that a site's own scopes declare, innermost scope first.
fn inner_variables(graph: &Graph, code: &Code, site: &Site) -> SmallVec<[(u32, VariableKey); 16]> {
    let mut found = SmallVec::new();
    let owners =
        site.program.map(Object::from).into_iter().chain(site.scopes.into_iter().flatten());
    for scope in owners.filter_map(|owner| graph.scopes.get(&owner)) {
        // Walk the shorter list of names.
        if scope.len() <= code.settable().len() {
            found.extend(
                scope.iter().filter_map(|(name, &key)| Some((code.variable_index(name)?, key))),
            );
        } else {
            found.extend(
                code.settable().filter_map(|(name, index)| Some((index, *scope.get(name)?))),
            );
        }
    }
    found
}

fn check_shape(code: &Code, declared: &ptx::program::Variable, shape: BufferShape) -> Result<()> {
    let VariableKind::Buffer { dimensions, element_size } = declared.kind else { return Ok(()) };
    let wanted =
        (dimensions.unwrap_or(shape.dimensions), element_size.unwrap_or(shape.element_size));
    if wanted == shape.signature() {
        return Ok(());
    }
    let describe = |(dimensions, size)| format!("a {dimensions}D buffer of {size}-byte elements");
    Err(Error::TypeMismatch {
        name: declared.name.clone(),
        found: describe(shape.signature()),
        user: format!("`{}`", code.name),
        expected: describe(wanted),
    })
}
