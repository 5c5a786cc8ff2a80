//! Tables for a terminal.

use comfy_table::{CellAlignment, Table, presets};

use crate::text::escape;

/// The columns for which `is_numeric` holds are set to the right.
pub(crate) fn table(
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
    is_numeric: impl Fn(usize) -> bool,
) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(header.iter().map(|name| escape::terminal(name)));
    for row in rows {
        table.add_row(row.iter().map(|cell| escape::terminal(cell)));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if is_numeric(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt() + "\n"
}
