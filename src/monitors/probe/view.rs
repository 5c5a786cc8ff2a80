//! What a page shows. It holds the page's own text, so it is never stored or printed.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use scraper::{ElementRef, Html, Selector};
use serde::Deserialize;
use serde_json::Value;

use super::assets::Links;
use super::ending::{self, SourceEnding};
use crate::base::text::is_in;

const UNSHOWN: &str = "head title script style noscript template datalist";
const MEDIA: &str = "img svg canvas video iframe embed object input";

/// `browser/view.js` is handed these four too.
pub const QUOTED: &str =
    "code, kbd, samp, tt, var, q, blockquote, pre *, textarea, [v-cloak], [ng-cloak], [x-cloak]";
pub const FRAME: &str = "nav, aside, :is(header, footer):not(main *, article *), \
    [role=navigation], [role=banner], [role=contentinfo]";
/// The elements that apps usually render into, as `tag#id`.
pub const MOUNT: &str = r"^(main|app-root)#|^(div|section|article|body)#(root|main|content|(my|vue|react|ng)?[-_]?app|app[-_]?root|_+(next|nuxt|gatsby))$";
pub const CAPTCHA: &str = ".g-recaptcha, .h-captcha, .cf-turnstile, #px-captcha, #challenge-form, \
    iframe[src*=captcha-delivery], iframe[src*=_Incapsula_Resource]";

/// Text between two tags.
#[derive(Debug, Default, Deserialize)]
pub struct Run {
    pub text: String,
    pub role: TextRole,
    /// In the menus, header or footer around the main content.
    pub is_in_frame: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TextRole {
    #[default]
    Plain,
    Link,
    /// Code, a quotation, or a template that waits for its script.
    Quoted,
    /// In JSON or plain text.
    Data,
}

impl Run {
    fn of_data(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            role: TextRole::Data,
            is_in_frame: false,
        }
    }
}

/// What an element hands down to all within it.
#[derive(Clone, Default)]
struct Inherited<'a> {
    parent: &'a str,
    role: TextRole,
    is_in_frame: bool,
    mounts: Vec<String>,
}

/// `browser/view.js` gives the same of a rendered page.
#[derive(Debug, Default, Deserialize)]
pub struct View {
    pub title: String,
    /// Each `h1`, and then each `h2` and alert.
    pub headings: Vec<String>,
    pub runs: Vec<Run>,
    /// Each element's tag after its parent's, or the keys of JSON.
    pub outline: Vec<String>,
    /// For each element that matches `MOUNT`, whether it shows anything.
    pub mounts: BTreeMap<String, bool>,
    /// Pictures, frames and fields.
    pub has_media: bool,
    pub has_scripts: bool,
    pub has_password: bool,
    pub has_captcha: bool,
    /// The type of each `input` and `textarea` that shows.
    pub fields: Vec<String>,
    pub pictures: usize,
    /// These two come from the source, since a rendered page no longer shows them.
    #[serde(skip)]
    pub ending: SourceEnding,
    #[serde(skip)]
    pub json: Option<Value>,
    /// The browser fetches these by itself.
    #[serde(skip)]
    pub links: Links,
    /// For each selector that was asked about.
    pub matches: Vec<bool>,
}

impl View {
    /// As it would look with no script run and no style sheet loaded. `None` for a file that is no page.
    pub fn of_body(content_type: &str, body: &str, selectors: &[String]) -> Option<Self> {
        let is = |kind: &str| content_type.to_ascii_lowercase().contains(kind);
        let json = serde_json::from_str(body);
        if let Ok(json @ (Value::Object(_) | Value::Array(_))) = json {
            let view = Self::of_json(&json);
            let json = Some(json);
            return Some(Self { json, ..view });
        }
        let mut view = if is("text/plain") {
            Self {
                runs: body.lines().map(Run::of_data).collect(),
                ..Self::default()
            }
        } else if content_type.is_empty() || is("html") || is("xml") || is("json") {
            let (page, ending) = ending::parse_markup(body, is("xml"));
            let view = Self::of_html(&page, selectors);
            Self { ending, ..view }
        } else {
            return None;
        };
        if body.trim_start().starts_with(['{', '[']) && json.is_err_and(|error| error.is_eof()) {
            view.ending = SourceEnding::Severed;
        }
        Some(view)
    }

    fn of_json(json: &Value) -> Self {
        let (mut view, mut pending) = (Self::default(), vec![json]);
        while let Some(value) = pending.pop() {
            match value {
                Value::Object(members) => {
                    view.outline.extend(members.keys().cloned());
                    view.runs
                        .extend(members.keys().map(|key| Run::of_data(key)));
                    pending.extend(members.values());
                }
                Value::Array(items) => pending.extend(items),
                Value::String(text) => view.runs.push(Run::of_data(text)),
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
            has_password: !found("input[type=password i]").is_empty(),
            has_captcha: !found(CAPTCHA).is_empty(),
            links: Links::of(page),
            matches: selectors.iter().map(|one| !found(one).is_empty()).collect(),
            ..Self::default()
        };
        let [quoted, frame] = [QUOTED, FRAME].map(|selector| Selector::parse(selector).unwrap());
        let mut pending = vec![(*page.root_element(), Inherited::default())];
        let mut lesser = Vec::new();
        while let Some((node, mut place)) = pending.pop() {
            if let Some(text) = node.value().as_text()
                && !text.trim().is_empty()
            {
                view.fill(&place.mounts, !says_loading(text));
                view.runs.push(Run {
                    text: text.to_string(),
                    role: place.role,
                    is_in_frame: place.is_in_frame,
                });
            }
            let Some(element) = ElementRef::wrap(node).filter(is_shown) else {
                continue;
            };
            let tag = element.value().name();
            view.outline.push(format!("{} {tag}", place.parent));
            place.parent = tag;
            place.is_in_frame |= frame.matches(&element);
            if quoted.matches(&element) {
                place.role = TextRole::Quoted;
            } else if tag == "a" && place.role == TextRole::Plain {
                place.role = TextRole::Link;
            }
            let name = format!("{tag}#{}", element.attr("id").unwrap_or_default());
            if is_mount(&name) && !place.mounts.contains(&name) {
                place.mounts.push(name);
            }
            view.fill(&place.mounts, is_in(MEDIA, tag));
            view.has_media |= is_in(MEDIA, tag);
            view.pictures += usize::from(tag == "img");
            if matches!(tag, "input" | "textarea") {
                let unnamed = if tag == "input" { "text" } else { tag };
                let kind = element.attr("type").unwrap_or(unnamed);
                view.fields.push(kind.to_ascii_lowercase());
            }
            if tag == "h1" {
                view.headings.push(text(&element));
            } else if tag == "h2" || element.attr("role") == Some("alert") {
                lesser.push(text(&element));
            }
            pending.extend(node.children().rev().map(|child| (child, place.clone())));
        }
        view.headings.extend(lesser);
        view
    }

    fn fill(&mut self, mounts: &[String], shows: bool) {
        for name in mounts {
            *self.mounts.entry(name.clone()).or_default() |= shows;
        }
    }
}

fn is_mount(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!("(?i-u){MOUNT}")).unwrap());
    NAME.is_match(name)
}

fn says_loading(text: &str) -> bool {
    (text.trim_matches(|c: char| !c.is_alphanumeric())).eq_ignore_ascii_case("loading")
}

fn is_shown(element: &ElementRef) -> bool {
    let style = element.attr("style").unwrap_or_default().replace(' ', "");
    // A streamed page sends its content hidden, for a script to move into place.
    let is_streamed = element.attr("id").is_some_and(|id| id.starts_with("S:"));
    !is_in(UNSHOWN, element.value().name())
        && (element.attr("hidden").is_none() || is_streamed)
        && !style.contains("display:none")
}

/// The HTML parser knows fewer selectors than a browser does.
pub fn check_selector(selector: &str) -> anyhow::Result<()> {
    anyhow::ensure!(
        Selector::parse(selector).is_ok(),
        "--expect-selector {selector:?} is not a CSS selector that HTTP mode knows; write one such as '#cart' or 'main .price'"
    );
    Ok(())
}
