//! Where the binner puts triangles and lists.

use crate::work::bins::RecordLines;
use crate::work::geometry::PrimitiveRef;
use fragsim_shader::LaneMask;
use std::ops::Range;

/// Records and lists both grow a line at a time.
pub struct ParameterBuffer {
    pub lines: Range<u32>,
    pub next_line: u32,
    /// The line that records are filling, and the bytes left in it.
    record_line: u32,
    record_room: u32,
    /// The chunk of vertices that the last triangle used, and those of them that are stored.
    stored: (u64, LaneMask),
}

impl ParameterBuffer {
    pub fn new(lines: Range<u32>) -> Self {
        Self {
            next_line: lines.start,
            record_line: lines.start,
            record_room: 0,
            stored: (0, LaneMask::NONE),
            lines,
        }
    }

    pub fn new_line(&mut self) -> u32 {
        self.next_line += 1;
        self.next_line - 1
    }

    /// How many of a triangle's vertices no earlier triangle has stored.
    pub fn new_vertices(&mut self, primitive: &PrimitiveRef) -> u32 {
        if self.stored.0 != primitive.vertices().chunk {
            self.stored = (primitive.vertices().chunk, LaneMask::NONE);
        }
        let before = self.stored.1.count();
        primitive
            .triangle
            .corners
            .into_iter()
            .for_each(|corner| self.stored.1.add_group(corner.into(), 1, 1));
        self.stored.1.count() - before
    }

    /// Places a record in what is left of the line being filled, and then in new ones.
    pub fn add_record(&mut self, bytes: u32, line_bytes: u32) -> RecordLines {
        let shared = (self.record_room > 0).then_some(self.record_line);
        let first_new = self.next_line;
        if bytes > self.record_room {
            let lines = (bytes - self.record_room).div_ceil(line_bytes);
            self.next_line += lines;
            (self.record_line, self.record_room) =
                (self.next_line - 1, self.record_room + lines * line_bytes);
        }
        self.record_room -= bytes;
        (shared, first_new..self.next_line)
    }
}
