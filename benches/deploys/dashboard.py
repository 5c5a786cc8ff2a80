"""A single-page app: an empty shell, and a bundle that renders JSON with translated labels."""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256

from model import Answer, Deploy, Mode, Request, Site, moved

BROWSER: tuple[Mode, ...] = ("browser",)
LABELS = {
    "nav.overview": "Overview",
    "nav.invoices": "Invoices",
    "nav.settings": "Settings",
    "overview.title": "Billing overview",
    "overview.intro": "Invoices raised this month, with the most recent first.",
    "overview.total": "Total billed",
    "overview.count": "Invoices raised",
    "table.number": "Invoice",
    "table.customer": "Customer",
    "table.status": "Status",
    "table.amount": "Amount",
    "status.paid": "Paid",
    "status.open": "Awaiting payment",
    "status.failed": "Payment failed",
    "app.loading": "Loading…",
    "app.error": "Something went wrong. Please try again later.",
}
Invoice = Mapping[str, object]
INVOICES: list[Invoice] = [
    {"number": "INV-1046", "customer": "Harbour Bakery", "status": "open", "cents": 42000},
    {"number": "INV-1045", "customer": "Hilltop Cycles", "status": "paid", "cents": 129950},
    {"number": "INV-1044", "customer": "Riverside Dental", "status": "paid", "cents": 86000},
    {"number": "INV-1043", "customer": "Old Mill Books", "status": "open", "cents": 15500},
    {"number": "INV-1042", "customer": "Meadow Florists", "status": "paid", "cents": 31025},
    {"number": "INV-1041", "customer": "Corner Print Shop", "status": "paid", "cents": 57400},
]
CSS = """body{margin:0;font:15px/1.5 system-ui,sans-serif;color:#1b2333;background:#f4f6fa}
nav{padding:1rem 2rem;background:#1b2333}nav a{margin-right:1.5rem;color:#fff}
main{padding:1rem 2rem}.tiles{display:flex;gap:1rem}.tiles p{padding:1rem;background:#fff}
.tiles b{display:block;font-size:1.6rem}table{width:100%;border-collapse:collapse;background:#fff}
th,td{padding:.6rem;border-bottom:1px solid #dde2ec;text-align:left}
"""
JS = """const root = document.getElementById("root");
let labels = {};
const t = (key) => labels[key] ?? key;
const money = (cents) => "$" + (cents / 100).toFixed(2);
async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return response.json();
}
function show(main) {
  const links = ["overview", "invoices", "settings"]
    .map((name) => `<a href="/${name}">${t("nav." + name)}</a>`);
  root.innerHTML = `<nav>${links.join(" ")}</nav><main>${main}</main>`;
}
function overview(invoices) {
  const total = invoices.reduce((sum, invoice) => sum + invoice.cents, 0);
  const heads = ["number", "customer", "status", "amount"]
    .map((name) => `<th>${t("table." + name)}</th>`);
  const rows = invoices.map((i) => `<tr><td>${i.number}</td><td>${i.customer}</td>
    <td>${t("status." + i.status)}</td><td>${money(i.cents)}</td></tr>`);
  return `<h1>${t("overview.title")}</h1><p>${t("overview.intro")}</p>
    <div class="tiles"><p>${t("overview.total")} <b>${money(total)}</b></p>
    <p>${t("overview.count")} <b>${invoices.length}</b></p></div>
    <table><thead><tr>${heads.join("")}</tr></thead><tbody>${rows.join("")}</tbody></table>`;
}
async function start() {
  labels = await get("/api/labels/en");
  show(`<p>${t("app.loading")}</p>`);
  try {
    show(overview((await get("/api/invoices")).invoices));
  } catch (error) {
    show(`<p role="alert">${t("app.error")}</p>`);
  }
}
start();
"""


def hashed(text: str, extension: str) -> str:
    return f"/assets/index-{sha256(text.encode()).hexdigest()[:8]}.{extension}"


def as_json(value: object, status: int = 200) -> Answer:
    return Answer(json.dumps(value), "application/json", status)


def app(
    *,
    js: str = JS,
    css: str = CSS,
    labels: Mapping[str, str] = LABELS,
    invoices: Sequence[Invoice] = INVOICES,
    body: str = '<div id="root"></div>',
    css_on_cdn: bool = False,
    headers: Mapping[str, str] | None = None,
    routes: Mapping[str, Answer] | None = None,
    missing: str = "",
) -> Site:
    css_path, js_path = hashed(css, "css"), hashed(js, "js")
    files = {
        css_path: Answer(css, "text/css"),
        js_path: Answer(js, "text/javascript; charset=utf-8"),
        "/api/labels/en": as_json(labels),
        "/api/invoices": as_json({"invoices": invoices}),
        **(routes or {}),
    }

    def site(request: Request) -> Answer:
        path = request.path.partition("?")[0]
        if path in files and path != missing:
            return files[path]
        origin = request.other_origin if css_on_cdn else ""
        # The router lives in the bundle, so every unknown path gets the shell.
        shell = f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>Tallybook</title>
<link rel="icon" href="data:,"><link rel="stylesheet" href="{origin}{css_path}">
<script type="module" src="{js_path}"></script></head>
<body>{body}</body></html>"""
        return Answer(shell, headers=dict(headers or {}))

    return site


def renamed(old: str, new: str) -> list[Invoice]:
    return [{new if key == old else key: value for key, value in i.items()} for i in INVOICES]


NEXT_JS = JS.replace("money", "formatAmount")
# Nothing sends this event, so the app waits for ever and logs no error.
WAIT = '  await new Promise((resolve) => addEventListener("session-ready", resolve));\n'
CHUNK = 'export const money = (cents) => "$" + (cents / 100).toFixed(2);\n'
CHUNK_PATH = "/assets/format-5be1c09a.js"
SPLIT_JS = f'import {{ money }} from "{CHUNK_PATH}";\n' + JS.replace(
    CHUNK.removeprefix("export "), ""
)
NEW_INVOICES: list[Invoice] = [
    {"number": "INV-1048", "customer": "Null Island Coffee", "status": "failed", "cents": 9900},
    {"number": "INV-1047", "customer": "shop.example.com", "status": "paid", "cents": 0},
]
NEW_WORDING = {
    "overview.title": "This month at a glance",
    "overview.intro": "Here is what you have billed so far. Forecasts are coming soon.",
    "status.open": "Due",
}
NOSCRIPT = """<noscript>Sorry, Tallybook doesn't work without JavaScript. Please enable it.
</noscript><div id="root"><p>Loading…</p></div>"""
RELEASE_NOTE = """<p role="status">New in version 2.4.0: export to invoices.csv, and a fix for the
error when uploading logo.png.</p><div id="root"></div>"""
POLICY = "default-src 'self'; img-src 'self' data:"

BEFORE: Site = app()
DEPLOYS: list[Deploy] = [
    Deploy("bundle answered with the shell", True, app(js=NEXT_JS, missing=hashed(NEXT_JS, "js"))),
    Deploy("stylesheet answered with the shell", True, app(missing=hashed(CSS, "css"))),
    Deploy(
        "bundle served as binary data",
        True,
        app(routes={hashed(JS, "js"): Answer(JS, "application/octet-stream")}),
    ),
    Deploy(
        "bundle throws before rendering",
        True,
        app(js="const api = process.env.API_URL;\n" + JS),
        BROWSER,
    ),
    Deploy("raw translation keys", True, app(labels={}), BROWSER),
    Deploy("amounts are NaN", True, app(invoices=renamed("cents", "amount_cents")), BROWSER),
    Deploy(
        "customers shown as objects",
        True,
        app(invoices=[{**i, "customer": {"name": i["customer"]}} for i in INVOICES]),
        BROWSER,
    ),
    Deploy("invoice numbers are undefined", True, app(invoices=renamed("number", "id")), BROWSER),
    Deploy("API answered with the shell", True, app(missing="/api/invoices"), BROWSER),
    Deploy("stuck on loading", True, app(js=JS.replace("  try {", WAIT + "  try {")), BROWSER),
    Deploy("app moved under a language", False, moved(BEFORE, "/en/")),
    Deploy("new bundle hashes", False, app(js=NEXT_JS, css=CSS + "th{font-weight:600}\n")),
    Deploy(
        "bundle split into chunks",
        False,
        app(js=SPLIT_JS, routes={CHUNK_PATH: Answer(CHUNK, "text/javascript")}),
    ),
    Deploy("labels reworded", False, app(labels=LABELS | NEW_WORDING)),
    Deploy("new invoices, one of them declined", False, app(invoices=NEW_INVOICES + INVOICES)),
    Deploy("stylesheet moved to a CDN", False, app(css_on_cdn=True)),
    Deploy("placeholder and noscript in the shell", False, app(body=NOSCRIPT)),
    Deploy("release note above the app", False, app(body=RELEASE_NOTE)),
    Deploy(
        "content security policy added", False, app(headers={"Content-Security-Policy": POLICY})
    ),
    Deploy(
        "API moved to a new version",
        False,
        app(
            js=JS.replace("/api/invoices", "/api/v2/invoices").replace(".cents", ".amount"),
            routes={"/api/v2/invoices": as_json({"invoices": renamed("cents", "amount")})},
            missing="/api/invoices",
        ),
    ),
    Deploy(
        "optional usage counter is refused",
        False,
        app(
            js=JS + 'get("/api/usage").catch(() => console.warn("Usage counting is off"));\n',
            routes={"/api/usage": as_json({"error": "not enabled"}, 404)},
        ),
    ),
]
