//! The plotted numbers, against ones worked out by hand.

use super::{RESULTS, draw};

/// The rows of the saved numbers, with values to four places; and the notes.
fn plotted(table: &str, fields: &str) -> (String, String) {
    let drawing = draw(table, fields).unwrap();
    let round = |line: &str| {
        let (names, value) = line.rsplit_once(',').unwrap();
        let value = value.parse().map(|value: f64| ((value * 1e4).round() / 1e4).to_string());
        format!("{}={}", names.rsplit_once(',').unwrap().0, value.unwrap_or_default())
    };
    let text = String::from_utf8(drawing.numbers).unwrap();
    (text.lines().skip(1).map(round).collect::<Vec<_>>().join(" "), drawing.notes.join("\n"))
}

#[test]
fn rows_are_kept_apart_and_missing_ones_are_named() {
    let (numbers, notes) = plotted(RESULTS, r#"x: "core.warp_width", y: "lanes_helper""#);
    assert_eq!(numbers, "rock,8=30 rock,16= rock,32=10 tree,8=50 tree,16= tree,32=10");
    for part in [
        "`trace` also varies",
        "line 4 (trace=rock, config=base, core.warp_width=16, queue=2) is left out: `lanes_helper` is null",
        "line 7 (trace=tree, config=base, core.warp_width=16, queue=2) is left out: it failed: it broke, badly",
    ] {
        assert!(notes.contains(part), "{notes}");
    }
}

#[test]
fn each_trace_has_its_own_baseline_and_the_mean_is_geometric() {
    let chart =
        r#"x: "trace", y: "cycles", by: "core.warp_width", baseline: "core.warp_width=32.0""#;
    let (numbers, _) = plotted(RESULTS, &format!(r#"{chart}, filter: "queue=1""#));
    assert_eq!(numbers, "8,rock=0.5 8,tree=8 8,geomean=2");

    // A failure takes its trace out of every mean, so that they still compare.
    let (numbers, notes) = plotted(RESULTS, &format!(r#"{chart}, filter: "queue<4""#));
    assert_eq!(numbers, "8,rock=0.5 8,tree=8 8,geomean=0.5 16,rock=2 16,tree= 16,geomean=2");
    assert!(notes.contains("the geometric mean leaves out `tree`"), "{notes}");
}

#[test]
fn a_row_is_never_divided_by_the_baseline_of_other_settings() {
    let table = "trace,config,samples,cycles\nt,a,1,10\nt,b,1,20\nt,b,4,80\nu,a,1,0\nu,b,1,5\n";
    let chart = r#"x: "samples", y: "cycles", baseline: "config=a", filter: "config!=a""#;
    let (numbers, notes) = plotted(table, chart);
    assert_eq!(numbers, "t,1=2 t,4= u,1=");
    assert!(notes.contains("has no baseline") && notes.contains("is zero or null"), "{notes}");
}

#[test]
fn stacks_scale_as_wholes() {
    let chart =
        r#"x: "trace", y: ["lanes_live", "lanes_helper"], kind: Stacked, filter: "queue=1""#;
    let (shares, _) = plotted(RESULTS, &format!("{chart}, percent: true"));
    assert_eq!(shares, "rock=50 tree=16.6667 rock=50 tree=83.3333");
    // The totals are 1.5 and 3, whose mean √4.5 is cut into a third and two thirds.
    let (relative, _) = plotted(RESULTS, &format!(r#"{chart}, baseline: "queue=4""#));
    assert_eq!(relative, "rock=0.75 tree=0.5 geomean=0.7071 rock=0.75 tree=2.5 geomean=1.4142");
}

#[test]
fn a_logarithmic_axis_names_what_it_cannot_hold() {
    let (numbers, notes) =
        plotted("a,b\n0,1\n1,0\n2,3\n", r#"x: "a", y: "b", log_x: true, log_y: true"#);
    assert_eq!(numbers, "1= 2=3");
    assert!(notes.contains("`a` is not above zero") && notes.contains("`b` is not above zero"));
}

#[test]
fn a_table_from_a_spreadsheet_gives_the_same_chart() {
    let chart = r#"x: "name", y: "TIME""#;
    let saved = "\u{feff}My results\r\n\r\n\"name\"; time ;\r\n\"é\";1.5;\r\n;;\r\nb; 2 ;\r\n";
    assert!(
        draw(saved, chart).unwrap().bytes == draw("name,time\né,1.5\nb,2", chart).unwrap().bytes
    );
}
