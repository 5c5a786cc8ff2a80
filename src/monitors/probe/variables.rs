//! `${NAME}` in a URL, header or body. Every such value is treated as a secret.

use anyhow::{Context, Result, ensure};
use regex::{CaptureMatches, regex};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::address;
use super::secrets::Secrets;

/// `None` if it is blank too: GitHub Actions passes a secret that does not exist as an empty string.
pub fn from_environment(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty())
}

/// Each is an escaped `$${`, a variable, or a `${` that is neither.
fn references(text: &str) -> CaptureMatches<'static, '_> {
    regex!(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?").captures_iter(text)
}

pub fn names(text: &str) -> impl Iterator<Item = String> {
    references(text).filter_map(|found| Some(found.get(1)?.as_str().to_owned()))
}

pub fn expand(text: &str, secrets: &mut Secrets) -> Result<String> {
    expand_with(from_environment, text, secrets)
}

fn expand_with(
    lookup: fn(&str) -> Option<String>,
    text: &str,
    secrets: &mut Secrets,
) -> Result<String> {
    let (mut expanded, mut done) = (String::new(), 0);
    for found in references(text) {
        let whole = found.get_match();
        expanded.push_str(&text[done..whole.start()]);
        done = whole.end();
        if whole.as_str() == "$${" {
            expanded.push_str("${");
            continue;
        }
        let advice = "write a variable as ${NAME}, and a literal ${ as $${";
        let name = found.get(1).context(advice)?.as_str();
        let value = lookup(name).with_context(|| {
            format!("the variable {name} is unset or empty; set it in the environment")
        })?;
        // A secret pasted or read from a file often ends in a line break.
        let value = value.trim_end_matches(['\r', '\n']);
        secrets.add(value);
        // Of a whole address, an error quotes only the host, and a server only the path.
        if let Ok(url) = address::parse(value) {
            secrets.add(url.host_str().unwrap_or_default());
            secrets.add(url.path().trim_matches('/'));
        }
        expanded.push_str(value);
    }
    Ok(expanded + &text[done..])
}

pub fn add_header(
    to: &mut HeaderMap,
    name: &str,
    value: &str,
    secrets: &mut Secrets,
) -> Result<()> {
    let parsed = HeaderName::try_from(name)
        .context("a header's name has only letters, digits and dashes")?;
    let value = expand(value, secrets)?;
    if address::is_sensitive_name(name) {
        secrets.add_header(&value);
    }
    let earlier = to.try_insert(parsed, header_value(&value)?)?;
    ensure!(earlier.is_none(), "{name} is given twice; keep one");
    Ok(())
}

pub fn header_value(text: &str) -> Result<HeaderValue> {
    let value = HeaderValue::try_from(text.trim()).ok();
    value.context("the value holds a line break or control character; write it on one line")
}

#[test]
fn values_are_put_in_once_and_the_escape_is_kept() {
    let lookup = |name: &str| (name == "A").then(|| "${B}\n".to_owned());
    let expand = |text| expand_with(lookup, text, &mut Secrets::default());
    assert_eq!(expand("$A ${A} $${A} $").unwrap(), "$A ${B} ${A} $");
    for bad in ["${B}", "${A", "${A:-x}", "${{ secrets.A }}"] {
        assert!(expand(bad).is_err(), "{bad}");
    }
}
