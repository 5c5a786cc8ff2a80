//! The scripts and stylesheets that a page cannot do without.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::join_all;
use reqwest::cookie::Jar;
use reqwest::header::X_CONTENT_TYPE_OPTIONS;
use scraper::{ElementRef, Html, Selector};
use url::Url;

use super::http::{Exchange, Prober, Request};
use super::media_type::{self, HTML, SCRIPT, STYLESHEET};
use super::{address, body};

/// As many as a browser asks one host for at a time.
const AT_ONCE: usize = 6;
const MOST_FETCHED: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Script,
    Module,
    Stylesheet,
}

/// What the markup names, as it is written there.
#[derive(Debug, Default)]
pub struct Links {
    base: Option<String>,
    all: Vec<(String, Kind)>,
}

#[derive(Clone, Debug)]
pub struct Asset {
    url: Url,
    kind: Kind,
    cookies: Arc<Jar>,
}

impl Links {
    pub(super) fn of(page: &Html) -> Self {
        let found = |selector| Vec::from_iter(page.select(&Selector::parse(selector).unwrap()));
        let is_inert = |element: &ElementRef| {
            let mut above = element.ancestors().filter_map(ElementRef::wrap);
            above.any(|parent| parent.value().name() == "template")
        };
        let link = |element: ElementRef| {
            let kind = match element.attr("type").map(str::trim) {
                _ if is_inert(&element) => return None,
                _ if element.value().name() == "link" => match element.attr("rel") {
                    Some("modulepreload") => Kind::Module,
                    _ => Kind::Stylesheet,
                },
                Some("module") => Kind::Module,
                // A browser does not fetch the others, such as those that wait for consent.
                kind if kind
                    .and_then(media_type::family)
                    .is_none_or(|of| of == SCRIPT) =>
                {
                    Kind::Script
                }
                _ => return None,
            };
            let address = element.attr("src").or(element.attr("href"))?.trim();
            (!address.is_empty()).then(|| (address.to_owned(), kind))
        };
        let elements = found(
            "script[src]:not([nomodule]), link[rel~=stylesheet i]:not([disabled]), link[rel=modulepreload]",
        );
        Self {
            base: (found("base[href]").first()).and_then(|base| base.attr("href").map(Into::into)),
            all: elements.into_iter().filter_map(link).collect(),
        }
    }

    /// Those on the origin of the `page`, each once.
    pub fn own(&self, page: &Url, cookies: &Arc<Jar>) -> Vec<Asset> {
        let base = self.base.as_ref().and_then(|base| page.join(base).ok());
        let mut assets: Vec<Asset> = Vec::new();
        for (address, kind) in &self.all {
            if let Ok(url) = base.as_ref().unwrap_or(page).join(address)
                && url.origin() == page.origin()
                && assets.len() < MOST_FETCHED
                && assets.iter().all(|asset| asset.url != url)
            {
                assets.push(Asset {
                    url,
                    kind: *kind,
                    cookies: cookies.clone(),
                });
            }
        }
        assets
    }
}

/// What became of a page's scripts and stylesheets, by address.
pub type Fetched = BTreeMap<String, State>;

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Sound,
    /// Some are meant to be.
    Empty,
    /// With the reason.
    Broken(String),
}

/// Asks as `page` did, with the cookies that it was given. None is started after its timeout, or after a 429.
pub async fn fetch(prober: &Prober, page: &Request, assets: &[Asset]) -> Fetched {
    let (started, mut fetched) = (Instant::now(), Fetched::default());
    for some in assets.chunks(AT_ONCE) {
        let answers = some.iter().map(|asset| asset.ask(prober, page));
        let mut is_throttled = false;
        for (asset, exchange) in some.iter().zip(join_all(answers).await) {
            is_throttled |= exchange.status == Some(429);
            fetched.extend(
                asset
                    .state(&exchange)
                    .map(|state| (address::page(&asset.url), state)),
            );
        }
        if is_throttled || started.elapsed() >= page.timeout {
            break;
        }
    }
    fetched
}

impl Asset {
    /// One answer stands for a whole cycle, and healthy sites drop a request now and then.
    async fn ask(&self, prober: &Prober, page: &Request) -> Exchange {
        let send = || prober.send_for(page, &self.url, &self.cookies);
        match send().await {
            dropped if dropped.response.is_err() || dropped.status >= Some(500) => send().await,
            answered => answered,
        }
    }

    /// `None` if the answer does not tell.
    fn state(&self, exchange: &Exchange) -> Option<State> {
        let response = match (&exchange.response, exchange.status) {
            // A redirect that is left leads to another origin, which is not asked.
            (_, Some(300..400 | 429)) if exchange.response.is_ok() => return None,
            (_, Some(status @ 400..)) => return Some(State::Broken(format!("HTTP {status}"))),
            // A bundle may be larger than any page.
            (Err(failure), _) if *failure == body::too_large() => return None,
            (Err(failure), _) => return Some(State::Broken(failure.to_string())),
            (Ok(response), _) => response,
        };
        let start = response.body.text.trim_start();
        let served = media_type::of_headers(&response.headers);
        let is_html = start.starts_with('<')
            && (served.as_deref() == Some(HTML) || !start.starts_with("<!--"));
        let needed = match self.kind {
            _ if response.body.bytes == 0 => return Some(State::Empty),
            _ if is_html => return Some(served_as(HTML)),
            Kind::Stylesheet => STYLESHEET,
            Kind::Script if !response.headers.contains_key(X_CONTENT_TYPE_OPTIONS) => {
                return Some(State::Sound);
            }
            Kind::Script | Kind::Module => SCRIPT,
        };
        // Browsers refuse these under any other type.
        let refused = served.filter(|served| served != needed);
        Some(refused.map_or(State::Sound, |served| served_as(&served)))
    }
}

pub(super) fn served_as(media_type: &str) -> State {
    State::Broken(format!("answered with {media_type}"))
}
