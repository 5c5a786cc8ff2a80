//! Visiting pages one at a time, over HTTP or in the browser, and not while a site has asked for a pause.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};
use url::Origin;

use super::inspect::Inspector;
use super::sample::{Mode, PageSample};
use super::target::ProbeTarget;
use crate::monitors::probe::assets::{Assets, Fetched};
use crate::monitors::probe::browser::chromium::Chromium;
use crate::monitors::probe::browser::tab::Tab;
use crate::monitors::probe::http::Prober;

/// Even after `Retry-After: 0`, so that a site is never hammered.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);

/// A PNG, or why there is none.
pub type Picture = Result<Vec<u8>>;

pub enum Loader {
    Http(Prober),
    Browser(Box<Chromium>),
}

pub struct Sampler {
    pub mode: Mode,
    /// One sample at a time, so that watching several pages does not slow any.
    loader: Mutex<Loader>,
    /// A rate limit is the whole site's.
    pauses: RefCell<HashMap<Origin, Instant>>,
}

impl Sampler {
    pub fn new(loader: Loader) -> Self {
        Self {
            mode: match loader {
                Loader::Http(_) => Mode::Http,
                Loader::Browser(_) => Mode::Browser,
            },
            loader: Mutex::new(loader),
            pauses: RefCell::default(),
        }
    }

    pub async fn close(self) {
        if let Loader::Browser(chromium) = self.loader.into_inner() {
            chromium.close().await;
        }
    }

    pub fn paused_until(&self, target: &ProbeTarget) -> Option<Instant> {
        let until = *self.pauses.borrow().get(&target.request.url.origin())?;
        (until > Instant::now()).then_some(until)
    }

    /// A 429 that names no time starts the `unstated_pause`. One that lasts past `gives_up` is not waited out.
    pub async fn take(
        &self,
        inspector: Inspector<'_>,
        unstated_pause: Duration,
        gives_up: Instant,
        is_pictured: impl Fn(&PageSample) -> bool,
    ) -> Result<(PageSample, Option<Picture>)> {
        let target = inspector.target;
        let mut loader = loop {
            let loader = self.loader.lock().await;
            match self.paused_until(target) {
                None => break loader,
                Some(until) if until > gives_up => return Ok((not_sent(), None)),
                Some(until) => {
                    drop(loader);
                    sleep_until(until).await;
                }
            }
        };
        let mut picture = None;
        let sample = match &mut *loader {
            Loader::Http(prober) => inspector.response(prober.send(&target.request).await).await,
            Loader::Browser(chromium) => {
                let mut tab = Tab::open(chromium, &target.request).await?;
                let load = tab.load(&target.expected.selectors, |view| inspector.is_ready(view));
                let sample = inspector.page_load(load.await?).await;
                if !sample.is_throttled && is_pictured(&sample) {
                    picture = Some(tab.screenshot().await);
                }
                tab.close().await?;
                sample
            }
        };
        if sample.is_throttled {
            let pause = sample.retry_after.unwrap_or(unstated_pause);
            let until = Instant::now() + pause.max(SHORTEST_PAUSE);
            self.pauses
                .borrow_mut()
                .insert(target.request.url.origin(), until);
        }
        Ok((sample, picture))
    }

    pub async fn fetch_assets(&self, target: &ProbeTarget, assets: &Assets) -> Fetched {
        match &*self.loader.lock().await {
            Loader::Http(prober) if self.paused_until(target).is_none() => {
                target.scrub_assets(assets.fetch(prober, &target.request).await)
            }
            _ => Fetched::new(),
        }
    }
}

/// Stands for a request that the site had asked not to be made.
fn not_sent() -> PageSample {
    PageSample {
        http_status: Some(429),
        response_ms: Some(0.0),
        is_throttled: true,
        ..PageSample::default()
    }
}
