//! A page that now ends at another address, and whether a visitor would mind.

use regex::regex;
use url::Url;

use super::content::wall::{is_same_host, is_sign_in_address};
use super::measurement::Measurement;
use super::signature;

/// The usual address and the new one, unless the baseline ended there too.
pub fn of<'a>(baseline: &'a Measurement, cycle: &'a Measurement) -> Option<(&'a str, &'a str)> {
    let (before, after) = (baseline.pages.first()?, cycle.pages.first()?);
    let kind = signature::of_address(after);
    let is_known = (baseline.pages.iter()).any(|page| signature::of_address(page) == kind);
    (!is_known).then_some((before, after))
}

/// The same page on another host may be a staging copy, and without TLS it is worse in itself.
pub fn is_harmless(before: &str, after: &str, is_same_page: bool) -> bool {
    let (Ok(before), Ok(after)) = (Url::parse(before), Url::parse(after)) else {
        return false;
    };
    let has_lost_tls = before.scheme() == "https" && after.scheme() != "https";
    // The same path, or that behind a language such as `/pt-BR`, is harmless even with no steady text.
    let bare = regex!("^/[a-z]{2}([-_][A-Za-z]{2,4})?(/|$)").replace(after.path(), "/");
    let [path, bare, usual] =
        [after.path(), &bare, before.path()].map(|path| path.trim_end_matches('/'));
    let is_same_path = path == usual || bare == usual;
    is_same_host(&before, &after)
        && !has_lost_tls
        && (is_same_path || (is_same_page && !is_sign_in_address(after.path())))
}

#[test]
fn only_a_move_within_the_site_to_the_same_page_is_harmless() {
    for (after, is_same_page, expected) in [
        ("https://shop.test/pt-BR/teas/", false, true),
        ("https://www.shop.test/goods", true, true),
        ("https://shop.test/goods", false, false),
        ("https://shop.test/en/", false, false),
        ("https://shop.test/login", true, false),
        ("https://staging.shop.test/teas", true, false),
        ("http://shop.test/teas", true, false),
    ] {
        let found = is_harmless("https://shop.test/teas", after, is_same_page);
        assert_eq!(found, expected, "{after}");
    }
}
