//! Parsing a URL to probe, and showing one without its credentials.

use anyhow::{Result, anyhow, ensure};
use regex::{Captures, regex};
use url::Url;

pub const REDACTED: &str = "[redacted]";

/// Whether a header or query parameter of this name is likely to carry a credential.
pub fn is_sensitive_name(name: &str) -> bool {
    let sensitive = regex!(
        "auth|token|secret|passw|credential|signature|cookie|session|bypass|key$|^(sig|pwd|pass|jwt|code)$"
    );
    let name = name.to_ascii_lowercase();
    sensitive.is_match(&name) && name != "author"
}

/// The error never quotes `text`, which may hold a password.
pub fn parse(text: &str) -> Result<Url> {
    let text = text.trim();
    ensure!(
        regex!("(?i-u)^https?://").is_match(text),
        "the URL must start with http:// or https://"
    );
    // The parser would drop these silently, and probe some other address.
    ensure!(
        !text.contains(char::is_control),
        "the URL holds a line break or control character; write it on one line"
    );
    Url::parse(text).map_err(|error| {
        anyhow!("the URL is not valid ({error}); write it as https://host:port/path")
    })
}

/// `text` with the user, password and secret-looking query values taken out of any URL in it.
/// It works on text so that `${NAME}` stays as it was written.
pub fn without_credentials(text: &str) -> String {
    let text = regex!(r"://[^/?#\n]*@").replace_all(text, "://");
    let parameter = regex!(r#"([?&#])([^=&#?\s]+)=([^&#\s"]+)"#);
    let redact = |found: &Captures| match is_sensitive_name(&found[2]) {
        true => format!("{}{}={REDACTED}", &found[1], &found[2]),
        false => found[0].to_owned(),
    };
    parameter.replace_all(&text, redact).into_owned()
}

/// Scheme, host and path: what says which page this is. Queries carry session ids and tokens.
pub fn page(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

#[test]
fn credentials_go_and_the_rest_stays() {
    assert_eq!(
        without_credentials("https://me:p@s s@h.test/a@b?page=2&api_key=k1&v=${V}"),
        "https://h.test/a@b?page=2&api_key=[redacted]&v=${V}"
    );
}

#[test]
fn only_whole_web_addresses_parse() {
    for bad in "h.test localhost:80 ftp://h http:// http://a\nb http://h:99999".split(' ') {
        assert!(parse(bad).is_err(), "{bad}");
    }
    assert_eq!(parse(" HTTP://H.test ").unwrap().as_str(), "http://h.test/");
}
