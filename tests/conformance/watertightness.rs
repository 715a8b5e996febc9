//! Rays at edges, vertices and degenerate primitives, and traversal against brute force.

use glam::DVec3;

use crate::support::*;

fn candidate_counts(triangles: &[Triangle], queries: &[Query]) -> Result<Vec<u32>> {
    let rig = Rig::probe()?;
    rig.show(&[rig.mesh_instance(triangles, rig.recorder(Some("ignore"))?)?])?;
    Ok(rig.trace_all(queries)?.iter().map(|record| record.any_hit.runs).collect())
}

#[test]
fn a_shared_edge_or_vertex_is_hit_exactly_once() -> Result {
    let corners =
        [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].map(|(x, y)| vec3(x, y, 0.0));
    let fan = [0, 1, 2, 3].map(|side| [Vec3::ZERO, corners[side], corners[(side + 1) % 4]]);
    let places = [(0.0, 0.0), (0.5, 0.5), (0.5, 0.0), (-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)];
    let queries =
        [1.0, -1.0].map(|z| places.map(|(x, y)| Query::new(vec3(x, y, -z), vec3(0.0, 0.0, z))));
    assert_eq!(candidate_counts(&fan, queries.as_flattened())?, [1; 12]);
    Ok(())
}

#[test]
fn no_ray_leaks_out_of_a_closed_surface() -> Result {
    let mut faces: Vec<Triangle> = (0..8)
        .map(|signs| {
            [0, 1, 2].map(|axis| Vec3::AXES[axis] * if signs >> axis & 1 == 0 { 1.0 } else { -1.0 })
        })
        .collect();
    for _ in 0..3 {
        let quarters = |&[a, b, c]: &Triangle| {
            let [ab, bc, ca] = [a + b, b + c, c + a].map(Vec3::normalize);
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
        };
        faces = faces.iter().flat_map(quarters).collect();
    }
    let mut queries = Vec::new();
    for origin in [Vec3::ZERO, vec3(0.1, -0.2, 0.3)] {
        let targets = faces
            .iter()
            .flat_map(|&[a, b, c]| [a, b, c, a.midpoint(b), b.midpoint(c), c.midpoint(a)]);
        queries.extend(targets.map(|target| Query::new(origin, target - origin)));
    }
    assert_each_eq(&candidate_counts(&faces, &queries)?, queries.iter().map(|_| 1));
    Ok(())
}

#[test]
fn a_ray_in_a_triangle_s_plane_misses_it() -> Result {
    let slope = [Vec3::ZERO, vec3(4.0, 0.0, 4.0), vec3(0.0, 4.0, 0.0)];
    assert_eq!(
        candidate_counts(&[slope], &[Query::new(vec3(5.0, 1.0, 5.0), vec3(-1.0, 1.0, -1.0))])?,
        [0]
    );
    Ok(())
}

#[test]
fn a_triangle_with_no_area_or_a_nan_is_never_hit() -> Result {
    let line = [vec3(0.0, 0.0, -1.0), vec3(1.0, 2.0, -1.0), vec3(2.0, 4.0, -1.0)];
    let mut broken = moved(TRIANGLE, 0.0, 0.0, -0.5);
    broken[1].x = f32::NAN;
    let triangles = [line, [vec3(1.0, 2.0, -2.0); 3], broken, TRIANGLE];
    assert_eq!(candidate_counts(&triangles, &[RAY])?, [1]);
    let rig = Rig::probe()?;
    rig.show(&[rig.mesh_instance(&triangles, rig.recorder(None)?)?])?;
    rig.trace(RAY)?.assert_hit(3, 3.0);
    Ok(())
}

#[test]
fn boxes_are_closed_and_may_be_flat() -> Result {
    let rig = Rig::probe()?;
    let plates: Vec<_> = (0..20).map(|z| plate(z as f32)).collect();
    rig.show(&[rig.plate_instance(&plates, rig.recorder(None)?)?])?;
    let rim = [(0.0, 0.0), (4.0, 4.0), (0.0, 2.0), (4.0, 2.0), (2.0, 0.0), (2.0, 4.0)];
    let queries = [0.0, -0.0]
        .map(|zero| rim.map(|(x, y)| Query::new(vec3(x, y, -3.0), vec3(zero, zero, 1.0))));
    for record in rig.trace_all(queries.as_flattened())? {
        record.assert_hit(0, 3.0);
    }
    Ok(())
}

#[test]
fn incoherent_rays_agree_with_brute_force() -> Result {
    fn distance(ray: Ray, triangle: &Triangle) -> Option<f64> {
        let [a, b, c] = triangle.map(|vertex| DVec3::from(vertex) - DVec3::from(ray.origin));
        let weights = DVec3::from_array(
            [b.cross(c), c.cross(a), a.cross(b)].map(|n| n.dot(ray.direction.into())),
        );
        let t = a.dot(b.cross(c)) / weights.element_sum();
        ((weights.min_element() > 0.0 || weights.max_element() < 0.0) && t > 0.0).then_some(t)
    }
    let mut random = random_numbers(1);
    let mut point = move || vec3(random(), random(), random()) - 0.5;
    let triangles: Vec<_> = (0..900)
        .map(|_| (10.0 * point(), [point(), point(), point()]))
        .map(|(at, corners)| corners.map(|corner| at + 2.0 * corner))
        .collect();
    let queries: Vec<_> = (0..1001).map(|_| Query::new(12.0 * point(), point())).collect();

    let rig = Rig::probe()?;
    let material = rig.recorder(None)?;
    let mut parts = Vec::new();
    for (first, part) in (0..).step_by(100).zip(triangles.chunks(100)) {
        let mesh = rig.mesh(part)?;
        mesh.set_primitive_index_offset(first)?;
        parts.push(rig.triangle_instance(mesh, &[material])?);
    }
    let groups = parts
        .chunks(3)
        .map(|parts| Ok(rig.geometry_group(parts)?.into()))
        .collect::<Result<Vec<_>>>()?;
    let nearest = |query: &Query| {
        let hits = (0..)
            .zip(&triangles)
            .filter_map(|(index, triangle)| Some((index, distance(query.ray, triangle)?)));
        hits.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    };
    let expected: Vec<Option<u32>> = queries.iter().map(nearest).collect();
    assert!(expected.iter().flatten().count() > 200);
    for top in [Node::from(rig.geometry_group(&parts)?), rig.group(&groups)?.into()] {
        rig.set("top", top)?;
        let hits: Vec<_> = rig
            .trace_all(&queries)?
            .iter()
            .map(|record| record.outcome().map(|hit| hit.0))
            .collect();
        assert_each_eq(&hits, expected.iter().copied());
    }
    Ok(())
}
