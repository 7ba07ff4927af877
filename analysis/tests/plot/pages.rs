//! The pages, as an SVG renderer and the other formats' readers see them.

use super::{RESULTS, draw};
use proptest::prelude::*;
use resvg::usvg::{self, Node, Rect, Tree};

fn parse(svg: &[u8]) -> Tree {
    let mut options = usvg::Options::default();
    options.fontdb_mut().load_font_data(dejavu::sans::regular().into());
    Tree::from_data(svg, &options).unwrap()
}

fn leaves(group: &usvg::Group) -> Vec<&Node> {
    let mut found = Vec::new();
    for node in group.children() {
        match node {
            Node::Group(inner) => found.extend(leaves(inner)),
            leaf => found.push(leaf),
        }
    }
    found
}

/// Each text, with the box around its ink.
fn texts(tree: &Tree) -> Vec<(String, Rect)> {
    let text = |node: &Node| {
        let Node::Text(text) = node else { return None };
        let ink = text.flattened().bounding_box().transform(text.abs_transform())?;
        Some((text.chunks().iter().map(|chunk| chunk.text()).collect(), ink))
    };
    leaves(tree.root()).into_iter().filter_map(text).collect()
}

#[test]
fn bars_end_where_the_axis_says() {
    for (axis, low, high) in [("", "0", "8,000"), ("log_y: true", "100", "1k")] {
        let fields = format!(r#"x: "trace", y: "cycles", filter: "queue=1", {axis}"#);
        let tree = parse(&draw(RESULTS, &fields).unwrap().bytes);
        let labels = texts(&tree);
        let top = |label| labels.iter().find(|text| text.0 == label).unwrap().1.top();
        let is_bar = |node: &&Node| matches!(node, Node::Path(path) if path.fill().is_some());
        let bars: Vec<_> = leaves(tree.root()).into_iter().filter(is_bar).skip(1).collect();
        let rise = bars[0].abs_bounding_box().top() - bars[1].abs_bounding_box().top();
        let expected = if axis.is_empty() { 7950.0 / 8000.0 } else { 160f32.log10() };
        assert!((rise / (top(low) - top(high)) / expected - 1.0).abs() < 0.005, "{axis}");
    }
}

#[test]
fn axes_carry_units() {
    let fields = r#"x: "core.warp_width", y: ["lanes_live", "lane_utilization"]"#;
    let labels = texts(&parse(&draw(RESULTS, fields).unwrap().bytes));
    for label in ["Warp width (lanes)", "Lanes live (lane slots)", "Lane utilization (ratio)"] {
        assert!(labels.iter().any(|text| text.0 == label), "{label}");
    }
}

#[test]
fn names_stay_text() {
    let table = "trace,=a,cycles\n<script>,x,1\n'=1+1,x,2\n\"a \"\"b\"\" & 'c'\u{1}\",x,3\n";
    let fields = r#"x: "trace", y: "cycles", panel: "=a", title: "</svg>""#;
    let drawing = draw(table, fields).unwrap();
    let labels = texts(&parse(&drawing.bytes));
    for name in ["<script>", "=1+1", "a \"b\" & 'c'", "</svg>"] {
        assert!(labels.iter().any(|text| text.0 == name), "{name}");
    }
    let numbers = String::from_utf8(drawing.numbers).unwrap();
    assert!(numbers.starts_with("'=a,") && numbers.contains(",'=1+1,"), "{numbers}");
}

#[test]
fn every_format_has_the_size_asked_for() {
    let file = |name: &str| {
        let size = "width_mm: 101.6, height_mm: 50.8, dpi: 100";
        draw(RESULTS, &format!(r#"out: "{name}", x: "trace", y: "cycles", title: "漢", {size}"#))
            .unwrap()
    };
    let size = parse(&file("c.svg").bytes).size();
    assert_eq!([size.width().round(), size.height().round()], [384.0, 192.0]);
    let png = file("c.png");
    let picture = image::load_from_memory(&png.bytes).unwrap().into_rgb8();
    assert_eq!(picture.dimensions(), (400, 200));
    assert!(picture.pixels().any(|pixel| pixel.0 == [0, 114, 178]));
    assert!(png.notes.iter().any(|note| note.contains("font lacks `漢`")));

    let pdf = file("c.pdf").bytes;
    assert!(pdf == file("c.pdf").bytes);
    let pdf = String::from_utf8_lossy(&pdf);
    let corners = pdf.split("/MediaBox [").nth(1).unwrap().split(']').next().unwrap().split(' ');
    let corners: Vec<_> = corners.map(|number| number.parse::<f64>().unwrap().round()).collect();
    assert_eq!(corners, [0.0, 0.0, 288.0, 144.0]);
    assert!(pdf.contains("DejaVuSans") && pdf.contains("/FontFile2"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 120,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_touches_other_text_or_leaves_the_page(
        kind in prop::sample::select(&["Line", "Bar", "Stacked", "Scatter", "Heatmap"][..]),
        (xs, series, panels) in (1..14usize, 1..7usize, 1..5usize),
        x_name in prop::option::of("[a-zW_ ]{0,24}"),
        name in "[a-zW ]{0,30}",
        (size, spread, x_size) in (-7..14, 0..4, -3..7),
        (log_x, log_y, is_relative) in any::<(bool, bool, bool)>(),
        page in prop::option::of((50..200, 40..150)),
    ) {
        let mut table = String::from("x,s,p,cycles\n");
        for at in 0..xs * series * panels {
            let (x, s, p) = (at % xs, at / xs % series, at / xs / series);
            let number = (x + 1).pow(2) as f64 * 10f64.powi(x_size);
            let x = x_name.as_ref().map_or(number.to_string(), |name| format!("x{name}{x}"));
            let value = 10f64.powi(size) * (1.0 + (at * 37 % 11) as f64).powi(spread);
            table += &format!("{x},s{name}{s},p{name}{p},{value}\n");
        }
        let mut fields = format!(r#"x: "x", y: "cycles", by: "s", panel: "p", kind: {kind}, title: "{name}""#);
        fields += &format!(", log_x: {}", log_x && x_name.is_none());
        if kind != "Stacked" {
                    fields += &format!(", log_y: {log_y}, baseline: {:?}", Vec::from_iter(is_relative.then(|| format!("s=s{name}0"))));
        }
        fields.extend(page.map(|(width, height)| format!(", width_mm: {width}, height_mm: {height}")));
        let tree = match draw(&table, &fields) {
            Err(message) if page.is_some() && message.contains("do not fit") => return Ok(()),
            drawing => parse(&drawing.unwrap().bytes),
        };
        let (labels, page) = (texts(&tree), tree.size());
        prop_assert!(labels.len() >= 4);
        for (at, (text, ink)) in labels.iter().enumerate() {
            let is_inside = ink.left() >= 0.0 && ink.top() >= 0.0 && ink.right() <= page.width() && ink.bottom() <= page.height();
            prop_assert!(is_inside, "`{text}` leaves the page");
            let touched = labels[..at].iter().find(|other| other.1.intersect(ink).is_some());
            prop_assert!(touched.is_none(), "`{text}` touches {touched:?}");
        }
    }
}
