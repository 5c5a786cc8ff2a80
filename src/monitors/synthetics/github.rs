//! The few calls to GitHub's REST API that issues need, with its paging and rate limits.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use chrono::{DateTime, Utc};
use regex::Regex;
use reqwest::Method;
use reqwest::header::{self, HeaderMap, HeaderValue};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::config::{Config, TOKEN_VARIABLES};
use super::repository;
use crate::base::text::one_line;
use crate::monitors::probe::address;
use crate::monitors::probe::http::{Prober, Request, Response};
use crate::monitors::probe::secrets::Secrets;

const PUBLIC_API: &str = "https://api.github.com";
/// Whose token a workflow is given.
const ACTIONS_APP: &str = "github-actions";
const TIMEOUT: Duration = Duration::from_secs(30);
const ATTEMPTS: u32 = 3;
/// Past this, failing now is better than holding the job. The next run delivers what this one did not.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// What GitHub asks for when a rate limit names no time.
const UNSTATED_WAIT: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
pub(super) struct Issue {
    pub number: u64,
    pub body: Option<String>,
    pub user: Option<Account>,
    state: Option<String>,
    closed_at: Option<DateTime<Utc>>,
    pull_request: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct Account {
    pub login: String,
}

pub(super) struct GitHub {
    prober: Prober,
    api: Url,
    /// Up to and including `/repos/owner/name`.
    base: Url,
    headers: HeaderMap,
    secrets: Secrets,
    /// Set once asking again is pointless, or would be held against the token.
    pub blocked: bool,
}

struct Answer {
    status: u16,
    response: Response,
}

impl GitHub {
    /// Opens no connection.
    pub(super) fn new(
        config: &Config,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let setting = |name| {
            environment(name)
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        let token = TOKEN_VARIABLES.into_iter().find_map(setting).context(
            "--issues needs a token that can write issues; set GITHUB_TOKEN or GH_TOKEN",
        )?;
        let api = setting("GITHUB_API_URL");
        let name = repository_name(setting("GITHUB_REPOSITORY"), &config.folder, api.is_some())?;
        let api = address::parse(api.as_deref().unwrap_or(PUBLIC_API)).context("GITHUB_API_URL")?;
        let base = below(&api, &format!("repos/{name}"));

        let mut headers = HeaderMap::new();
        let bearer = HeaderValue::try_from(format!("Bearer {token}"))
            .context("the GitHub token is not one line")?;
        headers.insert(header::AUTHORIZATION, bearer);
        headers.insert(
            header::ACCEPT,
            HeaderValue::from_static("application/vnd.github+json"),
        );
        headers.insert(
            header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        );
        let prober = Prober::new(config.ca_file.as_deref(), [&base])?;
        Ok(Self {
            prober,
            api,
            base,
            headers,
            secrets: config.secrets.clone(),
            blocked: false,
        })
    }

    /// The name under which this token opens issues.
    pub(super) async fn login(&mut self) -> Result<String> {
        let answer = self
            .call(Method::GET, below(&self.api, "user"), None, &[200, 403])
            .await?;
        if let Ok(Account { login }) = serde_json::from_str(&answer.body.text) {
            return Ok(login);
        }
        // An app's token has no user, and only GraphQL tells its name. That is at /api/graphql beside /api/v3.
        let query = json!({ "query": "{ viewer { login } }" });
        let url = below(&self.api, "").join("../graphql")?;
        let answer = self
            .call(Method::POST, url, Some(query), &[200, 403, 404])
            .await?;
        let viewer: Value = serde_json::from_str(&answer.body.text).unwrap_or_default();
        let app = viewer["data"]["viewer"]["login"]
            .as_str()
            .unwrap_or(ACTIONS_APP);
        Ok(format!("{}[bot]", app.trim_end_matches("[bot]")))
    }

    /// With or without our label, which a person may have taken off.
    pub(super) async fn open_issues(&mut self) -> Result<Vec<Issue>> {
        self.issues("state=open").await
    }

    /// The newest first.
    pub(super) async fn issues_closed_since(&mut self, time: DateTime<Utc>) -> Result<Vec<Issue>> {
        let mut issues = self
            .issues(&format!("state=closed&since={}", time.format("%FT%TZ")))
            .await?;
        // GitHub goes by the last update, which may be a comment long after.
        issues.retain(|issue| {
            issue.state.as_deref() == Some("closed") && issue.closed_at.is_none_or(|at| at >= time)
        });
        Ok(issues)
    }

    async fn issues(&mut self, filter: &str) -> Result<Vec<Issue>> {
        let mut url = self.url("issues");
        url.set_query(Some(&format!("{filter}&per_page=100")));
        let (mut issues, mut visited) = (Vec::new(), HashSet::new());
        loop {
            // The token must not follow a link to some other server.
            ensure!(
                url.origin() == self.base.origin() && visited.insert(url.clone()),
                "GitHub's list of issues leads to another server or in a circle; check GITHUB_API_URL"
            );
            let page = self.call(Method::GET, url, None, &[200]).await?;
            let items: Vec<Issue> = serde_json::from_str(&page.body.text)
                .map_err(|_| anyhow!("the answer is not a list of issues; check GITHUB_API_URL"))?;
            issues.extend(items.into_iter().filter(|item| item.pull_request.is_none()));
            match next_page(&page) {
                Some(next) => url = next,
                None => return Ok(issues),
            }
        }
    }

    pub(super) async fn ensure_label(&mut self, name: &str) -> Result<()> {
        let label = json!({ "name": name, "color": "d73a4a", "description": "A synthetic probe is failing" });
        // 422 means that it exists.
        self.call(Method::POST, self.url("labels"), Some(label), &[201, 422])
            .await
            .map(drop)
    }

    pub(super) async fn create(&mut self, title: &str, body: &str, label: &str) -> Result<u64> {
        let issue = json!({ "title": title, "body": body, "labels": [label] });
        let response = self
            .call(Method::POST, self.url("issues"), Some(issue), &[201])
            .await?;
        let created = serde_json::from_str::<Issue>(&response.body.text);
        Ok(created
            .map_err(|_| anyhow!("the answer is not an issue; check GITHUB_API_URL"))?
            .number)
    }

    pub(super) async fn close(&mut self, number: u64) -> Result<()> {
        self.edit(
            number,
            json!({ "state": "closed", "state_reason": "completed" }),
        )
        .await
    }

    pub(super) async fn reopen(&mut self, number: u64) -> Result<()> {
        self.edit(
            number,
            json!({ "state": "open", "state_reason": "reopened" }),
        )
        .await
    }

    async fn edit(&mut self, number: u64, fields: Value) -> Result<()> {
        self.call(
            Method::PATCH,
            self.url(&format!("issues/{number}")),
            Some(fields),
            &[200],
        )
        .await
        .map(drop)
    }

    pub(super) async fn comment(&mut self, number: u64, body: &str) -> Result<()> {
        let url = self.url(&format!("issues/{number}/comments"));
        self.call(Method::POST, url, Some(json!({ "body": body })), &[201])
            .await
            .map(drop)
    }

    fn url(&self, path: &str) -> Url {
        below(&self.base, path)
    }

    async fn call(
        &mut self,
        method: Method,
        url: Url,
        body: Option<Value>,
        good: &[u16],
    ) -> Result<Response> {
        let request = Request {
            method,
            headers: self.headers.clone(),
            body: body.map(|body| body.to_string()),
            ..Request::get(url, TIMEOUT)
        };
        // A POST that seemed to fail may have worked, and a second one would make a second issue.
        let repeatable = request.method != Method::POST;
        let mut attempt = 0;
        loop {
            attempt += 1;
            let exchange = self.prober.send(&request).await;
            let status = exchange.status.unwrap_or_default();
            let (problem, wait) = match exchange
                .response
                .map(|response| Answer { status, response })
            {
                Ok(answer) if good.contains(&status) && answer.rate_limit_wait().is_none() => {
                    return Ok(answer.response);
                }
                Ok(answer) => {
                    let limited = answer.rate_limit_wait();
                    let problem = answer.describe(limited, &self.secrets);
                    (
                        problem,
                        limited.or((repeatable && status >= 500).then_some(RETRY_PAUSE)),
                    )
                }
                Err(failure) => (
                    self.secrets.scrub(&failure.to_string()),
                    repeatable.then_some(RETRY_PAUSE),
                ),
            };
            match wait.filter(|&wait| attempt < ATTEMPTS && wait <= LONGEST_WAIT) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => {
                    self.blocked = matches!(status, 0 | 401 | 403 | 429);
                    bail!("{} {}: {problem}", request.method, request.url.path());
                }
            }
        }
    }
}

impl Answer {
    fn rate_limit_wait(&self) -> Option<Duration> {
        let number = |name| {
            self.response
                .headers
                .get(name)?
                .to_str()
                .ok()?
                .trim()
                .parse::<u64>()
                .ok()
        };
        let until_reset = number("x-ratelimit-reset")
            .filter(|_| number("x-ratelimit-remaining") == Some(0))
            .map(|reset| {
                reset
                    .saturating_sub(Utc::now().timestamp().unsigned_abs())
                    .saturating_add(1)
            });
        let stated = number("retry-after")
            .or(until_reset)
            .map(Duration::from_secs);
        match self.status {
            403 if !self.response.body.text.contains("rate limit") => stated,
            403 | 429 => stated.or(Some(UNSTATED_WAIT)),
            _ => None,
        }
    }

    fn describe(&self, limited: Option<Duration>, secrets: &Secrets) -> String {
        let document: Value = serde_json::from_str(&self.response.body.text).unwrap_or_default();
        let said = document["message"]
            .as_str()
            .map(|said| format!(" ({})", one_line(&secrets.scrub(said), 200)));
        let advice = match (limited, self.status) {
            (Some(wait), _) => format!("; rate limited for {}", humantime::format_duration(wait)),
            (_, 401) => "; check the token".to_owned(),
            (_, 403 | 404) => {
                "; check the repository's name, and that the token may write its issues".to_owned()
            }
            (_, 410) => "; turn on issues in the repository's settings".to_owned(),
            _ => String::new(),
        };
        format!("HTTP {}{}{advice}", self.status, said.unwrap_or_default())
    }
}

fn below(url: &Url, path: &str) -> Url {
    let mut below = url.clone();
    below.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
    below
}

fn next_page(page: &Response) -> Option<Url> {
    static NEXT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"<([^>]*)>[^<]*?\brel="?next\b"#).unwrap());
    let mut links = page.headers.get_all(header::LINK).iter();
    links.find_map(|link| page.url.join(&NEXT.captures(link.to_str().ok()?)?[1]).ok())
}

fn repository_name(given: Option<String>, folder: &Path, api_is_given: bool) -> Result<String> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)^\w[\w.-]*/\.*[\w-][\w.-]*$").unwrap());
    let advice = "set GITHUB_REPOSITORY to owner/name";
    let name = match given {
        Some(name) => name,
        None => {
            let remote = repository::origin(folder).with_context(|| {
                format!(
                    "--issues needs the arm's repository, and git knows no origin there; {advice}"
                )
            })?;
            // The same owner/name on github.com may well be a stranger's.
            ensure!(
                api_is_given || remote.host == "github.com" || remote.host.ends_with(".github.com"),
                "the origin is on {}, not github.com; set GITHUB_API_URL, or {advice}",
                remote.host
            );
            remote.path
        }
    };
    ensure!(
        NAME.is_match(&name),
        "the arm's repository is not named like owner/name; {advice}"
    );
    Ok(name)
}
