//! The scripts and stylesheets that a page cannot do without.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::join_all;
use reqwest::cookie::Jar;
use reqwest::header::X_CONTENT_TYPE_OPTIONS;
use scraper::{ElementRef, Html, Selector};
use url::Url;

use super::headers::{self, HTML, SCRIPT, STYLESHEET};
use super::http::{Exchange, HttpRequest, Prober};
use super::{address, body};

/// As many as a browser asks one host for at a time.
const AT_ONCE: usize = 6;
const MOST_FETCHED: usize = 60;

#[derive(Clone, Copy, Debug)]
enum AssetKind {
    Script,
    Module,
    Stylesheet,
}

#[derive(Clone, Debug)]
pub enum AssetState {
    Sound,
    /// This is a fault only if it had content at the baseline.
    Empty,
    /// With the reason.
    Broken(String),
}

/// What became of a page's scripts and stylesheets, by address.
pub type Fetched = BTreeMap<String, AssetState>;

/// The addresses of a page's assets, as its markup writes them.
#[derive(Debug, Default)]
pub struct Links {
    base: Option<String>,
    all: Vec<(String, AssetKind)>,
}

impl Links {
    pub fn of(page: &Html) -> Self {
        let found = |selector| Vec::from_iter(page.select(&Selector::parse(selector).unwrap()));
        let elements = found(
            "script[src]:not([nomodule]), link[rel~=stylesheet i]:not([disabled]), link[rel=modulepreload]",
        );
        Self {
            base: (found("base[href]").first()).and_then(|base| base.attr("href").map(Into::into)),
            all: elements.into_iter().filter_map(link).collect(),
        }
    }

    /// Those on the origin of the `page`, each once.
    pub fn own(&self, page: &Url, cookies: Arc<Jar>) -> Assets {
        let base = self.base.as_ref().and_then(|base| page.join(base).ok());
        let mut all = Vec::new();
        for (address, kind) in &self.all {
            if let Ok(url) = base.as_ref().unwrap_or(page).join(address)
                && url.origin() == page.origin()
                && all.len() < MOST_FETCHED
                && all.iter().all(|(known, _)| *known != url)
            {
                all.push((url, *kind));
            }
        }
        Assets { all, cookies }
    }
}

/// `None` for what a browser would not fetch, such as a script that waits for consent.
fn link(element: ElementRef) -> Option<(String, AssetKind)> {
    let mut ancestors = element.ancestors().filter_map(ElementRef::wrap);
    let kind = match (element.value().name(), element.attr("type").map(str::trim)) {
        _ if ancestors.any(|parent| parent.value().name() == "template") => return None,
        ("link", _) if element.attr("rel") == Some("modulepreload") => AssetKind::Module,
        ("link", _) => AssetKind::Stylesheet,
        (_, Some("module")) => AssetKind::Module,
        (_, stated) => match stated.and_then(headers::family).as_deref() {
            None | Some(SCRIPT) => AssetKind::Script,
            Some(_) => return None,
        },
    };
    let address = element.attr("src").or(element.attr("href"))?.trim();
    (!address.is_empty()).then(|| (address.to_owned(), kind))
}

/// The assets of one response, with the cookies that it set.
#[derive(Clone, Debug, Default)]
pub struct Assets {
    all: Vec<(Url, AssetKind)>,
    cookies: Arc<Jar>,
}

impl Assets {
    /// Asks with the headers of the `page`. Nothing is started after its timeout, or after a 429.
    pub async fn fetch(&self, prober: &Prober, page: &HttpRequest) -> Fetched {
        let ask = async |url| {
            let request = page.for_asset(url, &self.cookies);
            let first = prober.send(&request).await;
            // One answer stands for a whole cycle, and healthy sites drop a request now and then.
            match first.failure.is_some() || first.status >= Some(500) {
                true => prober.send(&request).await,
                false => first,
            }
        };
        let (started, mut fetched) = (Instant::now(), Fetched::new());
        for chunk in self.all.chunks(AT_ONCE) {
            let answers = join_all(chunk.iter().map(|(url, _)| ask(url))).await;
            for ((url, kind), answer) in chunk.iter().zip(&answers) {
                fetched.extend(state(*kind, answer).map(|state| (address::page(url), state)));
            }
            let is_throttled = answers.iter().any(|answer| answer.status == Some(429));
            if is_throttled || started.elapsed() >= page.timeout {
                break;
            }
        }
        fetched
    }
}

/// `None` if the answer does not tell.
fn state(kind: AssetKind, answer: &Exchange) -> Option<AssetState> {
    let start = answer.body.trim_start();
    let served = headers::media_type(&answer.headers);
    let is_html =
        start.starts_with('<') && (served.as_deref() == Some(HTML) || !start.starts_with("<!--"));
    // Browsers refuse these under any other type.
    let needed = match kind {
        AssetKind::Stylesheet => Some(STYLESHEET),
        AssetKind::Script if !answer.headers.contains_key(X_CONTENT_TYPE_OPTIONS) => None,
        AssetKind::Script | AssetKind::Module => Some(SCRIPT),
    };
    Some(match (&answer.failure, answer.status) {
        // A redirect that was not followed leads to another origin, which is not asked.
        (None, Some(300..400 | 429)) => return None,
        (_, Some(status @ 400..)) => AssetState::Broken(format!("HTTP {status}")),
        // A bundle may be larger than any page.
        (Some(failure), _) if *failure == body::too_large() => return None,
        (Some(failure), _) => AssetState::Broken(failure.to_string()),
        _ if answer.body_bytes == Some(0) => AssetState::Empty,
        _ if is_html => served_as(HTML),
        _ => match served.zip(needed) {
            Some((served, needed)) if served != needed => served_as(&served),
            _ => AssetState::Sound,
        },
    })
}

pub fn served_as(media_type: &str) -> AssetState {
    AssetState::Broken(format!("answered with {media_type}"))
}
