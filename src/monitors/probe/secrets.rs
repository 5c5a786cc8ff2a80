//! Keeping secrets out of text that came from elsewhere: a response, a console, a library's error.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::Url;

use super::address::{self, REDACTED, is_sensitive_name};
use crate::base::text::one_line;

/// A shorter cookie is a setting, such as `consent=1`, and hiding it would garble every address.
const SHORTEST_CREDENTIAL: usize = 5;

/// The `Authorization` value for a URL's user and password, if it has them.
pub fn basic_authorization(url: &Url) -> Option<String> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let bytes: Vec<u8> = percent_decode_str(&pair).collect();
    Some(format!("Basic {}", BASE64_STANDARD.encode(bytes)))
}

/// The secrets of one run, in each spelling that a server is likely to echo.
#[derive(Clone, Default)]
pub struct Secrets {
    lowercase: BTreeSet<String>,
}

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        let form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let quoted = serde_json::Value::from(secret).to_string();
        let json = &quoted[1..quoted.len() - 1];
        let html = secret.replace('&', "&amp;").replace('<', "&lt;");
        let mut spellings = vec![
            secret.to_owned(),
            percent_decode_str(secret).decode_utf8_lossy().into_owned(),
            form.replace('+', "%20"),
            form,
            json.to_owned(),
            json.replace('/', "\\/"),
            html.replace('>', "&gt;").replace('"', "&quot;"),
            BASE64_STANDARD.encode(secret),
        ];
        // A URL's path and query each escape their own set of characters.
        if let Ok(mut url) = Url::parse("http://localhost/") {
            url.set_query(Some(secret));
            url.set_path(secret);
            spellings.extend(url.query().map(str::to_owned));
            spellings.push(url.path()[1..].to_owned());
        }
        spellings.retain(|spelling| !spelling.is_empty());
        self.lowercase
            .extend(spellings.iter().map(|text| text.to_ascii_lowercase()));
    }

    /// A header's whole value, and the part after `Bearer` or each `name=`.
    pub fn add_header(&mut self, value: &str) {
        self.add(value);
        for part in value.split(';') {
            if let Some((_, credential)) = part.trim().split_once([' ', '='])
                && credential.len() >= SHORTEST_CREDENTIAL
            {
                self.add(credential.trim_end_matches('='));
            }
        }
    }

    pub fn add_url(&mut self, url: &Url) {
        if let Some(header) = basic_authorization(url) {
            self.add_header(&header);
            self.add(url.username());
            self.add(url.password().unwrap_or_default());
        }
        for (name, value) in url.query_pairs() {
            if is_sensitive_name(&name) {
                self.add(&value);
            }
        }
    }

    /// Ignores case, because host names and percent escapes change theirs on the way.
    pub fn scrub(&self, text: &str) -> String {
        let lowercase = text.to_ascii_lowercase();
        let matches = self
            .lowercase
            .iter()
            .flat_map(|secret| lowercase.match_indices(secret));
        let found = BTreeSet::from_iter(matches.map(|(at, secret)| (at, at + secret.len())));
        let (mut clean, mut done) = (String::new(), 0);
        for (start, end) in found {
            if start >= done {
                clean.push_str(&text[done..start]);
                clean.push_str(REDACTED);
            }
            done = done.max(end);
        }
        clean.push_str(&text[done..]);
        address::without_credentials(&clean)
    }

    /// Scrubs before it shortens, because half of a secret would not be found.
    pub fn excerpt(&self, text: &str, most_chars: usize) -> String {
        one_line(&self.scrub(text), most_chars)
    }
}

#[test]
fn a_secret_is_found_in_each_spelling() {
    let mut secrets = Secrets::default();
    secrets.add("a/b c\"&d");
    for echoed in [
        "a/b c\"&d",
        "A%2fb%20c%22%26d",
        "a%2Fb+c%22%26d",
        "a/b%20c%22&d",
        r#"a\/b c\"&d"#,
        "a/b c&quot;&amp;d",
        "YS9iIGMiJmQ=",
    ] {
        assert_eq!(secrets.scrub(&format!("é {echoed}.")), "é [redacted].");
    }
}

#[test]
fn overlapping_secrets_leave_no_tail() {
    let mut secrets = Secrets::default();
    secrets.add("abcd");
    secrets.add("cdefgh");
    secrets.add("");
    assert_eq!(secrets.scrub("1 abcdefgh 2"), "1 [redacted] 2");
}

#[test]
fn the_credential_inside_a_header_is_a_secret_too() {
    let mut secrets = Secrets::default();
    secrets.add_header("Bearer tok123");
    secrets.add_header("sid=one11; csrf=two22; consent=1");
    assert_eq!(secrets.scrub("tok123,two22,1"), "[redacted],[redacted],1");
}
