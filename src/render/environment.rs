//! The template engine. Every value is escaped for the format that a template's name ends in:
//! `.md`, `.html`, `.plain` for text that goes on into JSON, or anything else for a terminal.
//! `|safe` opts out.

use std::sync::OnceLock;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use serde::Serialize;

use super::filters;
use crate::base::escape;

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// Renders the file of this name in `templates/`.
pub fn text(name: &str, context: &impl Serialize) -> Result<String> {
    fill(name, Serde(context).into())
}

pub(super) fn fill(name: &str, context: Value) -> Result<String> {
    let template = environment(name).get_template(name);
    let rendered = template.and_then(|template| template.render(context));
    rendered.with_context(|| format!("cannot render {name}"))
}

pub(super) fn source(name: &str) -> Option<&'static str> {
    TEMPLATES.get_file(name)?.contents_utf8()
}

fn environment(name: &str) -> &'static Environment<'static> {
    static BUILT: [OnceLock<Environment>; 4] = [const { OnceLock::new() }; 4];
    let (place, escape): (_, fn(&str) -> String) = match name.rsplit('.').next() {
        Some("md") => (0, escape::markdown),
        Some("html") => (1, escape::html),
        Some("plain") => (2, str::to_owned),
        _ => (3, escape::terminal),
    };
    BUILT[place].get_or_init(|| {
        let (mut environment, mut syntax) = (Environment::new(), SyntaxConfig::builder());
        let syntax = syntax
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true);
        environment.set_syntax(syntax.build().expect("the delimiters are the default ones"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        // Any mode but None marks a macro's output as already escaped; the formatter does the escaping.
        environment.set_auto_escape_callback(|_| AutoEscape::Html);
        environment.set_formatter(move |out, _, value| {
            let text = value.to_string();
            Ok(out.write_str(&if value.is_safe() { text } else { escape(&text) })?)
        });
        environment.set_loader(|name| Ok(source(name).map(str::to_owned)));
        filters::add_to(&mut environment);
        environment
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_template_parses() {
        let folders = TEMPLATES.dirs().chain([&TEMPLATES]);
        for file in folders.flat_map(Dir::files) {
            let name = file.path().to_str().unwrap().replace('\\', "/");
            if !name.ends_with(".js") {
                environment(&name).get_template(&name).unwrap();
            }
        }
    }
}
