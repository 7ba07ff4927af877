//! Results say what was simulated, and charge it to the work that caused it.

use crate::support::{Figures, Scene, config, count, presets, tilers};
use fragsim::trace::OpenTrace;
use fragsim_trace::Trace;

#[test]
fn a_draw_is_charged_for_its_own_work() {
    let mut figures = Figures::default();
    for size in [[256, 160], [144, 208]] {
        // Sixteen pixel-sized triangles, before and between two draws of very many.
        let mut frame = Scene::new("triangles area=1 shape=Cells", size).trace.frame(0).unwrap();
        let draws = &mut frame.passes_mut().next().unwrap().draws;
        let [mut tiny, mut dense] = [draws[0].clone(), draws[0].clone()];
        (tiny.geometry.vertex_count, dense.geometry.instance_count) = (3 * 16, 5);
        *draws = vec![tiny.clone(), dense.clone(), tiny, dense];
        let name = format!("tiny and dense draws at {}×{}", size[0], size[1]);
        let trace = OpenTrace::of(Trace { name: name.clone(), frames: vec![frame] }).unwrap();
        let scene = Scene { name, trace };
        for preset in presets() {
            let run = scene.run(preset);
            for (number, draw) in run.draws().enumerate().step_by(2) {
                assert!(count(&draw.totals, "fragments_rasterized") > 0.0, "it reaches no bin");
                let share = count(&draw.totals, "cycles") / count(&run.totals, "cycles");
                figures.expect(
                    format!("{preset}, {}, draw {number}'s share", scene.name),
                    share,
                    ..0.02,
                );
            }
        }
    }
    figures.assert_all_hold();
}

#[test]
fn results_give_the_bin_size_that_was_used() {
    /// Of colour and depth.
    const PIXEL_BYTES: u32 = 8;
    const SIZE: [u32; 2] = [528, 272];
    let scene = Scene::new("layers count=1 length=0", SIZE);
    let mut figures = Figures::default();
    for preset in tilers() {
        let most_pixels = config(preset).binner.tile_memory_bytes.get() / PIXEL_BYTES;
        for asked @ [width, height] in [[32, 16], [256, 32], [4096, 4096]] {
            let gpu = format!("{preset} binner.bin_width={width} binner.bin_height={height}");
            let run = scene.run(&gpu);
            let pass = &run.frames[0].passes[0];
            let levels = [&run.totals, &run.frames[0].totals, &pass.totals, &pass.draws[0].totals];
            let sizes = levels.map(|stats| {
                ["binner.bin_width_pixels", "binner.bin_height_pixels"]
                    .map(|it| count(stats, it) as u32)
            });
            let used = sizes[0];
            let line = format!("{gpu}, size in the run, frame, pass and draw: {sizes:?}");
            let is_right = match width * height <= most_pixels {
                true => used == asked,
                false => (1..=most_pixels).contains(&(used[0] * used[1])),
            };
            figures.note(is_right && sizes == [used; 4], line);

            let bins = [0, 1].map(|axis| SIZE[axis].div_ceil(used[axis].max(1)));
            let bins = f64::from(bins[0] * bins[1]);
            figures.expect(
                format!("{gpu}, bins drawn"),
                count(&run.totals, "binner.bins_drawn"),
                bins..=bins,
            );

            // The summary may leave out a size that is the one asked for.
            let text = format!("{}×{}", used[0], used[1]);
            let is_told = used == asked || run.summary(preset).contains(&text);
            figures.note(
                is_told,
                format!("{gpu}, the summary gives {text} if that was not asked for"),
            );
        }
    }
    figures.assert_all_hold();
}
