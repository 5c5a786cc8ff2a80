//! Page loads in real Chromium, each as a first-time visitor.

mod chromium;
mod credentials;
mod events;
mod visit;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::http::Request;
use chromium::Chromium;
pub use events::PageLoad;
use visit::Visit;
pub use visit::Wanted;

/// A page whose script never yields cannot be pictured at all.
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Browser {
    chromium: Chromium,
    tab: Option<Tab>,
}

struct Tab {
    context: Value,
    session: String,
}

impl Browser {
    /// Starts `program`, or else the first Chromium or Chrome on the machine that will start.
    pub async fn launch(program: Option<&Path>) -> Result<Self> {
        Ok(Self {
            chromium: Chromium::launch(program).await?,
            tab: None,
        })
    }

    /// An error is the browser's own. What went wrong with the site is in the `PageLoad`.
    /// The tab stays open for a screenshot.
    pub async fn load(&mut self, request: &Request, wanted: Wanted<'_>) -> Result<PageLoad> {
        let (session, frame) = self.open_tab().await?;
        let mut visit = Visit {
            chromium: &mut self.chromium,
            session,
            request,
            page: PageLoad::new(frame),
        };
        visit.run(wanted).await?;
        Ok(visit.page)
    }

    /// A PNG of the page that was loaded last.
    pub async fn screenshot(&mut self) -> Result<Vec<u8>> {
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

    /// Between samples the site gets no traffic from a page left open.
    pub async fn close_tab(&mut self) -> Result<()> {
        if let Some(tab) = self.tab.take() {
            let context = json!({ "browserContextId": tab.context });
            self.chromium
                .call(None, "Target.disposeBrowserContext", context)
                .await?;
        }
        Ok(())
    }

    pub async fn close(self) {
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
