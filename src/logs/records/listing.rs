//! The files that a search's output shows lines of.

use super::paths::file_key;

const MOST_PATH_BYTES: usize = 400;

/// Whether output starts as a search's does, with `path:`. It holds for JSON's escaped form too.
pub fn is_listing(output: &[u8]) -> bool {
    let after_drive = if matches!(output, [_, b':', b'\\' | b'/', ..]) {
        &output[2..]
    } else {
        output
    };
    let is_in_path = |byte: &&u8| !byte.is_ascii_whitespace() && !b":\"".contains(byte);
    let length = after_drive
        .iter()
        .take(MOST_PATH_BYTES)
        .take_while(is_in_path)
        .count();
    after_drive.get(length) == Some(&b':') && after_drive[..length].contains(&b'.')
}

fn listed_path(line: &str) -> Option<&str> {
    let colon = line.match_indices(':').find(|(at, _)| *at > 1)?.0;
    is_listing(line.as_bytes()).then(|| &line[..colon])
}

pub fn listed_paths(output: &str) -> Vec<&str> {
    let lines = is_listing(output.as_bytes()).then(|| output.lines());
    let mut paths = Vec::from_iter(lines.into_iter().flatten().filter_map(listed_path));
    paths.dedup();
    paths
}

pub fn listed_files(output: &str, cwd: Option<&str>) -> Vec<i64> {
    let paths = listed_paths(output).into_iter();
    paths.map(|path| file_key(cwd, path)).collect()
}
