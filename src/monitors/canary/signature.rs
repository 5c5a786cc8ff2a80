//! When two errors or two addresses are the same one, though their ids and hashes differ.

use regex::{Captures, regex};

/// Words this long with a digit in them are ids or hashes. Shorter ones are `v2`, `h1` or `utf8`.
const ID_LENGTH: usize = 6;

/// Ids and bundle hashes aside. Short numbers stay, since `/1.png` and `/2.png` are two files.
pub fn of_address(address: &str) -> String {
    let uuid = regex!(r"(?i-u)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
    let bundle =
        regex!(r"(?-u)([-.])([\w-]{8}|[[:alnum:]]{6,})(\.(?:chunk\.|min\.)?(?:m?js|css)\b)");
    let address = uuid.replace_all(address, "#");
    // Some bundlers' hashes are base64, and may have a capital but no digit.
    let address = bundle.replace_all(&address, |found: &Captures| {
        match regex!("[0-9A-Z]").is_match(&found[2]) {
            true => format!("{}#{}", &found[1], &found[3]),
            false => found[0].to_owned(),
        }
    });
    let without_id = |found: &Captures| {
        let word = &found[0];
        let is_id = word.len() >= ID_LENGTH && regex!("[0-9]|^[[:xdigit:]]+$").is_match(word);
        if is_id { "#" } else { word }.to_owned()
    };
    regex!("[[:alnum:]]+")
        .replace_all(&address, without_id)
        .into_owned()
}

/// Ids, bundle hashes and all numbers aside.
pub fn of_message(message: &str) -> String {
    let number = regex!(r"(?-u)(?:\b[0-9a-f]*[0-9][0-9a-f]*\b|[0-9#]+)(?:[.,][0-9#]+)*(?:ms)?");
    number.replace_all(&of_address(message), "#").into_owned()
}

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
    let [cart, user] = ["cart is not defined", "user is not defined"].map(of_message);
    assert_ne!(cart, user);
    let [checkout, settings] = ["/app-checkout.js", "/app-settings.js"].map(of_address);
    assert_ne!(checkout, settings);
    assert_ne!(of_address("/img/1.png"), of_address("/img/2.png"));
}
