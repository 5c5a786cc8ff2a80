//! Turns plain result structs into terminal text, Markdown and HTML.

pub(crate) mod escape;

use anyhow::{Context, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value};
use serde::Serialize;

/// Renders one template. Every value is escaped for the format that `name` ends in:
/// `.md`, `.html`, or anything else for a terminal. `|safe` opts out.
pub(crate) fn template(name: &str, source: &str, context: &impl Serialize) -> Result<String> {
    environment()?
        .render_named_str(name, source, Value::from(Serde(context)))
        .with_context(|| format!("cannot render {name}"))
}

fn environment() -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    // Any mode but None marks a macro's output as already escaped; the formatter picks the real one.
    environment.set_auto_escape_callback(|_| minijinja::AutoEscape::Html);
    environment.set_formatter(|out, state, value| {
        let text = value.to_string();
        let shown = match state.name().rsplit('.').next() {
            _ if value.is_safe() => text,
            Some("md") => escape::markdown(&text),
            Some("html") => escape::html(&text),
            _ => escape::terminal(&text),
        };
        Ok(out.write_str(&shown)?)
    });
    Ok(environment)
}
