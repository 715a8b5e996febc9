//! The stage `DLDenoiser`.

use glam::Vec4;

use crate::support::*;

type Image = Vec<[f32; 4]>;

const SIZE: [usize; 2] = [64, 48];
const SETTING: &str = "ZLUDA_RT_OIDN";

fn image_of(size: [usize; 2], pixel: impl FnMut([usize; 2]) -> [f32; 4]) -> Image {
    (0..size[0] * size[1]).map(|index| [index % size[0], index / size[0]]).map(pixel).collect()
}

fn halves() -> Image {
    image_of(SIZE, |[x, _]| if x < 32 { [0.6, 0.4, 0.3, 0.5] } else { [0.2, 0.3, 0.5, 0.5] })
}

/// Each pixel is scaled by a random factor whose mean is 1.
fn noisy(image: &Image) -> Image {
    let mut random = random_numbers(7);
    image.iter().map(|&pixel| (Vec4::from(pixel) * (0.5 + random())).into()).collect()
}

/// What the denoiser expects unless `hdr` is set.
fn for_display(image: &Image) -> Image {
    image.iter().map(|&pixel| Vec4::from(pixel).powf(1.0 / 2.2).into()).collect()
}

/// Squares of 0 and 1, of uneven size.
fn tiles([x, y]: [usize; 2]) -> f32 {
    (mix((x / 3 + y / 4 * 100) as u32) % 2) as f32
}

/// The root of the mean squared difference in those channels.
fn error(image: &Image, clean: &Image, channels: std::ops::Range<usize>) -> f32 {
    let pairs = image.iter().zip(clean);
    let squares = pairs.flat_map(|(a, b)| channels.clone().map(|it| (a[it] - b[it]).powi(2)));
    (squares.sum::<f32>() / (image.len() * channels.len()) as f32).sqrt()
}

struct Bench {
    rig: Rig,
    size: [usize; 2],
    stage: Stage,
    list: CommandList,
    input: Buffer,
    output: Variable,
}

impl Bench {
    fn new(size: [usize; 2], pixels: &Image) -> Result<Self> {
        let rig = Rig::bare()?;
        let (stage, list) = (rig.stage("DLDenoiser")?, rig.command_list()?);
        let [input, output] =
            [(); 2].map(|()| rig.buffer(BufferType::INPUT_OUTPUT, Format::FLOAT4, &size));
        let (input, output) = (input?, stage.declare("output_buffer", output?)?);
        input.write(pixels)?;
        stage.declare("input_buffer", input)?;
        list.append_stage(stage, size)?;
        list.finalize().map(|()| Bench { rig, size, stage, list, input, output })
    }

    fn buffer(&self, pixels: &Image) -> Result<Buffer> {
        let buffer = self.rig.buffer(BufferType::INPUT_OUTPUT, Format::FLOAT4, &self.size)?;
        buffer.write(pixels).map(|()| buffer)
    }

    fn run_into(&self, output: Buffer) -> Result<Image> {
        self.output.set(output)?;
        self.list.execute().and_then(|()| output.read())
    }

    fn run(&self) -> Result<Image> {
        self.run_into(self.rig.buffer(BufferType::OUTPUT, Format::FLOAT4, &self.size)?)
    }
}

#[test]
fn noise_goes_and_alpha_is_copied_unless_it_is_to_be_denoised() -> Result {
    let (clean, input) = (for_display(&halves()), for_display(&noisy(&halves())));
    let bench = Bench::new(SIZE, &input)?;
    let output = bench.run()?;
    assert!(error(&output, &clean, 0..3) < error(&input, &clean, 0..3) / 3.0);
    assert_eq!(error(&output, &input, 3..4), 0.0);
    assert_eq!(bench.input.read::<[f32; 4]>()?, input);

    bench.stage.declare("denoise_alpha", 1u32)?;
    let with_alpha = bench.run()?;
    assert!(error(&with_alpha, &clean, 3..4) < error(&input, &clean, 3..4) / 3.0);
    assert_eq!(error(&with_alpha, &output, 0..3), 0.0);
    Ok(())
}

#[test]
fn blend_is_the_share_of_the_original_even_in_place() -> Result {
    let input = noisy(&halves());
    let bench = Bench::new(SIZE, &input)?;
    let denoised = bench.run()?;
    let blend = bench.stage.declare("blend", 1f32)?;
    assert_eq!(bench.run()?, input);
    blend.set(1.5f32)?;
    assert!(assert_fails(bench.run(), Code::INVALID_VALUE).contains("blend"));
    blend.set(0.25f32)?;
    for (index, pixel) in bench.run_into(bench.input)?.into_iter().enumerate() {
        assert_close(pixel, Vec4::from(denoised[index]).lerp(input[index].into(), 0.25));
    }
    Ok(())
}

#[test]
fn hdr_keeps_values_above_one() -> Result {
    let clean: Image = halves().iter().map(|pixel| pixel.map(|it| it * 100.0)).collect();
    let input = noisy(&clean);
    let bench = Bench::new(SIZE, &input)?;
    bench.stage.declare("hdr", 1u32)?;
    assert!(error(&bench.run()?, &clean, 0..3) < error(&input, &clean, 0..3) / 4.0);
    Ok(())
}

#[test]
fn an_albedo_saves_a_pattern_that_noise_hides() -> Result {
    let clean = image_of(SIZE, |place| [0.4 + 0.15 * tiles(place); 4]);
    let bench = Bench::new(SIZE, &noisy(&clean))?;
    bench.stage.declare("hdr", 1u32)?;
    let unguided = bench.run()?;
    let albedo = bench.stage.declare("input_albedo_buffer", bench.buffer(&clean)?)?;
    assert!(error(&bench.run()?, &clean, 0..3) < error(&unguided, &clean, 0..3) / 2.0);
    albedo.set(bench.rig.buffer(BufferType::INPUT, Format::FLOAT4, &[0, 0])?)?;
    assert_eq!(bench.run()?, unguided);
    albedo.set(bench.rig.buffer(BufferType::INPUT, Format::FLOAT4, &[3, 3])?)?;
    assert!(assert_fails(bench.run(), Code::INVALID_VALUE).contains("albedo"));
    Ok(())
}

#[test]
fn normals_save_the_shading_of_bumps_and_need_an_albedo() -> Result {
    let normals = image_of(SIZE, |place| [tiles(place) * 1.2 - 0.6, 0.0, 0.8, 0.0]);
    let shaded = image_of(SIZE, |place| [0.4 + 0.15 * tiles(place); 4]);
    let bench = Bench::new(SIZE, &noisy(&shaded))?;
    bench.stage.declare("hdr", 1u32)?;
    let normal = bench.stage.declare("input_normal_buffer", bench.buffer(&normals)?)?;
    assert!(assert_fails(bench.run(), Code::INVALID_VALUE).contains("albedo"));
    bench.stage.declare("input_albedo_buffer", bench.buffer(&image_of(SIZE, |_| [0.8; 4]))?)?;
    let guided = bench.run()?;
    normal.set(bench.buffer(&image_of(SIZE, |_| [0.0, 0.0, 1.0, 0.0]))?)?;
    assert!(error(&guided, &shaded, 0..3) < 0.9 * error(&bench.run()?, &shaded, 0..3));
    Ok(())
}

#[test]
fn a_memory_limit_of_any_type_changes_no_pixel() -> Result {
    // Wide enough to be cut into tiles.
    let size = [2400, 16];
    let input = noisy(&image_of(size, |_| [0.5; 4]));
    let unlimited = Bench::new(size, &input)?.run()?;
    let limits: [fn(Stage) -> Result<Variable>; 2] =
        [|stage| stage.declare("maxmem", 1e6f32), |stage| stage.declare("maxmem", 1_000_000u32)];
    for limit in limits {
        let bench = Bench::new(size, &input)?;
        limit(bench.stage)?;
        assert!(error(&bench.run()?, &unlimited, 0..4) < 1e-4);
    }
    Ok(())
}

#[test]
fn images_may_be_very_wide_tiny_or_empty() -> Result {
    for size in [[16450, 3], [1, 1], [0, 0]] {
        let input = image_of(size, |_| [0.5, 0.5, 0.5, 0.25]);
        let bench = Bench::new(size, &input)?;
        let blend = bench.stage.declare("blend", 1f32)?;
        assert_each_eq(&bench.run()?, input);
        blend.set(0f32)?;
        let is_sound = |pixel: &[f32; 4]| pixel.iter().all(|it| it.is_finite()) && pixel[3] == 0.25;
        assert!(bench.run()?.iter().all(is_sound));
    }
    Ok(())
}

#[test]
fn a_pixel_that_is_not_a_number_does_not_spread() -> Result {
    let mut input = halves();
    input[1000] = [f32::NAN, f32::INFINITY, -1.0, 0.5];
    assert!(error(&Bench::new(SIZE, &input)?.run()?, &halves(), 0..3) < 0.05);
    Ok(())
}

#[test]
fn optional_variables_may_be_unset_or_empty_but_weights_are_refused() -> Result {
    let bench = Bench::new(SIZE, &halves())?;
    bench.stage.get_with(|api, this, out| {
        (api.post_processing_stage_declare_variable)(this, Text::new(c"input_albedo_buffer"), out)
    })?;
    let weights = bench.rig.input_buffer::<u8>(Format::UNSIGNED_BYTE, &[])?;
    bench.stage.declare("training_data_buffer", weights)?;
    bench.run()?;
    weights.set_size(&[100])?;
    assert!(assert_fails(bench.run(), Code::NOT_SUPPORTED).contains("weights"));
    Ok(())
}

#[test]
fn a_missing_library_is_explained() -> Result {
    with_children(
        |children| {
            for path in ["/no/such/folder/libOpenImageDenoise.so.2", "libm.so.6"] {
                assert_passes(children.start(|command| command.env(SETTING, path)));
            }
        },
        || {
            let rig = Rig::bare()?;
            let message = assert_fails(rig.stage("DLDenoiser"), Code::DENOISER_NOT_LOADED);
            let parts = ["Open Image Denoise", SETTING, &std::env::var(SETTING).unwrap()];
            assert!(parts.iter().all(|part| message.contains(part)), "{message}");
            rig.stage("TonemapperSimple").map(drop)
        },
    )
}

#[test]
fn an_invalid_pixel_does_not_spread() -> Result {
    let flat = image_of(SIZE, |_| [0.5; 4]);
    let bench = Bench::new(SIZE, &flat)?;
    let albedo = bench.buffer(&flat)?;
    bench.stage.declare("input_albedo_buffer", albedo)?;
    let hdr = bench.stage.declare("hdr", 0u32)?;
    for is_hdr in [0u32, 1] {
        hdr.set(is_hdr)?;
        [bench.input, albedo].iter().try_for_each(|buffer| buffer.write(&flat))?;
        let expected = bench.run()?;
        for value in [f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MAX] {
            let pixel = |at| {
                if at == [0, 0] || at == [30, 20] { [value, value, value, 0.5] } else { [0.5; 4] }
            };
            [bench.input, albedo]
                .iter()
                .try_for_each(|buffer| buffer.write(&image_of(SIZE, pixel)))?;
            assert_each_eq(&bench.run()?, expected.iter().copied());
        }
    }
    Ok(())
}
