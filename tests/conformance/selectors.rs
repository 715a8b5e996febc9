//! Selectors and visit programs, and what passes through a selector or a moving transform.

use crate::motion::{shift, timed_rig};
use crate::support::*;

/// Geometry groups with one plate each, at these depths.
fn plates<const N: usize>(rig: &Rig, depths: [f32; N], material: Material) -> Result<Vec<Node>> {
    let group = |z| Ok(rig.geometry_group(&[rig.plate_instance(&[plate(z)], material)?])?.into());
    depths.into_iter().map(group).collect()
}

fn show(rig: &Rig, visit: &str, children: &[Node]) -> Result<Selector> {
    let selector = rig.selector(rig.load(visit)?, children)?;
    rig.set("top", selector).map(|()| selector)
}

/// Each puts a node below something that cannot be flattened, and changes nothing else.
const GATES: [fn(&Rig, Node) -> Result<Node>; 2] = [
    |rig, child| Ok(rig.selector(rig.load("visit_choice")?, &[child])?.into()),
    |rig, child| Ok(rig.moving_transform(&[shift(0.0, 0.0, 0.0); 2], child)?.into()),
];

#[test]
fn a_selector_needs_a_visit_program_and_all_its_children() -> Result {
    let rig = Rig::probing("selectors")?;
    let selector = rig.blank_selector()?;
    assert_fails(selector.validate(), Code::INVALID_CONTEXT);
    selector.set_visit_program(rig.load("visit_choice")?)?;
    rig.set("top", selector)?;
    rig.trace(RAY)?.assert_miss();
    selector.set_child_count(1)?;
    assert_fails(selector.validate(), Code::INVALID_CONTEXT);
    selector.set_child(0, plates(&rig, [0.0], rig.recorder(None)?)?[0])?;
    rig.trace(RAY)?.assert_hit(0, 3.0);
    Ok(())
}

#[test]
fn variables_come_from_the_program_then_the_selector_then_the_context() -> Result {
    let rig = Rig::probing("selectors")?;
    let program = rig.load("visit_choice")?;
    let selector =
        rig.selector(program, &plates(&rig, [0.0, 1.0, 2.0, 3.0], rig.recorder(None)?)?)?;
    rig.set("top", selector)?;
    rig.set("choice", 1u32)?;
    rig.trace(RAY)?.assert_hit(0, 4.0);
    selector.set("choice", 2u32)?;
    rig.trace(RAY)?.assert_hit(0, 5.0);
    program.set("choice", 3u32)?;
    rig.trace(RAY)?.assert_hit(0, 6.0);
    Ok(())
}

#[test]
fn each_ray_may_choose_another_child() -> Result {
    let rig = Rig::probing("selectors")?;
    let depths: [f32; 37] = std::array::from_fn(|child| child as f32);
    show(&rig, "visit_by_index", &plates(&rig, depths, rig.recorder(None)?)?)?
        .set("choice", 37u32)?;
    for (index, record) in rig.trace_all(&[RAY; 1000])?.iter().enumerate() {
        record.assert_hit(0, 3.0 + depths[index % 37]);
    }
    Ok(())
}

#[test]
fn any_children_may_be_visited_and_each_hit_shortens_the_ray() -> Result {
    let rig = Rig::probing("selectors")?;
    show(&rig, "visit_in_order", &plates(&rig, [5.0, 2.0, 7.0, 0.0], rig.recorder(None)?)?)?;
    rig.bind("order", &[0u32, 2, 1, 1, 0])?;
    let record = rig.trace(RAY)?;
    record.assert_hit(0, 5.0);
    assert_eq!(record.values[8..13], [8.0, 8.0, 5.0, 5.0, 5.0]);
    rig.bind::<u32>("order", &[])?;
    rig.trace(RAY)?.assert_miss();
    Ok(())
}

#[test]
fn a_visit_does_not_go_on_once_the_ray_is_terminated() -> Result {
    let rig = Rig::probing("selectors")?;
    let material = rig.recorder(Some("judge_by_label"))?;
    let mut children = plates(&rig, [5.0, 0.0], material)?;
    let triangle = rig.mesh_instance(&[moved(TRIANGLE, 0.0, 0.0, 5.0)], rig.recorder(None)?)?;
    children.push(rig.geometry_group(&[triangle])?.into());
    children[0] = GATES[1](&rig, children[0])?;
    show(&rig, "visit_in_order", &children)?;
    let first_hit = RAY.with_flags(RayFlags::TERMINATE_ON_FIRST_HIT);
    for (order, terminating, query) in
        [([0u32, 1], 1u32, RAY), ([0, 1], 0, first_hit), ([2, 1], 0, first_hit)]
    {
        rig.bind("order", &order)?;
        rig.set("terminating_labels", terminating)?;
        let record = rig.trace(query)?;
        record.assert_hit(0, 8.0);
        assert_eq!(record.values[8], 0.0);
    }
    Ok(())
}

#[test]
fn a_visit_program_sees_the_ray_in_its_own_space() -> Result {
    let rig = timed_rig("selectors")?;
    let selector = show(&rig, "look_around", &plates(&rig, [0.0], rig.recorder(None)?)?)?;
    let doubled = rig.transform(&row_major(Mat4::from_scale(Vec3::splat(2.0))), selector)?;
    rig.set("top", rig.moving_transform(&[shift(0.0, 0.0, 0.0), shift(0.0, 0.0, 4.0)], doubled)?)?;
    let record = rig.trace_at(RAY.within(0.0, 50.0), 0.25)?;
    record.assert_miss();
    let seen = [[0.5, 1.0, -2.0], [0.0, 0.0, 0.5], RAY.ray.origin.into(), [0.25, 50.0, 1.0]];
    assert_eq!(&record.values[..12], seen.as_flattened());
    Ok(())
}

#[test]
fn a_bound_callable_may_visit_for_its_caller() -> Result {
    let rig = Rig::probing("selectors")?;
    show(&rig, "visit_through_callable", &plates(&rig, [0.0, 1.0], rig.recorder(None)?)?)?;
    rig.set("visitor", rig.load("visit_child")?)?;
    rig.set("choice", 1u32)?;
    let record = rig.trace(RAY)?;
    record.assert_hit(0, 4.0);
    assert_eq!(record.values[0], 4.0);
    Ok(())
}

#[test]
fn a_visit_program_may_neither_trace_nor_report() -> Result {
    let rig = Rig::probing("selectors")?;
    for (name, call) in [("trace_in_visit", "rtTrace"), ("report_in_visit", "rtReportIntersection")]
    {
        show(&rig, name, &plates(&rig, [0.0], rig.recorder(None)?)?)?;
        assert!(assert_fails(rig.trace(RAY), Code::INVALID_SOURCE).contains(call));
    }
    Ok(())
}

#[test]
fn a_child_that_does_not_exist_is_skipped_or_raises_the_index_exception() -> Result {
    let rig = Rig::probing("selectors")?;
    show(&rig, "visit_in_order", &plates(&rig, [0.0, 1.0], rig.recorder(None)?)?)?;
    rig.bind("order", &[5u32, 1])?;
    rig.trace(RAY)?.assert_hit(0, 4.0);
    rig.set_exception_enabled(Exception::INDEX_OUT_OF_BOUNDS, true)?;
    assert_eq!(rig.trace(RAY)?.exception, Exception::INDEX_OUT_OF_BOUNDS);
    Ok(())
}

#[test]
fn an_exception_below_ends_only_its_own_launch_index() -> Result {
    let rig = Rig::probing("selectors")?;
    rig.set_exception_enabled(Exception::USER, true)?;
    let thrower = rig.material()?;
    thrower.set_any_hit_program(0, rig.load("throw_user")?)?;
    let mut children = plates(&rig, [0.0], rig.recorder(None)?)?;
    children.push(GATES[1](&rig, plates(&rig, [0.0], thrower)?[0])?);
    children.push(rig.selector(rig.load("throw_user")?, &children)?.into());
    show(&rig, "visit_by_index", &children)?.set("choice", 3u32)?;
    for (index, record) in rig.trace_all(&[RAY; 600])?.iter().enumerate() {
        match index % 3 {
            0 => record.assert_hit(0, 3.0),
            _ => assert_eq!(record.exception, Exception(Exception::USER.0 + 7)),
        }
    }
    Ok(())
}

#[test]
fn the_closest_hit_keeps_its_attributes_whatever_is_ignored_or_farther() -> Result {
    let rig = Rig::probing("selectors")?;
    let material = rig.recorder(Some("judge_by_label"))?;
    let instance = rig.plate_instance(&[0.0, 3.0, 1.0, 2.0].map(plate), material)?;
    let leaf = Node::from(rig.geometry_group(&[instance])?);
    rig.set("ignored_labels", 1u32)?;
    for gate in GATES {
        let farther = rig.transform(&translation(0.0, 0.0, 0.5), gate(&rig, leaf)?)?;
        rig.set("top", rig.group(&[farther.into(), gate(&rig, gate(&rig, leaf)?)?])?)?;
        let record = rig.trace(RAY)?;
        record.assert_hit(2, 4.0);
        assert_eq!((record.hit.label, record.hit.group_child), (2, 1));
    }
    Ok(())
}

#[test]
fn the_group_child_index_is_that_of_the_last_group_on_either_side() -> Result {
    let rig = Rig::probing("selectors")?;
    let leaf = plates(&rig, [0.0], rig.recorder(Some("accept"))?)?[0];
    let in_slot = |slot: usize, node: Node| -> Result<Node> {
        let mut children = vec![Node::from(rig.group(&[])?); slot];
        children.push(node);
        Ok(rig.group(&children)?.into())
    };
    for gate in GATES {
        let gate = |node| gate(&rig, node);
        for (top, expected) in [
            (gate(leaf)?, 0),
            (in_slot(3, gate(gate(leaf)?)?)?, 3),
            (in_slot(3, gate(in_slot(2, gate(leaf)?)?)?)?, 2),
            (in_slot(3, gate(in_slot(0, leaf)?)?)?, 0),
        ] {
            rig.set("top", top)?;
            let record = rig.trace(RAY)?;
            let seen = [record.intersection, record.any_hit, record.hit];
            assert_eq!(seen.map(|view| view.group_child), [expected; 3]);
        }
    }
    Ok(())
}

#[test]
fn masks_count_on_both_sides_and_instance_flags_only_below_a_group() -> Result {
    let rig = Rig::probing("selectors")?;
    let leaf =
        rig.geometry_group(&[rig.mesh_instance(&[TRIANGLE], rig.recorder(Some("accept"))?)?])?;
    leaf.set_visibility_mask(0b011)?;
    leaf.set_flags(InstanceFlags::DISABLE_ANY_HIT)?;
    for gate in GATES {
        let gate = gate(&rig, leaf.into())?;
        let group = rig.group(&[gate])?;
        group.set_visibility_mask(0b110)?;
        let grouped = Node::from(rig.group(&[group.into()])?);
        for (top, hits, any_hits) in [(gate, [1, 1, 0], 1), (grouped, [0, 1, 0], 0)] {
            rig.set("top", top)?;
            let records = rig.trace_all(&[1, 2, 4].map(|mask| Query { mask, ..RAY }))?;
            assert_eq!([0, 1, 2].map(|index| records[index].hit.runs), hits);
            assert_eq!((records[1].any_hit.runs, records[1].hit.mask), (any_hits, 2));
        }
    }
    Ok(())
}
