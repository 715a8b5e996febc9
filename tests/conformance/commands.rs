//! Command lists and the tone mapper.

use crate::support::*;

const SIZE: [usize; 2] = [2, 1];

fn image(rig: &Rig, pixels: [[f32; 4]; 2]) -> Result<Buffer> {
    let buffer = rig.buffer(BufferType::INPUT_OUTPUT, Format::FLOAT4, &SIZE)?;
    buffer.write(&pixels).map(|()| buffer)
}

fn tone_mapper(rig: &Rig, input: Buffer, output: Buffer) -> Result<Stage> {
    let stage = rig.stage("TonemapperSimple")?;
    stage.declare("input_buffer", input)?;
    stage.declare("output_buffer", output).map(|_| stage)
}

fn list_of(rig: &Rig, stage: Stage) -> Result<CommandList> {
    let list = rig.command_list()?;
    list.append_stage(stage, SIZE)?;
    list.finalize().map(|()| list)
}

#[test]
fn a_list_runs_its_commands_in_order_any_number_of_times() -> Result {
    let rig = Rig::new("images")?;
    let buffer = image(&rig, [[0.0; 4]; 2])?;
    rig.start_with("brighten")?;
    rig.set("image", buffer)?;
    rig.set("brightness", 0.125f32)?;
    let stage = tone_mapper(&rig, buffer, buffer)?;
    stage.declare("exposure", 2f32)?;
    let list = rig.command_list()?;
    list.append_launch(0, SIZE)?;
    list.append_stage(stage, SIZE)?;
    list.append_launch(0, [1, 1])?;
    list.finalize()?;
    for expected in [[0.375, 0.25], [1.125, 0.75]] {
        list.execute()?;
        assert_each_eq(&buffer.read::<[f32; 4]>()?, expected.map(|green| [0.0, green, 0.0, 0.0]));
    }
    Ok(())
}

#[test]
fn the_tone_mapper_exposes_corrects_clamps_and_copies_alpha() -> Result {
    let rig = Rig::bare()?;
    let pixels = [[0.0625, 0.25, 3.0, 7.0], [-1.0, f32::NAN, f32::INFINITY, 0.5]];
    let (input, output) = (image(&rig, pixels)?, image(&rig, [[9.0; 4]; 2])?);
    let stage = tone_mapper(&rig, input, output)?;
    let list = list_of(&rig, stage)?;
    list.execute()?;
    assert_eq!(output.read::<[f32; 4]>()?, [[0.0625, 0.25, 1.0, 7.0], [0.0, 0.0, 1.0, 0.5]]);

    stage.declare("exposure", 0.25f32)?;
    stage.declare("gamma", 2f32)?;
    list.execute()?;
    assert_close(output.read::<[f32; 4]>()?[0], [0.125, 0.25, 0.75f32.sqrt(), 7.0]);
    assert_eq!(input.read::<[f32; 4]>()?[0], pixels[0]);
    Ok(())
}

#[test]
fn each_run_checks_a_stage_s_variables() -> Result {
    let rig = Rig::bare()?;
    let (stage, good) = (rig.stage("TonemapperSimple")?, image(&rig, [[0.0; 4]; 2])?);
    let list = list_of(&rig, stage)?;
    stage.declare("input_buffer", good)?;
    assert!(assert_fails(list.execute(), Code::VARIABLE_NOT_FOUND).contains("output_buffer"));
    let output =
        stage.declare("output_buffer", rig.buffer(BufferType::OUTPUT, Format::FLOAT3, &SIZE)?)?;
    assert_fails(list.execute(), Code::TYPE_MISMATCH);
    output.set(rig.buffer(BufferType::OUTPUT, Format::FLOAT4, &[3, 1])?)?;
    assert_fails(list.execute(), Code::INVALID_VALUE);
    output.set(good)?;
    list.execute()?;
    stage.declare("gamma", 2)?;
    assert!(assert_fails(list.execute(), Code::TYPE_MISMATCH).contains("gamma"));
    Ok(())
}

#[test]
fn a_list_is_finalized_exactly_once() -> Result {
    let rig = Rig::bare()?;
    let list = rig.command_list()?;
    assert_fails(list.execute(), Code::INVALID_VALUE);
    list.finalize()?;
    assert_fails(list.finalize(), Code::INVALID_VALUE);
    assert_fails(list.append_launch(0, SIZE), Code::INVALID_VALUE);
    list.execute()
}

#[test]
fn a_stage_outlives_its_lists_but_no_list_its_stage() -> Result {
    let rig = Rig::bare()?;
    let buffer = image(&rig, [[0.0; 4]; 2])?;
    let stage = tone_mapper(&rig, buffer, buffer)?;
    list_of(&rig, stage)?.destroy()?;
    let list = list_of(&rig, stage)?;
    list.execute()?;
    stage.destroy()?;
    assert_fails(list.execute(), Code::INVALID_VALUE);
    Ok(())
}

#[test]
fn a_stage_that_does_not_exist_is_named() -> Result {
    let rig = Rig::bare()?;
    assert!(assert_fails(rig.stage("Sharpen"), Code::INVALID_VALUE).contains("Sharpen"));
    assert!(
        assert_fails(rig.stage("DLSSIMPredictor"), Code::SSIM_PREDICTOR_NOT_LOADED)
            .contains("SSIM")
    );
    Ok(())
}
