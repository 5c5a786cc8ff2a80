//! Page loads in real Chromium, each as a first-time visitor.

mod chromium;
mod events;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::failure::Failure;
use chromium::Chromium;
pub(crate) use events::PageLoad;

/// After the load event, scripts get until the network has been quiet this long to go wrong.
const QUIET: Duration = Duration::from_millis(250);
/// A page that polls is never quiet.
const MAX_SETTLE: Duration = Duration::from_secs(2);
/// A page whose script never yields cannot be pictured at all.
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) struct Browser {
    chromium: Chromium,
    tab: Option<Tab>,
}

struct Tab {
    context: Value,
    session: String,
}

impl Browser {
    /// Starts `program`, or else the first Chromium or Chrome found.
    pub(crate) async fn launch(program: Option<&Path>) -> Result<Self> {
        Ok(Self {
            chromium: Chromium::launch(program).await?,
            tab: None,
        })
    }

    /// An error is the browser's own. What went wrong with the site is in the `PageLoad`.
    /// The tab stays open for a screenshot.
    pub(crate) async fn load(&mut self, url: &Url, timeout: Duration) -> Result<PageLoad> {
        let (session, frame) = self.open_tab().await?;
        let mut page = PageLoad::new(frame);
        let deadline = Instant::now() + timeout;
        let navigation = self
            .chromium
            .send(
                Some(&session),
                "Page.navigate",
                json!({ "url": url.as_str() }),
            )
            .await?;
        let (mut loaded_at, mut active_at) = (None, Instant::now());
        loop {
            let until = match loaded_at {
                None => deadline,
                Some(loaded_at) if page.is_fetching() => loaded_at + MAX_SETTLE,
                Some(loaded_at) => (active_at + QUIET).min(loaded_at + MAX_SETTLE),
            };
            // A page that floods its console always has another message ready.
            if Instant::now() >= until {
                break;
            }
            let Ok(message) = timeout_at(until, self.chromium.receive()).await else {
                break;
            };
            let message = message?;
            if message["sessionId"] != session.as_str() {
                continue;
            }
            let method = message["method"].as_str().unwrap_or_default();
            if message["id"] == navigation {
                page.navigation_answered(&message)?;
            } else if method == "Page.javascriptDialogOpening" {
                // An open alert() would hold the load event back for ever.
                let dismiss = json!({ "accept": false });
                self.chromium
                    .send(Some(&session), "Page.handleJavaScriptDialog", dismiss)
                    .await?;
            } else {
                page.observe(method, &message["params"]);
            }
            if method.starts_with("Network.") || loaded_at.is_none() {
                active_at = Instant::now();
            }
            // A script may send the visitor on to another page, which then has to load in turn.
            loaded_at = page.has_ended().then(|| loaded_at.unwrap_or(active_at));
        }
        if !page.has_ended() {
            page.failure = Some(Failure::timeout("the page did not load", timeout));
        }
        Ok(page)
    }

    /// A PNG of the page that was loaded last.
    pub(crate) async fn screenshot(&mut self) -> Result<Vec<u8>> {
        let session = self
            .tab
            .as_ref()
            .context("no page is open")?
            .session
            .clone();
        let capture = async {
            // While a navigation hangs there is nothing to picture.
            self.chromium
                .call(Some(&session), "Page.stopLoading", json!({}))
                .await?;
            self.chromium
                .call(Some(&session), "Page.captureScreenshot", json!({}))
                .await
        };
        let reply = tokio::time::timeout(SCREENSHOT_TIMEOUT, capture)
            .await
            .ok()
            .context("the page does not respond")??;
        Ok(BASE64_STANDARD.decode(reply["data"].as_str().unwrap_or_default())?)
    }

    /// Between cycles the site gets no traffic from a page left open.
    pub(crate) async fn close_tab(&mut self) -> Result<()> {
        if let Some(tab) = self.tab.take() {
            let context = json!({ "browserContextId": tab.context });
            self.chromium
                .call(None, "Target.disposeBrowserContext", context)
                .await?;
        }
        Ok(())
    }

    pub(crate) async fn close(self) {
        self.chromium.close().await;
    }

    /// A context of its own has no cache, cookies or open connections. Returns session and frame.
    async fn open_tab(&mut self) -> Result<(String, String)> {
        self.close_tab().await?;
        let chromium = &mut self.chromium;
        let created = chromium
            .call(None, "Target.createBrowserContext", json!({}))
            .await?;
        let context = created["browserContextId"].clone();
        let no_downloads = json!({ "behavior": "deny", "browserContextId": context });
        chromium
            .call(None, "Browser.setDownloadBehavior", no_downloads)
            .await?;
        let blank = json!({ "url": "about:blank", "browserContextId": context, "width": 1280, "height": 900 });
        let created = chromium.call(None, "Target.createTarget", blank).await?;
        let target = created["targetId"]
            .as_str()
            .context("Chromium opened no tab")?;
        let attach = json!({ "targetId": target, "flatten": true });
        let attached = chromium.call(None, "Target.attachToTarget", attach).await?;
        let session = attached["sessionId"]
            .as_str()
            .context("Chromium opened no session")?;
        for domain in ["Page", "Network", "Runtime", "Log", "Inspector"] {
            chromium
                .call(Some(session), &format!("{domain}.enable"), json!({}))
                .await?;
        }
        self.tab = Some(Tab {
            context,
            session: session.to_owned(),
        });
        Ok((session.to_owned(), target.to_owned()))
    }
}
