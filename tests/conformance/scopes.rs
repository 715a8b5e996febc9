//! Which object's variable a program sees.

use crate::support::*;

/// One program of every role, each of which stores its view of `value`.
struct Cast {
    rig: Rig,
    programs: [Program; 8],
    geometry: Geometry,
    triangles: GeometryTriangles,
    material: Material,
    instances: [GeometryInstance; 2],
    group: GeometryGroup,
}

/// The views of the ray generation, miss, exception, closest-hit, any-hit, intersection, bounding
/// box and attribute programs.
type Views = [i32; 8];

impl Cast {
    fn new() -> Result<Self> {
        let rig = Rig::new("scopes")?;
        let names = [
            "generation",
            "miss",
            "exception",
            "closest_hit",
            "any_hit",
            "intersection",
            "bounds",
            "attribute",
        ];
        let programs = names.map(|name| rig.load(name).unwrap());
        let [generation, miss, exception, closest_hit, any_hit, intersection, bounds, attribute] =
            programs;
        rig.set_ray_generation_program(0, generation)?;
        rig.set_miss_program(0, miss)?;
        rig.set_exception_program(0, exception)?;
        rig.set_exception_enabled(Exception::USER, true)?;
        let material = rig.material()?;
        material.set_closest_hit_program(0, closest_hit)?;
        material.set_any_hit_program(0, any_hit)?;
        let geometry = rig.geometry(1, bounds, intersection)?;
        let triangles = rig.mesh(&[TRIANGLE])?;
        triangles.set_attribute_program(attribute)?;
        let instances =
            [rig.instance(geometry, &[material])?, rig.triangle_instance(triangles, &[material])?];
        let group = rig.show(&[])?;
        rig.set("value", 1)?;
        Ok(Self { rig, programs, geometry, triangles, material, instances, group })
    }

    /// Launches once for each instance, into one output.
    fn views(&self) -> Result<Views> {
        let output = self.rig.bind_zeros::<i32>("output", &[8])?;
        for instance in self.instances {
            self.group.set_children(&[instance])?;
            self.group.acceleration()?.mark_dirty()?;
            self.rig.launch(0, &[1])?;
        }
        Ok(output.read::<Views>()?[0])
    }
}

#[test]
fn a_name_resolves_to_the_first_scope_that_declares_it() -> Result {
    let cast = Cast::new()?;
    assert_eq!(cast.views()?, [1; 8]);
    cast.geometry.set("value", 2)?;
    cast.triangles.set("value", 3)?;
    assert_eq!(cast.views()?, [1, 1, 1, 1, 1, 2, 2, 3]);
    cast.material.set("value", 4)?;
    assert_eq!(cast.views()?, [1, 1, 1, 4, 4, 2, 2, 3]);
    cast.instances.iter().try_for_each(|instance| instance.set("value", 5))?;
    assert_eq!(cast.views()?, [1, 1, 1, 5, 5, 5, 5, 5]);
    (10..).zip(cast.programs).try_for_each(|(value, program)| program.set("value", value))?;
    assert_eq!(cast.views()?, [10, 11, 12, 13, 14, 15, 16, 17]);
    Ok(())
}

#[test]
fn geometry_programs_do_not_see_the_material() -> Result {
    let cast = Cast::new()?;
    cast.material.set("value", 4)?;
    assert_eq!(cast.views()?, [1, 1, 1, 4, 4, 1, 1, 1]);
    Ok(())
}

#[test]
fn removing_a_variable_uncovers_the_next_scope() -> Result {
    let cast = Cast::new()?;
    let variable = cast.material.declare("value")?;
    variable.set(4)?;
    assert_eq!(cast.views()?[3], 4);
    cast.material.remove(variable)?;
    assert_eq!(cast.views()?, [1; 8]);
    Ok(())
}

#[test]
fn one_program_sees_a_different_scope_in_each_instance() -> Result {
    let rig = Rig::probe()?;
    let material = rig.recorder(None)?;
    material.set("tag", -1)?;
    let (mut instances, mut queries) = (Vec::new(), Vec::new());
    for index in 0..100 {
        let instance =
            rig.mesh_instance(&[moved(TRIANGLE, 8.0 * index as f32, 0.0, 0.0)], material)?;
        if index % 3 != 0 {
            instance.set("tag", index)?;
        }
        instances.push(instance);
        queries.push(RAY.moved(8.0 * index as f32, 0.0, 0.0));
    }
    rig.show(&instances)?;
    let tags: Vec<_> = rig.trace_all(&queries)?.iter().map(|record| record.hit.tag).collect();
    assert_each_eq(&tags, (0..100).map(|index| if index % 3 != 0 { index } else { -1 }));
    Ok(())
}

#[test]
fn one_geometry_reads_a_different_buffer_in_each_instance() -> Result {
    let rig = Rig::probe()?;
    let (geometry, material) = (rig.plates(&[plate(0.0)])?, rig.recorder(None)?);
    let instances = [rig.instance(geometry, &[material])?, rig.instance(geometry, &[material])?];
    let aside = Plate { low: vec3(8.0, 0.0, 2.0), high: vec3(12.0, 4.0, 2.0), material: 0 };
    instances[1].set("plates", rig.input_buffer(Format::USER, &[aside])?)?;
    rig.show(&instances)?;
    rig.trace(RAY)?.assert_hit(0, 3.0);
    rig.trace(RAY.moved(8.0, 0.0, 0.0))?.assert_hit(0, 5.0);
    Ok(())
}

#[test]
fn two_programs_of_one_function_have_separate_variables() -> Result {
    let rig = Rig::new("variables")?;
    let programs = [rig.load("read_plain")?, rig.load("read_plain")?];
    programs[0].set("plain", 1)?;
    programs[1].set("plain", 2)?;
    for (program, expected) in programs.into_iter().zip([1, 2]) {
        rig.set_ray_generation_program(0, program)?;
        assert_eq!(rig.run_again()?, [expected]);
    }
    Ok(())
}
