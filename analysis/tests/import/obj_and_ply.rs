//! OBJ and PLY models, seen from the front.

use crate::*;

pub const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";
pub const FACE: &str = "f 1/1 2/2 3/3 4/4\n";
pub const FRONT: [&str; 2] = ["yaw=0", "pitch=0"];

fn with_material(material: &str) -> Folder {
    let folder = Folder::new();
    folder.write("m.obj", format!("mtllib m.mtl\n{SQUARE}usemtl a\n{FACE}"));
    folder.write("m.mtl", format!("newmtl a\nillum 0\n{material}")).quadrants_png("q.png");
    folder
}

#[test]
fn mtl_files_are_read_as_people_save_them() {
    let clean = with_material("map_Kd q.png").draw("m.obj", &FRONT);
    assert_eq!(clean.quadrants(), QUADRANTS);
    let obj = format!("\u{feff}usemtl Material #2\n{SQUARE}{FACE}mtllib mät s\\my materials.MTL");
    for name in [r".\maps\old wall.PNG", r"C:\Users\someone\wall.png", r#""wall.png" # bricks"#] {
        let folder = Folder::new();
        let other = "newmtl Material #1\nKd 0\n";
        let mtl =
            format!("\u{feff}# é\n{other}newmtl Material #2\n\tillum 0\n\tmap_kd -bm 1 {name}");
        folder.write("M.OBJ", obj.replace('\n', "\r\n"));
        folder.write("mät s/my materials.MTL", mtl.replace('\n', "\r\n"));
        folder.quadrants_png("mät s/maps/old wall.PNG").quadrants_png("mät s/wall.png");
        let drawn = folder.draw("M.OBJ", &FRONT);
        assert_eq!((&drawn.picture, drawn.warnings), (&clean.picture, Vec::new()), "{name}");
    }
}

#[test]
fn mtl_colours_options_and_transparency_reach_the_picture() {
    let quadrants = |material| with_material(material).draw("m.obj", &FRONT).quadrants();
    assert_eq!(quadrants("Kd 1 0.25 0")[0], [255, 137, 0]);
    assert_eq!(quadrants("Kd 1\nd 0.25")[0], [137; 3]);
    assert_eq!(quadrants("Kd 1\nTr 0.75")[0], [137; 3]);
    assert_eq!(quadrants("Kd 1\nd 1\nTr 1")[0], WHITE);
    assert_eq!(quadrants("Kd 1\nmap_d q.png"), [WHITE, BLACK, BLACK, WHITE]);
    assert_eq!(quadrants("map_Kd -s 1 0.5 q.png"), [BLUE, WHITE, BLUE, WHITE]);
    assert_eq!(quadrants("map_Kd -o 1 0 0 -clamp on q.png"), [GREEN, GREEN, WHITE, WHITE]);
    with_material("Kd red").refuses("m.obj", &[], &["m.mtl:3: ", "`red` is not a number"]);
}

#[test]
fn what_is_missing_is_reported_and_the_rest_drawn() {
    let folder = with_material("Kd 1 0 0\nmap_Kd r.png\nmap_Ks q.png");
    let drawn = folder.draw("m.obj", &FRONT);
    assert_eq!(drawn.at(9, 9), RED);
    assert!(drawn.warnings[0].starts_with("m.mtl:4: `map_Kd` is left out: cannot read `r.png`"));
    assert!(drawn.warnings[1].starts_with("m.mtl:5: `map_Ks` is left out"));
    let warnings = folder.write("m.mtl", "newmtl b").draw("m.obj", &[]).warnings;
    assert_eq!(warnings, ["m.obj:10: no MTL file defines `a`, so it is drawn in grey"]);
    std::fs::remove_file(folder.path("m.mtl")).unwrap();
    assert!(
        folder.draw("m.obj", &[]).warnings[0].starts_with("m.obj:1: its materials are left out")
    );
}

#[test]
fn a_concave_face_keeps_its_notch_and_its_side() {
    let corners = "v 1 0.5 0\nv 0.5 0.5 0\nv 0.5 1 0\nv 0 1 0\nv 0 0 0\nv 1 0 0\n";
    let lit = |face: &str| {
        let drawn = Folder::new()
            .write("m.obj", format!("{corners}f {face}"))
            .draw("m.obj", &["yaw=0", "pitch=0", "cull=true"]);
        [(18, 13), (8, 8), (8, 24), (24, 24)].map(|(x, y)| drawn.at(x, y) != BLACK)
    };
    for face in ["1 2 3 4 5 6", "3 4 5 6 1 2", "2 3 4 5 6 1"] {
        assert_eq!(lit(face), [false, true, true, true], "{face}");
    }
    assert_eq!(lit("1 6 5 4 3 2"), [false; 4]);
}

#[test]
fn generated_normals_keep_a_box_flat() {
    let corners: String =
        (0..8).map(|at| format!("v {} {} {}\n", at & 1, at >> 1 & 1, at >> 2)).collect();
    let faces = "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6";
    let folder = Folder::new();
    let shader = "#version 300 es\nprecision highp float; in vec3 normal; out vec4 c; void main() { c = vec4(normal * 0.4 + 0.6, 1); }";
    folder.write("m.obj", corners + faces).write("n.frag", shader);
    let drawn = folder.draw("m.obj", &[r#"fragment="n.frag""#]);
    let colors =
        std::collections::HashSet::<_>::from_iter(drawn.lit_pixels().map(|[x, y]| drawn.at(x, y)));
    assert_eq!(colors.len(), 3);
}

/// The square's corners, each followed by `values`, and then `rest`.
fn ply(header: &str, values: &str, rest: &str) -> String {
    let rows = ["0 0", "1 0", "1 1", "0 1"].map(|corner| format!("{corner} {values}\n")).concat();
    let start = "ply\nformat ascii 1.0\nMade by a scanner\nelement vertex 4\nproperty int x\nproperty int y";
    format!("{start}\n{header}\nend_header\n{rows}{rest}")
}

#[test]
fn ply_points_and_edges_have_their_colours() {
    let draw = |text: String| Folder::new().write("m.ply", text).draw("m.ply", &FRONT);
    let channels =
        |kind| ["red", "green", "blue"].map(|name| format!("property {kind} {name}\n")).concat();
    for (kind, values) in [("uchar", "255 51 0"), ("ushort", "65535 13107 0"), ("float", "1 0.2 0")]
    {
        let drawn = draw(ply(&channels(kind), values, ""));
        let colors = Vec::from_iter(drawn.lit_pixels().map(|[x, y]| drawn.at(x, y)));
        assert_eq!(colors, [[255, 51, 0]; 4 * 4]);
    }
    let edge = draw(ply("element edge 1\nproperty int vertex1\nproperty int vertex2", "", "0 1"));
    assert_eq!(edge.extent(), [2, 15, 30, 16]);
    let obj = Folder::new().write("m.obj", format!("{SQUARE}l 1 2")).draw("m.obj", &FRONT);
    assert_eq!(obj.picture, edge.picture);
}

#[test]
fn ply_faces_may_hold_coordinates_and_colours() {
    let folder = with_material("map_Kd q.png\nillum 2");
    let faces = "element face 2\nproperty list uchar int vertex_indices";
    let header = format!("comment TextureFile q.png\n{faces}\nproperty list uchar float texcoord");
    folder.write("m.ply", ply(&header, "", "3 0 1 2 6 0 0 1 0 1 1\n3 0 2 3 6 0 0 1 1 0 1"));
    assert_eq!(folder.draw("m.ply", &FRONT).picture, folder.draw("m.obj", &FRONT).picture);

    let header = format!("{faces}\nproperty uchar red\nproperty uchar green\nproperty uchar blue");
    folder.write("m.ply", ply(&header, "", "3 0 1 2 255 0 0\n3 0 2 3 0 0 255"));
    let drawn = folder.draw("m.ply", &FRONT);
    // The highlight adds a little white to both sides of the shared edge.
    let bright = [(17, 17), (14, 14)].map(|(x, y)| drawn.at(x, y).map(|level| level > 100));
    assert_eq!(bright, [[true, false, false], [false, false, true]]);
}
