//! When two errors or two addresses are the same one, though their ids and hashes differ.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Words this long with a digit in them are ids or hashes. Shorter ones are `v2`, `h1` or `utf8`.
const ID_LENGTH: usize = 6;

/// Ids and bundle hashes aside. Short numbers stay, since `/1.png` and `/2.png` are two files.
pub fn of_address(address: &str) -> String {
    static UUID: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap());
    static BUNDLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)([-.])([\w-]{8}|[[:alnum:]]{6,})(\.(?:chunk\.|min\.)?(?:m?js|css)\b)")
            .unwrap()
    });
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("[[:alnum:]]+").unwrap());
    let has_digit = |word: &str| word.contains(|c: char| c.is_ascii_digit());

    let address = UUID.replace_all(address, "#");
    // Some bundlers' hashes are base64, and may have no digit at all.
    let address = BUNDLE.replace_all(&address, |found: &Captures| {
        if has_digit(&found[2]) || found[2].contains(|c: char| c.is_ascii_uppercase()) {
            format!("{}#{}", &found[1], &found[3])
        } else {
            found[0].to_owned()
        }
    });
    WORD.replace_all(&address, |found: &Captures| {
        let word = &found[0];
        let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_id = word.len() >= ID_LENGTH && (has_digit(word) || is_hex);
        if is_id { "#" } else { word }.to_owned()
    })
    .into_owned()
}

/// Ids, bundle hashes and all numbers aside.
pub fn of_message(message: &str) -> String {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(?:\b[0-9a-f]*[0-9][0-9a-f]*\b|[0-9#]+)(?:[.,][0-9#]+)*(?:ms)?").unwrap()
    });
    NUMBER.replace_all(&of_address(message), "#").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_numbers_and_hashes_do_not_make_a_new_error() {
        for (before, after) in [
            ("user 7 not found", "user 1234567 not found"),
            ("took 12.5ms", "took 1300ms"),
            ("id 3fa8", "id 9c01"),
            (
                "chunk main.3f9a1c2b.js failed",
                "chunk main.deadbeef.js failed",
            ),
            ("/index-BxKqZwPa.js:1:20", "/index-C_9-xQ2e.js:14:7"),
            (
                "trace 0b0e5c1e-aaaa-4bbb-8ccc-ddddeeeeffff",
                "trace 7c9e6679-7425-40de-944b-e07fc1f90ae7",
            ),
        ] {
            assert_eq!(of_message(before), of_message(after));
        }
    }

    #[test]
    fn different_things_stay_different() {
        assert_ne!(
            of_message("cart is not defined"),
            of_message("user is not defined")
        );
        assert_ne!(
            of_address("/app-checkout.js"),
            of_address("/app-settings.js")
        );
        assert_ne!(of_address("/img/1.png"), of_address("/img/2.png"));
    }
}
