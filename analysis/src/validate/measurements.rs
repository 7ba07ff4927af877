//! A table of what a GPU did on some scenes.

use crate::{Error, Result, sheet::Sheet, suite::files};
use fragsim_import::wording;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The counts that a table may hold, named like the simulator's counters.
pub const COUNT_COLUMNS: [&str; 5] =
    ["triangles", "samples_passed", "fragments_shaded", "quads_shaded", "warps"];

/// The one CSV file in `folder`.
pub fn find_table(folder: &Path) -> Result<PathBuf> {
    match &files(folder, "csv")?[..] {
        [table] => Ok(table.clone()),
        [] => Err(Error::at(
            folder.display(),
            "there is no table of measurements (.csv) here; name one with --table",
        )),
        _ => Err(Error::at(
            folder.display(),
            "there are several tables (.csv) here; choose one with --table",
        )),
    }
}

/// What a GPU did on one scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The time of the draws, which is above zero.
    pub microseconds: f64,
    /// Those of [`COUNT_COLUMNS`] that were measured.
    pub counts: BTreeMap<&'static str, u64>,
}

/// Reads a table of measurements, by scene name. Columns that it does not know are ignored.
pub fn read_table(path: &Path) -> Result<BTreeMap<String, Row>> {
    let sheet = Sheet::read(path)?;
    let columns = Columns::new(&Vec::from_iter(sheet.names.iter().map(|name| name.to_lowercase())))
        .map_err(|cause| Error::at(format!("{}:{}", path.display(), sheet.names_line), cause))?;
    let mut rows = BTreeMap::new();
    for at in sheet.rows().filter(|&at| !sheet.cell(at, 0).starts_with('#')) {
        sheet.check_width(at, 0)?;
        let (scene, row) =
            columns.row(|column| sheet.cell(at, column)).map_err(|cause| sheet.error(at, cause))?;
        if rows.insert(scene.to_string(), row).is_some() {
            return Err(sheet.error(at, format!("the scene `{scene}` has a row already")));
        }
    }
    Ok(rows)
}

/// Where each known column lies.
struct Columns {
    scene: usize,
    microseconds: usize,
    counts: Vec<(&'static str, usize)>,
}

impl Columns {
    fn new(headings: &[String]) -> Result<Self, String> {
        let find =
            |name: &str| headings.iter().position(|heading| heading.replace(' ', "_") == name);
        let require = |name: &str| {
            find(name).ok_or_else(|| match wording::closest(name, headings) {
                Some(heading) if headings.len() > 1 => {
                    format!("there is no column `{name}`; is `{heading}` a slip for it?")
                }
                _ => format!("there is no column `{name}`; the first row must name the columns"),
            })
        };
        let counts = COUNT_COLUMNS.iter().filter_map(|&name| Some((name, find(name)?))).collect();
        Ok(Self { scene: require("scene")?, microseconds: require("microseconds")?, counts })
    }

    fn row<'a>(&self, cell: impl Fn(usize) -> &'a str) -> Result<(&'a str, Row), String> {
        let (scene, time) = (cell(self.scene), cell(self.microseconds));
        let microseconds = time.parse().ok().filter(|time: &f64| time.is_finite() && *time > 0.0);
        let microseconds = microseconds.ok_or_else(|| {
            format!(
                "the time of `{scene}` is `{time}`, but must be a number above zero, written like 1234.5"
            )
        })?;
        let measured = self.counts.iter().filter(|count| !cell(count.1).is_empty());
        let counts = measured.map(|&(name, column)| match cell(column).parse::<f64>() {
            Ok(count) if count >= 0.0 && count.fract() == 0.0 && !may_be_grouped(cell(column)) => {
                Ok((name, count as u64))
            }
            _ => Err(format!(
                "`{name}` is `{}`, but must be empty or a whole number, written like 1200",
                cell(column)
            )),
        });
        Ok((scene, Row { microseconds, counts: counts.collect::<Result<_, _>>()? }))
    }
}

/// Much of the world writes 128000 as `128.000`.
fn may_be_grouped(count: &str) -> bool {
    count.strip_suffix(".000").is_some_and(|first| first.len() <= 3 && first != "0")
}
