//! How times and changes are written.

pub fn seconds(milliseconds: Option<f64>) -> String {
    milliseconds.map_or("-".to_owned(), |time| format!("{:.3}s", time / 1000.0))
}

pub fn percent_change(ratio: f64) -> String {
    format!("{:+}%", ((ratio - 1.0) * 100.0).round() as i64)
}
