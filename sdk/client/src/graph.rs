//! Groups, transforms, selectors and acceleration structures.

use crate::library::c_string;
use crate::object::setters;
use crate::{
    Acceleration, Context, GeometryGroup, GeometryInstance, Group, InstanceFlags, Node, Object,
    Program, Result, Selector, Text, Transform,
};

const DEFAULT_BUILDER: &str = "Trbvh";

impl Context {
    pub fn acceleration(&self, builder: &str) -> Result<Acceleration> {
        let acceleration = Acceleration(self.create(|api| api.acceleration_create)?);
        acceleration.set_builder(builder)?;
        Ok(acceleration)
    }

    pub fn blank_geometry_group(&self) -> Result<GeometryGroup> {
        self.create(|api| api.geometry_group_create).map(GeometryGroup)
    }

    /// A geometry group with an acceleration structure of its own.
    pub fn geometry_group(&self, children: &[GeometryInstance]) -> Result<GeometryGroup> {
        let group = self.blank_geometry_group()?;
        group.set_acceleration(self.acceleration(DEFAULT_BUILDER)?)?;
        group.set_children(children)?;
        Ok(group)
    }

    pub fn blank_group(&self) -> Result<Group> {
        self.create(|api| api.group_create).map(Group)
    }

    /// A group with an acceleration structure of its own.
    pub fn group(&self, children: &[Node]) -> Result<Group> {
        let group = self.blank_group()?;
        group.set_acceleration(self.acceleration(DEFAULT_BUILDER)?)?;
        group.set_children(children)?;
        Ok(group)
    }

    pub fn blank_transform(&self) -> Result<Transform> {
        self.create(|api| api.transform_create).map(Transform)
    }

    /// The matrix is row-major.
    pub fn transform(
        &self,
        parent_from_child: &[f32; 16],
        child: impl Into<Node>,
    ) -> Result<Transform> {
        let transform = self.blank_transform()?;
        transform.set_matrix(parent_from_child)?;
        transform.set_child(child.into())?;
        Ok(transform)
    }

    pub fn blank_selector(&self) -> Result<Selector> {
        self.create(|api| api.selector_create).map(Selector)
    }

    pub fn selector(&self, visit: Program, children: &[Node]) -> Result<Selector> {
        let selector = self.blank_selector()?;
        selector.set_visit_program(visit)?;
        selector.set_child_count(children.len() as u32)?;
        (0..).zip(children).try_for_each(|(index, &child)| selector.set_child(index, child))?;
        Ok(selector)
    }
}

impl Acceleration {
    setters! {
        mark_dirty() = acceleration_mark_dirty;
    }

    pub fn is_dirty(self) -> Result<bool> {
        Ok(self.get(|api| api.acceleration_is_dirty)? != 0)
    }

    pub fn builder(self) -> Result<String> {
        self.0.get_string(|api, this, out| (api.acceleration_get_builder)(this, out))
    }

    pub fn set_builder(self, builder: &str) -> Result {
        let builder = c_string(builder)?;
        self.call(|api, this| (api.acceleration_set_builder)(this, Text::new(&builder)))
    }

    pub fn property(self, name: &str) -> Result<String> {
        let name = c_string(name)?;
        self.0.get_string(|api, this, out| {
            (api.acceleration_get_property)(this, Text::new(&name), out)
        })
    }

    pub fn set_property(self, name: &str, value: &str) -> Result {
        let (name, value) = (c_string(name)?, c_string(value)?);
        self.call(|api, this| {
            (api.acceleration_set_property)(this, Text::new(&name), Text::new(&value))
        })
    }
}

impl GeometryGroup {
    setters! {
        set_acceleration(acceleration: Acceleration) = geometry_group_set_acceleration;
        set_child_count(count: u32) = geometry_group_set_child_count;
        set_child(index: u32, child: GeometryInstance) = geometry_group_set_child;
        set_flags(flags: InstanceFlags) = geometry_group_set_flags;
        set_visibility_mask(mask: u32) = geometry_group_set_visibility_mask;
    }

    pub fn acceleration(self) -> Result<Acceleration> {
        Ok(Acceleration(self.0.sibling(self.get(|api| api.geometry_group_get_acceleration)?)))
    }

    pub fn set_children(self, children: &[GeometryInstance]) -> Result {
        self.set_child_count(children.len() as u32)?;
        (0..).zip(children).try_for_each(|(index, &child)| self.set_child(index, child))
    }
}

impl Group {
    setters! {
        set_acceleration(acceleration: Acceleration) = group_set_acceleration;
        set_child_count(count: u32) = group_set_child_count;
        set_child(index: u32, child: Node) = group_set_child;
        set_visibility_mask(mask: u32) = group_set_visibility_mask;
    }

    pub fn acceleration(self) -> Result<Acceleration> {
        Ok(Acceleration(self.0.sibling(self.get(|api| api.group_get_acceleration)?)))
    }

    pub fn set_children(self, children: &[Node]) -> Result {
        self.set_child_count(children.len() as u32)?;
        (0..).zip(children).try_for_each(|(index, &child)| self.set_child(index, child))
    }
}

impl Transform {
    setters! {
        set_child(child: Node) = transform_set_child;
    }

    /// The matrix is row-major.
    pub fn set_matrix(self, parent_from_child: &[f32; 16]) -> Result {
        self.call(|api, this| (api.transform_set_matrix)(this, 0, Some(parent_from_child), None))
    }
}

impl Selector {
    setters! {
        set_visit_program(program: Program) = selector_set_visit_program;
        set_child_count(count: u32) = selector_set_child_count;
        set_child(index: u32, child: Node) = selector_set_child;
    }
}
