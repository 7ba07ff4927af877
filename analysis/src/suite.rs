//! A folder of scenes, and a table of what a GPU did on them.

use crate::{Error, Result, table};
use fragsim_import::{extension, wording};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The counts that a table may hold, named like the simulator's counters.
pub const COUNT_COLUMNS: [&str; 5] =
    ["triangles", "samples_passed", "fragments_shaded", "quads_shaded", "warps"];

/// A scene file in a folder.
#[derive(Clone, Debug)]
pub struct SceneFile {
    /// The file's name without its extension.
    pub name: String,
    /// The file.
    pub path: PathBuf,
}

impl SceneFile {
    /// Where the scene's picture lies, from the folder of the table.
    pub fn picture_name(&self) -> String {
        format!("images/{}.png", self.name)
    }
}

/// The scenes in `folder/scenes`, or else in `folder`, whose names match the pattern `only`.
pub fn scenes(folder: &Path, only: Option<&str>) -> Result<Vec<SceneFile>> {
    let inner = folder.join("scenes");
    let folder = if inner.is_dir() { &inner } else { folder };
    let named = |path: PathBuf| SceneFile {
        name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
        path,
    };
    let mut scenes: Vec<_> = files(folder, "ron")?.into_iter().map(named).collect();
    if scenes.is_empty() {
        return Err(Error::at(folder.display(), "there are no scene files (.ron) here"));
    }
    if let Some(only) = only {
        let pattern = glob::Pattern::new(only)
            .map_err(|error| Error::at(format!("--only {only}"), error.msg))?;
        scenes.retain(|scene| pattern.matches(&scene.name));
        if scenes.is_empty() {
            return Err(Error::at(folder.display(), format!("no scene's name matches `{only}`")));
        }
    }
    Ok(scenes)
}

/// Sorted, and without hidden files.
fn files(folder: &Path, wanted_extension: &str) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(|error| Error::unreadable(folder, error))?.into_iter();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = visible
        .map(|entry| entry.path())
        .filter(|path| extension(path) == wanted_extension)
        .collect();
    paths.sort();
    Ok(paths)
}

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
    let bytes = std::fs::read(path).map_err(|error| Error::unreadable(path, error))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let mut lines = text.lines().zip(1..).filter(|(line, _)| {
        !line.starts_with('#') && !line.chars().all(|character| ",;\" \t".contains(character))
    });
    let refuse =
        |line: usize, cause: String| Error::at(format!("{}:{line}", path.display()), cause);
    let (headings, line) = lines.next().ok_or_else(|| refuse(1, "the table is empty".into()))?;
    let delimiter = headings.bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let cells = |line: &str| cells(line, delimiter);
    let columns =
        Columns::new(&cells(&headings.to_lowercase())).map_err(|cause| refuse(line, cause))?;
    let mut rows = BTreeMap::new();
    for (text, line) in lines {
        let (scene, row) = columns.row(&cells(text)).map_err(|cause| refuse(line, cause))?;
        if rows.insert(scene.clone(), row).is_some() {
            return Err(refuse(line, format!("the scene `{scene}` has a row already")));
        }
    }
    Ok(rows)
}

fn cells(line: &str, delimiter: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .from_reader(line.as_bytes());
    let record = reader.records().flatten().next().unwrap_or_default();
    record.iter().map(|cell| cell.trim().trim_matches('"').to_string()).collect()
}

/// Where each known column lies.
struct Columns {
    count: usize,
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
        Ok(Self {
            count: headings.len(),
            scene: require("scene")?,
            microseconds: require("microseconds")?,
            counts,
        })
    }

    fn row(&self, cells: &[String]) -> Result<(String, Row), String> {
        if cells.iter().skip(self.count).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "this row has {} cells, but there are {} columns",
                cells.len(),
                self.count
            ));
        }
        let cell = |column: usize| cells.get(column).map_or("", String::as_str);
        let (scene, time) = (table::name_in_cell(cell(self.scene)), cell(self.microseconds));
        let microseconds = time.parse().ok().filter(|time: &f64| time.is_finite() && *time > 0.0);
        let microseconds = microseconds.ok_or_else(|| {
            format!(
                "the time of `{scene}` is `{time}`, but must be a number above zero, such as 12.5"
            )
        })?;
        let measured = self.counts.iter().filter(|count| !cell(count.1).is_empty());
        let counts = measured.map(|&(name, column)| match cell(column).parse::<f64>() {
            Ok(count) if count >= 0.0 && count.fract() == 0.0 => Ok((name, count as u64)),
            _ => Err(format!(
                "`{name}` is `{}`, but must be empty or a whole number, such as 1200",
                cell(column)
            )),
        });
        Ok((scene.into(), Row { microseconds, counts: counts.collect::<Result<_, _>>()? }))
    }
}
