//! A table of finished text, for a terminal.

use std::fmt;

use comfy_table::{CellAlignment, presets};

use crate::base::escape;

pub struct Table(comfy_table::Table);

impl Table {
    /// The columns for which `is_numeric` holds are set to the right.
    pub fn new(
        header: &[&str],
        rows: impl Iterator<Item = Vec<String>>,
        is_numeric: impl Fn(usize) -> bool,
    ) -> Self {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(header.iter().map(|name| escape::terminal(name)));
        for row in rows {
            table.add_row(row.iter().map(|cell| escape::terminal(cell)));
        }
        for (index, column) in table.column_iter_mut().enumerate().take(header.len()) {
            column.set_padding((0, 2));
            if is_numeric(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Self(table)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}", self.0.trim_fmt())
    }
}
