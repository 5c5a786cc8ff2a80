//! A table of finished text, for a terminal or a page.

use std::fmt;

use comfy_table::{CellAlignment, presets};
use serde::Serialize;

use crate::base::escape;

#[derive(Serialize)]
pub struct Table {
    /// A name that starts with ">" is of a column of numbers, as in the templates.
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// The columns for which `is_numeric` holds are set to the right.
    pub fn new(
        header: &[&str],
        rows: impl Iterator<Item = Vec<String>>,
        is_numeric: impl Fn(usize) -> bool,
    ) -> Self {
        let column = |(index, name)| format!("{}{name}", if is_numeric(index) { '>' } else { ' ' });
        Self {
            columns: header.iter().enumerate().map(column).collect(),
            rows: rows.collect(),
        }
    }

    pub(super) fn lines(&self) -> Vec<String> {
        self.to_string().lines().map(str::to_owned).collect()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table
            .load_style(presets::NOTHING)
            .set_header(self.columns.iter().map(|name| escape::terminal(&name[1..])));
        for row in &self.rows {
            table.add_row(row.iter().map(|cell| escape::terminal(cell)));
        }
        for (name, column) in self.columns.iter().zip(table.column_iter_mut()) {
            column.set_padding((0, 2));
            if name.starts_with('>') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        writeln!(out, "{}", table.trim_fmt())
    }
}
