//! What a page shows. It holds the page's own text, so it is never stored or printed.

use std::collections::BTreeMap;

use scraper::{ElementRef, Html, Node, Selector};
use serde::Deserialize;
use serde_json::Value;

const UNSHOWN: [&str; 7] = [
    "head", "title", "script", "style", "noscript", "template", "datalist",
];
const MEDIA: [&str; 8] = [
    "img", "svg", "canvas", "video", "iframe", "embed", "object", "input",
];

/// `browser/view.js` gives the same of a rendered page.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct View {
    pub title: String,
    /// Each `h1`, and then each `h2` and alert.
    pub headings: Vec<String>,
    /// Each run of text between tags.
    pub texts: Vec<String>,
    /// Each element's tag after its parent's, or the keys of JSON.
    pub outline: Vec<String>,
    /// In the browser, the elements that apps usually render into, and whether each shows anything.
    pub mounts: BTreeMap<String, bool>,
    /// Pictures, frames and fields.
    pub has_media: bool,
    pub has_scripts: bool,
    /// For each selector that was asked about.
    pub matches: Vec<bool>,
}

impl View {
    /// As it would look with no script run and no style sheet loaded. `None` for a file that is no page.
    pub(crate) fn of_body(content_type: &str, body: &str, selectors: &[String]) -> Option<Self> {
        let is = |kind: &str| content_type.to_ascii_lowercase().contains(kind);
        if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(body) {
            return Some(Self::of_json(&json));
        }
        if is("text/plain") {
            return Some(Self {
                texts: body.lines().map(str::to_owned).collect(),
                ..Self::default()
            });
        }
        (content_type.is_empty() || is("html") || is("xml") || is("json"))
            .then(|| Self::of_html(&Html::parse_document(body), selectors))
    }

    fn of_json(json: &Value) -> Self {
        let (mut view, mut pending) = (Self::default(), vec![json]);
        while let Some(value) = pending.pop() {
            match value {
                Value::Object(members) => {
                    view.outline.extend(members.keys().cloned());
                    view.texts.extend(members.keys().cloned());
                    pending.extend(members.values());
                }
                Value::Array(items) => pending.extend(items),
                Value::String(text) => view.texts.push(text.clone()),
                _ => {}
            }
        }
        view
    }

    fn of_html(page: &Html, selectors: &[String]) -> Self {
        let found = |selector: &str| -> Vec<ElementRef> {
            Selector::parse(selector).map_or(Vec::new(), |parsed| page.select(&parsed).collect())
        };
        let text = |element: &ElementRef| element.text().collect::<String>();
        let mut view = Self {
            title: found("head > title").first().map(text).unwrap_or_default(),
            has_scripts: !found("script").is_empty(),
            matches: selectors.iter().map(|one| !found(one).is_empty()).collect(),
            ..Self::default()
        };
        let (mut pending, mut lesser) = (vec![(*page.root_element(), "")], Vec::new());
        while let Some((node, parent)) = pending.pop() {
            if let Node::Text(text) = node.value() {
                view.texts.push(text.to_string());
            }
            let Some(element) = ElementRef::wrap(node).filter(is_shown) else {
                continue;
            };
            let tag = element.value().name();
            view.outline.push(format!("{parent} {tag}"));
            view.has_media |= MEDIA.contains(&tag);
            if tag == "h1" {
                view.headings.push(text(&element));
            } else if tag == "h2" || element.attr("role") == Some("alert") {
                lesser.push(text(&element));
            }
            pending.extend(node.children().rev().map(|child| (child, tag)));
        }
        view.headings.extend(lesser);
        view
    }
}

fn is_shown(element: &ElementRef) -> bool {
    let style = element.attr("style").unwrap_or_default().replace(' ', "");
    // A streamed page sends its content hidden, for a script to move into place.
    let is_streamed = element.attr("id").is_some_and(|id| id.starts_with("S:"));
    !UNSHOWN.contains(&element.value().name())
        && (element.attr("hidden").is_none() || is_streamed)
        && !style.contains("display:none")
}

/// Why HTTP mode cannot use it, if so.
pub(crate) fn check_selector(selector: &str) -> anyhow::Result<()> {
    anyhow::ensure!(
        Selector::parse(selector).is_ok(),
        "--expect-selector {selector:?} is not a CSS selector that HTTP mode knows; write one such as '#cart' or 'main .price'"
    );
    Ok(())
}
