//! The few calls to GitHub's REST API that issues need, with its paging and rate limits.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};
use regex::regex;
use reqwest::Method;
use reqwest::header::{self, HeaderMap, HeaderValue};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::config::{Config, TOKEN_VARIABLES};
use super::repository;
use crate::monitors::probe::http::{Exchange, HttpRequest, Prober};
use crate::monitors::probe::secrets::Secrets;
use crate::monitors::probe::{address, headers, variables};

const PUBLIC_API: &str = "https://api.github.com";
/// The app whose token a workflow is given.
const ACTIONS_APP: &str = "github-actions";
const TIMEOUT: Duration = Duration::from_secs(30);
const ATTEMPTS: u32 = 3;
/// Past this, failing now is better than holding the job. The next run delivers what this one did not.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// What GitHub asks for when a rate limit names no time.
const UNSTATED_WAIT: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
pub struct Issue {
    pub number: u64,
    pub body: Option<String>,
    pub user: Option<GitHubUser>,
    state: Option<String>,
    closed_at: Option<DateTime<Utc>>,
    pull_request: Option<Value>,
}

#[derive(Deserialize)]
pub struct GitHubUser {
    pub login: String,
}

pub struct GitHub {
    prober: Prober,
    api: Url,
    /// Up to and including `/repos/owner/name`.
    base: Url,
    headers: HeaderMap,
    secrets: Secrets,
    /// Set once asking again is pointless, or would be held against the token.
    pub blocked: bool,
}

impl GitHub {
    /// Opens no connection.
    pub fn new(config: &Config) -> Result<Self> {
        let setting = |name| Some(variables::from_environment(name)?.trim().to_owned());
        let token = (TOKEN_VARIABLES.into_iter().find_map(setting)).context(
            "--issues needs a token that can write issues; set GITHUB_TOKEN or GH_TOKEN",
        )?;
        let api = setting("GITHUB_API_URL");
        let name = repository_name(setting("GITHUB_REPOSITORY"), &config.folder, api.is_some())?;
        let api = address::parse(api.as_deref().unwrap_or(PUBLIC_API)).context("GITHUB_API_URL")?;
        let base = below(&api, &format!("repos/{name}"));
        let bearer = HeaderValue::try_from(format!("Bearer {token}"))
            .context("the GitHub token is not one line")?;
        Ok(Self {
            prober: Prober::new(config.ca_file.as_deref(), [&base])?,
            api,
            base,
            headers: HeaderMap::from_iter([
                (header::AUTHORIZATION, bearer),
                (header::ACCEPT, "application/vnd.github+json".parse()?),
                (header::CONTENT_TYPE, "application/json".parse()?),
            ]),
            secrets: config.secrets.clone(),
            blocked: false,
        })
    }

    /// The name under which this token opens issues.
    pub async fn login(&mut self) -> Result<String> {
        let url = below(&self.api, "user");
        let answer = self.call(Method::GET, url, None, &[200, 403]).await?;
        if let Ok(GitHubUser { login }) = serde_json::from_str(&answer.body) {
            return Ok(login);
        }
        // An app's token has no user, and only GraphQL tells its name. That is at /api/graphql beside /api/v3.
        let query = Some(json!({ "query": "{ viewer { login } }" }));
        let url = below(&self.api, "").join("../graphql")?;
        let answer = self
            .call(Method::POST, url, query, &[200, 403, 404])
            .await?;
        let viewer: Value = serde_json::from_str(&answer.body).unwrap_or_default();
        let app = viewer["data"]["viewer"]["login"]
            .as_str()
            .unwrap_or(ACTIONS_APP);
        Ok(format!("{}[bot]", app.trim_end_matches("[bot]")))
    }

    /// With or without our label, which a person may have taken off.
    pub async fn open_issues(&mut self) -> Result<Vec<Issue>> {
        self.issues("state=open").await
    }

    /// The newest first.
    pub async fn issues_closed_since(&mut self, time: DateTime<Utc>) -> Result<Vec<Issue>> {
        let filter = format!("state=closed&since={}", time.format("%FT%TZ"));
        let mut issues = self.issues(&filter).await?;
        // GitHub goes by the last update, which may be a comment long after.
        issues.retain(|issue| {
            issue.state.as_deref() == Some("closed") && issue.closed_at.is_none_or(|at| at >= time)
        });
        Ok(issues)
    }

    async fn issues(&mut self, filter: &str) -> Result<Vec<Issue>> {
        let mut url = below(&self.base, "issues");
        url.set_query(Some(&format!("{filter}&per_page=100")));
        let (mut issues, mut visited) = (Vec::new(), HashSet::new());
        loop {
            // The token must not follow a link to some other server.
            ensure!(
                url.origin() == self.base.origin() && visited.insert(url.clone()),
                "GitHub's list of issues leads to another server or in a circle; check GITHUB_API_URL"
            );
            let page = self.call(Method::GET, url, None, &[200]).await?;
            let items: Vec<Issue> = serde_json::from_str(&page.body)
                .ok()
                .context("the answer is not a list of issues; check GITHUB_API_URL")?;
            issues.extend(items.into_iter().filter(|item| item.pull_request.is_none()));
            match next_page(&page) {
                Some(next) => url = next,
                None => return Ok(issues),
            }
        }
    }

    pub async fn ensure_label(&mut self, name: &str) -> Result<()> {
        let label = json!({ "name": name, "color": "d73a4a", "description": "A synthetic probe is failing" });
        // 422 means that it exists.
        self.post("labels", label, &[201, 422]).await.map(drop)
    }

    pub async fn create(&mut self, title: &str, body: &str, label: &str) -> Result<u64> {
        let issue = json!({ "title": title, "body": body, "labels": [label] });
        let answer = self.post("issues", issue, &[201]).await?;
        let created: Issue = serde_json::from_str(&answer.body)
            .ok()
            .context("the answer is not an issue; check GITHUB_API_URL")?;
        Ok(created.number)
    }

    pub async fn set_state(&mut self, number: u64, state: &str, reason: &str) -> Result<()> {
        let url = below(&self.base, &format!("issues/{number}"));
        let fields = Some(json!({ "state": state, "state_reason": reason }));
        self.call(Method::PATCH, url, fields, &[200]).await?;
        Ok(())
    }

    pub async fn comment(&mut self, number: u64, body: String) -> Result<()> {
        let (path, comment) = (format!("issues/{number}/comments"), json!({ "body": body }));
        self.post(&path, comment, &[201]).await.map(drop)
    }

    async fn post(&mut self, path: &str, body: Value, good: &[u16]) -> Result<Exchange> {
        let url = below(&self.base, path);
        self.call(Method::POST, url, Some(body), good).await
    }

    async fn call(
        &mut self,
        method: Method,
        url: Url,
        body: Option<Value>,
        good: &[u16],
    ) -> Result<Exchange> {
        let request = HttpRequest {
            method,
            headers: self.headers.clone(),
            body: body.map(|body| body.to_string()),
            ..HttpRequest::get(url, TIMEOUT)
        };
        let mut attempt = 0;
        loop {
            attempt += 1;
            let answer = self.prober.send(&request).await;
            let (status, limited) = (answer.status.unwrap_or_default(), rate_limit_wait(&answer));
            if answer.failure.is_none() && good.contains(&status) && limited.is_none() {
                return Ok(answer);
            }
            // A POST that seemed to fail may have worked, and a second one would make a second issue.
            let may_retry =
                request.method != Method::POST && (answer.failure.is_some() || status >= 500);
            let wait = limited.or(may_retry.then_some(RETRY_PAUSE));
            let Some(wait) = wait.filter(|&wait| attempt < ATTEMPTS && wait <= LONGEST_WAIT) else {
                self.blocked = matches!(status, 0 | 401 | 403 | 429);
                let problem = self.describe(&answer, limited);
                bail!("{} {}: {problem}", request.method, request.url.path());
            };
            tokio::time::sleep(wait).await;
        }
    }

    fn describe(&self, answer: &Exchange, limited: Option<Duration>) -> String {
        if let Some(failure) = &answer.failure {
            return self.secrets.scrub(&failure.to_string());
        }
        let document: Value = serde_json::from_str(&answer.body).unwrap_or_default();
        let said = document["message"]
            .as_str()
            .map(|said| format!(" ({})", self.secrets.excerpt(said, 200)));
        let status = answer.status.unwrap_or_default();
        let advice = match (limited, status) {
            (Some(wait), _) => &format!("; rate limited for {}", humantime::format_duration(wait)),
            (_, 401) => "; check the token",
            (_, 403 | 404) => {
                "; check the repository's name, and that the token may write its issues"
            }
            (_, 410) => "; turn on issues in the repository's settings",
            _ => "",
        };
        format!("HTTP {status}{}{advice}", said.unwrap_or_default())
    }
}

fn rate_limit_wait(answer: &Exchange) -> Option<Duration> {
    let number = |name| str::parse::<u64>(headers::text(&answer.headers, name)?.trim()).ok();
    let now = Utc::now().timestamp().unsigned_abs();
    let until_reset = number("x-ratelimit-reset")
        .filter(|_| number("x-ratelimit-remaining") == Some(0))
        .map(|reset| reset.saturating_sub(now).saturating_add(1));
    let stated = number("retry-after")
        .or(until_reset)
        .map(Duration::from_secs);
    match answer.status.filter(|_| answer.failure.is_none())? {
        403 if !answer.body.contains("rate limit") => stated,
        403 | 429 => stated.or(Some(UNSTATED_WAIT)),
        _ => None,
    }
}

fn below(url: &Url, path: &str) -> Url {
    let mut below = url.clone();
    below.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
    below
}

fn next_page(page: &Exchange) -> Option<Url> {
    let (next, url) = (
        regex!(r#"<([^>]*)>[^<]*?\brel="?next\b"#),
        page.url.as_ref()?,
    );
    let mut links = page.headers.get_all(header::LINK).iter();
    links.find_map(|link| url.join(&next.captures(link.to_str().ok()?)?[1]).ok())
}

fn repository_name(given: Option<String>, folder: &Path, api_is_given: bool) -> Result<String> {
    let advice = "set GITHUB_REPOSITORY to owner/name";
    let of_origin = || {
        let Some(repository::Remote { host, path }) = repository::origin(folder) else {
            bail!("--issues needs the arm's repository, and git knows no origin there; {advice}");
        };
        // The same owner/name on github.com may well be a stranger's.
        ensure!(
            api_is_given || host == "github.com" || host.ends_with(".github.com"),
            "the origin is on {host}, not github.com; set GITHUB_API_URL, or {advice}"
        );
        Ok(path)
    };
    let name = given.map_or_else(of_origin, Ok)?;
    ensure!(
        regex!(r"(?-u)^\w[\w.-]*/\.*[\w-][\w.-]*$").is_match(&name),
        "the arm's repository is not named like owner/name; {advice}"
    );
    Ok(name)
}
