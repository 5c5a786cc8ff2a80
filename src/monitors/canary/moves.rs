//! A page that now ends at another address, and whether a visitor would mind.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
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
    // That much is known even of a page with no steady text. What it shows is judged as ever.
    let is_same_path = [after.path(), &bare_path(&after)]
        .iter()
        .any(|path| path.trim_end_matches('/') == before.path().trim_end_matches('/'));
    is_same_host(&before, &after)
        && !has_lost_tls
        && (is_same_path || (is_same_page && !is_sign_in_address(after.path())))
}

/// Without a language such as `/en` or `/pt-BR`.
fn bare_path(url: &Url) -> Cow<'_, str> {
    static LANGUAGE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("^/[a-z]{2}([-_][A-Za-z]{2,4})?(/|$)").unwrap());
    LANGUAGE.replace(url.path(), "/")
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
        assert_eq!(
            is_harmless("https://shop.test/teas", after, is_same_page),
            expected,
            "{after}"
        );
    }
}
