//! Parsing a URL to probe, and showing one without its credentials.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::Regex;
use url::Url;

pub const REDACTED: &str = "[redacted]";

/// Whether a header or query parameter of this name is likely to carry a credential.
pub fn is_sensitive_name(name: &str) -> bool {
    const PARTS: [&str; 9] = [
        "auth",
        "token",
        "secret",
        "passw",
        "credential",
        "signature",
        "cookie",
        "session",
        "bypass",
    ];
    let name = name.to_ascii_lowercase();
    (PARTS.iter().any(|part| name.contains(part)) && name != "author")
        || name.ends_with("key")
        || ["sig", "pwd", "pass", "jwt", "code"].contains(&name.as_str())
}

/// The error never quotes `text`, which may hold a password.
pub fn parse(text: &str) -> Result<Url> {
    let text = text.trim();
    let scheme = text.split_once("://").map(|(scheme, _)| scheme);
    if !scheme.is_some_and(|s| s.eq_ignore_ascii_case("http") || s.eq_ignore_ascii_case("https")) {
        bail!("the URL must start with http:// or https://");
    }
    // The parser would drop these silently, and probe some other address.
    if text.contains(char::is_control) {
        bail!("the URL holds a line break or control character; write it on one line");
    }
    Url::parse(text).or_else(|error| {
        bail!("the URL is not valid ({error}); write it as https://host:port/path")
    })
}

/// `text` with the user, password and secret-looking query values taken out of any URL in it.
/// It works on text so that `${NAME}` stays as it was written.
pub fn without_credentials(text: &str) -> String {
    static USER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"://[^/?#\n]*@").unwrap());
    static PARAMETER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"([?&#])([^=&#?\s]+)=([^&#\s"]+)"#).unwrap());
    let text = USER.replace_all(text, "://");
    PARAMETER
        .replace_all(&text, |found: &regex::Captures| {
            if is_sensitive_name(&found[2]) {
                format!("{}{}={REDACTED}", &found[1], &found[2])
            } else {
                found[0].to_owned()
            }
        })
        .into_owned()
}

/// Scheme, host and path: what says which page this is. Queries carry session ids and tokens.
pub fn page(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_the_rest_stays() {
        assert_eq!(
            without_credentials("https://me:p@s s@h.test/a@b?page=2&api_key=k1&v=${V}"),
            "https://h.test/a@b?page=2&api_key=[redacted]&v=${V}"
        );
    }

    #[test]
    fn only_whole_web_addresses_parse() {
        for bad in [
            "h.test",
            "localhost:80",
            "ftp://h",
            "http://",
            "http://a\nb",
            "http://h:99999",
        ] {
            assert!(parse(bad).is_err(), "{bad}");
        }
        assert_eq!(parse(" HTTP://H.test ").unwrap().as_str(), "http://h.test/");
    }
}
