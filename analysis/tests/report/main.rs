//! `report.html` and the heatmaps. The ignored tests need `chromium` on PATH.

#[cfg(unix)]
mod browser;
#[path = "../common/mod.rs"]
mod common;
#[cfg(unix)]
mod page;

use common::{FLAT, Workspace};

/// Drops the left quarter of the 16×16 target.
const CUT: &str = "void main() { if (gl_FragCoord.x < 4) discard; color = vec4(1); }";

#[test]
fn maps_are_saved_as_arrays_and_pictures() {
    let workspace = Workspace::new();
    workspace.scene("s.ron", CUT, &["instances: 3"]);
    let line = "run s.ron --json --set trace.target.height=8";
    let stats = workspace.json(&format!("{line} --out out"));
    assert_eq!(stats["frames"], workspace.json(line)["frames"], "probes changed a result");
    assert_eq!(std::fs::read_dir(workspace.path("out/maps")).unwrap().count(), 2 * 7);

    let path = |name: &str| workspace.path(&format!("out/maps/frame-0000-pass-00-{name}"));
    let array = std::fs::read(path("overdraw.npy")).unwrap();
    let (header, values) = array.split_at(128);
    let start = b"\x93NUMPY\x01\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (8, 16), } ";
    assert!(header.starts_with(start) && header.ends_with(b" \n"));
    assert_eq!(values, 3f32.to_le_bytes().repeat(16 * 8));

    let discards = fragsim::picture::read(&path("discards.png")).unwrap();
    let [darkest, brightest] = [[68, 1, 84, 255], [254, 232, 37, 255]];
    assert_eq!([3, 4].map(|x| discards[(x, 7)].0), [brightest, darkest]);
    // Nothing samples a texture, so the mip level is undefined.
    let levels = fragsim::picture::read(&path("mip_level.png")).unwrap();
    assert!(levels.pixels().all(|pixel| pixel[3] == 0));
}

#[test]
fn names_cannot_become_markup_and_a_user_s_page_is_kept() {
    let workspace = Workspace::new();
    workspace.scene("s.ron", FLAT, &["name: \"</script><!--<script>\""]);
    workspace.succeed("run s.ron --out out");
    let page = workspace.read("out/report.html");
    let counts = ["<script", "</script", "<!--"].map(|markup| page.matches(markup).count());
    assert_eq!(counts, [2, 2, 0]);

    workspace.write("mine/report.html", "mine");
    workspace.fail("run s.ron --out mine", &["report.html", "did not write"]);
}
