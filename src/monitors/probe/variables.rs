//! `${NAME}` in a URL, header or body. Every such value is treated as a secret.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::address;
use super::secrets::{self, Secrets};

/// An escaped `$${`, a variable, or a `${` that is neither.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?").unwrap());

pub fn names(text: &str) -> impl Iterator<Item = String> {
    REFERENCE
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.as_str().to_owned()))
}

pub struct Variables<'a> {
    pub environment: &'a dyn Fn(&str) -> Option<String>,
    pub secrets: Secrets,
}

impl Variables<'_> {
    pub fn expand(&mut self, text: &str) -> Result<String> {
        let (mut expanded, mut done) = (String::new(), 0);
        for found in REFERENCE.captures_iter(text) {
            let whole = found.get_match();
            expanded.push_str(&text[done..whole.start()]);
            done = whole.end();
            if whole.as_str() == "$${" {
                expanded.push_str("${");
                continue;
            }
            let name = found
                .get(1)
                .context("write a variable as ${NAME}, and a literal ${ as $${")?
                .as_str();
            // GitHub Actions passes a secret that does not exist as an empty string.
            let value = (self.environment)(name)
                .filter(|value| !value.trim().is_empty())
                .with_context(|| {
                    format!("the variable {name} is unset or empty; set it in the environment")
                })?;
            // A secret pasted or read from a file often ends in a line break.
            let value = value.trim_end_matches(['\r', '\n']);
            self.secrets.add(value);
            // Of a whole address, an error quotes only the host, and a server only the path.
            if let Ok(url) = address::parse(value) {
                self.secrets.add(url.host_str().unwrap_or_default());
                self.secrets.add(url.path().trim_matches('/'));
            }
            expanded.push_str(value);
        }
        Ok(expanded + &text[done..])
    }

    pub fn add_header(&mut self, to: &mut HeaderMap, name: &str, value: &str) -> Result<()> {
        let parsed = HeaderName::try_from(name)
            .context("a header's name has only letters, digits and dashes")?;
        let value = self.expand(value)?;
        if secrets::is_sensitive_name(name) {
            self.secrets.add_header(&value);
        }
        let earlier = to.try_insert(parsed, header_value(&value)?)?;
        ensure!(earlier.is_none(), "{name} is given twice; keep one");
        Ok(())
    }
}

pub fn header_value(text: &str) -> Result<HeaderValue> {
    HeaderValue::try_from(text.trim()).or_else(|_| {
        bail!("the value holds a line break or control character; write it on one line")
    })
}

#[test]
fn values_are_put_in_once_and_the_escape_is_kept() {
    let environment = |name: &str| (name == "A").then(|| "${B}\n".to_owned());
    let mut variables = Variables {
        environment: &environment,
        secrets: Secrets::default(),
    };
    assert_eq!(
        variables.expand("$A ${A} $${A} $").unwrap(),
        "$A ${B} ${A} $"
    );
    for bad in ["${B}", "${A", "${A:-x}", "${{ secrets.A }}"] {
        assert!(variables.expand(bad).is_err(), "{bad}");
    }
}
