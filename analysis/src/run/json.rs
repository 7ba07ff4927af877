//! The layout of `stats.json`: indented down to the passes, with each draw on one line.

use serde_json::ser::{Formatter, PrettyFormatter};
use std::io::{Result, Write};

/// The depth of a pass's members, counting the run's own as 1.
const PASS_DEPTH: usize = 5;

#[derive(Default)]
pub struct Layout {
    pretty: PrettyFormatter<'static>,
    depth: usize,
    /// The depth of the object that is being written on one line.
    line_depth: Option<usize>,
}

impl Layout {
    /// Writes `bare` inside a line, and otherwise does as the indenting formatter does.
    fn either<Out: ?Sized + Write>(
        &mut self,
        out: &mut Out,
        bare: &str,
        pretty: impl FnOnce(&mut PrettyFormatter<'static>, &mut Out) -> Result<()>,
    ) -> Result<()> {
        match self.line_depth {
            Some(_) => out.write_all(bare.as_bytes()),
            None => pretty(&mut self.pretty, out),
        }
    }
}

fn comma(is_first: bool) -> &'static str {
    if is_first { "" } else { "," }
}

impl Formatter for Layout {
    fn begin_object<Out: ?Sized + Write>(&mut self, out: &mut Out) -> Result<()> {
        self.depth += 1;
        self.line_depth = self.line_depth.or((self.depth > PASS_DEPTH).then_some(self.depth));
        self.either(out, "{", Formatter::begin_object)
    }

    fn end_object<Out: ?Sized + Write>(&mut self, out: &mut Out) -> Result<()> {
        self.either(out, "}", Formatter::end_object)?;
        self.line_depth.take_if(|depth| *depth == self.depth);
        self.depth -= 1;
        Ok(())
    }

    fn begin_object_key<Out: ?Sized + Write>(&mut self, out: &mut Out, first: bool) -> Result<()> {
        self.either(out, comma(first), |pretty, out| pretty.begin_object_key(out, first))
    }

    fn begin_object_value<Out: ?Sized + Write>(&mut self, out: &mut Out) -> Result<()> {
        self.either(out, ":", Formatter::begin_object_value)
    }

    fn end_object_value<Out: ?Sized + Write>(&mut self, out: &mut Out) -> Result<()> {
        self.either(out, "", Formatter::end_object_value)
    }

    fn begin_array<Out: ?Sized + Write>(&mut self, out: &mut Out) -> Result<()> {
        self.depth += 1;
        self.either(out, "[", Formatter::begin_array)
    }

    fn end_array<Out: ?Sized + Write>(&mut self, out: &mut Out) -> Result<()> {
        self.depth -= 1;
        self.either(out, "]", Formatter::end_array)
    }

    fn begin_array_value<Out: ?Sized + Write>(&mut self, out: &mut Out, first: bool) -> Result<()> {
        self.either(out, comma(first), |pretty, out| pretty.begin_array_value(out, first))
    }

    fn end_array_value<Out: ?Sized + Write>(&mut self, out: &mut Out) -> Result<()> {
        self.either(out, "", Formatter::end_array_value)
    }
}
