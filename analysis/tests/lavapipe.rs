//! `measure` on Mesa's software Vulkan driver, held against the H100's results and closed forms.

use fragsim::measure::{Gpu, Measurement};
use fragsim::{picture, suite};
use fragsim_import::{Assets, Mesh};
use std::{num::NonZeroU32, path::Path};

fn lavapipe() -> Gpu {
    Gpu::open(Some("llvmpipe")).unwrap()
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn lavapipe_draws_and_counts_what_the_h100_did() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../traces/hardware");
    let (gpu, table) =
        (lavapipe(), fragsim::validate::read_table(&folder.join("h100.csv")).unwrap());
    // lavapipe computes coarse derivatives as fine ones.
    let scenes = ["rules_*", "scene_*"]
        .into_iter()
        .flat_map(|only| suite::scenes(&folder, Some(only)).unwrap());
    for scene in scenes.filter(|scene| scene.name != "rules_derivative_coarse") {
        let trace = fragsim_import::load(&scene.path).unwrap();
        let measured = gpu.measure(&trace.frames[0], NonZeroU32::MIN).unwrap();
        let counts = &table[&scene.name].counts;
        let sample_error = measured.work.counts.unwrap().samples_passed as f64
            / counts["samples_passed"] as f64
            - 1.0;
        let psnr = picture::psnr(
            &measured.picture,
            &picture::read(&folder.join(scene.picture_name())).unwrap(),
        )
        .unwrap();
        // Drivers differ in filtering and rounding, which moves colours and alpha tests.
        let (least_psnr, tolerance) =
            if scene.name.starts_with("rules") { (f64::INFINITY, 0.0) } else { (43.0, 0.005) };
        assert!(
            psnr >= least_psnr && sample_error.abs() <= tolerance,
            "{}: {psnr} dB, {sample_error}",
            scene.name
        );
        assert_eq!(measured.work.counts.unwrap().triangles, counts["triangles"], "{}", scene.name);
        assert!(measured.work.best_microseconds() > 0.0);
    }
}

/// Measures full-screen draws on a 16×16 target. Each item holds a draw's extra fields.
fn measure(target: &str, fragment: &str, draws: &[&str]) -> fragsim::Result<Measurement> {
    let vertex = "#version 450\nlayout(location = 0) in vec2 p;\nvoid main() { gl_Position = vec4(2 * p - 1, 0, 1); }";
    let assets = Assets::default()
        .with_mesh("quad", Mesh::grid(1, 1))
        .with_file("v", vertex)
        .with_file("f", format!("#version 450\nlayout(location = 0) out vec4 color;\n{fragment}"));
    let draws: String = draws
        .iter()
        .map(|fields| format!(r#"(mesh: "quad", vertex: "v", fragment: "f", {fields}),"#))
        .collect();
    let scene = format!("(target: (width: 16, height: 16, {target}), draws: [{draws}])");
    lavapipe().measure(
        &fragsim_import::load_text("s.ron", &scene, &assets)?.frames[0],
        NonZeroU32::new(3).unwrap(),
    )
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn scissor_stencil_and_sample_mask_select_samples() {
    let draws = [
        "scissor: (x: 2, width: 4, height: 3), stencil: (reference: 5, pass: Replace), color_write: false",
        "stencil: (test: Equal, reference: 5), occlusion_query: true",
    ];
    let shader = "void main() { color = vec4(0.8); }";
    let measured = measure("", shader, &draws).unwrap();
    assert_eq!(measured.work.counts.unwrap().samples_passed, 2 * 12);
    assert_eq!([1, 2].map(|x| measured.picture[(x, 0)][0]), [0, 204]);

    // lavapipe's scissor is not exact under multisampling, so the mask is tried alone.
    for resolve in [true, false] {
        let target = format!("samples: 4, format: Rgba16Float, resolve: {resolve}");
        let measured = measure(&target, shader, &["sample_mask: 0b0011"]).unwrap();
        assert_eq!(
            (measured.work.counts.unwrap().samples_passed, measured.picture[(0, 0)][0]),
            (16 * 16 * 2, 102)
        );
    }
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn buffers_are_bound_as_declared_and_start_afresh() {
    let shader = "layout(binding = 0) uniform U { float green; };
        layout(binding = 1) buffer S { uint seen[]; };
        void main() {
            uint before = atomicAdd(seen[int(gl_FragCoord.x) + 16 * int(gl_FragCoord.y)], 1);
            color = vec4(before, green, 0, 1);
        }";
    let measured =
        measure("", shader, &["resources: [Uniform(floats: [0.2]), Storage(bytes: 1024)]"])
            .unwrap();
    assert!(measured.picture.pixels().all(|pixel| pixel.0 == [0, 51, 0, 255]));
    let error =
        measure("", shader, &["resources: [Uniform(floats: [0.2])]"]).unwrap_err().to_string();
    assert!(
        error.starts_with("s.ron:1:") && error.ends_with("a buffer at set 0, binding 1"),
        "{error}"
    );
    assert!(measure("samples: 16", shader, &[]).unwrap_err().to_string().contains("16 samples"));
}
