"""A static engineering handbook, whose home page has prose and code samples."""

import gzip
import re
from collections.abc import Mapping
from html import escape

from model import Answer, Deploy, Request, Site, cut, edited, moved

CSS = """body{display:grid;grid-template-columns:12rem minmax(0,46rem);gap:2rem;margin:2rem;
font:16px/1.6 system-ui,sans-serif;color:#1d2430}
nav a{display:block;padding:.2rem 0;color:#2457a6}footer{grid-column:2;color:#5b6472}
pre{padding:1rem;overflow:auto;background:#f2f4f7}article{border-top:1px solid #d9dee5}
"""
JS = """for (const sample of document.querySelectorAll("pre")) {
  const button = document.createElement("button");
  button.textContent = "Copy";
  button.addEventListener("click", () => navigator.clipboard.writeText(sample.textContent));
  sample.after(button);
}
"""
NOT_FOUND = Answer("<!doctype html><title>Not found</title><h1>Page not found</h1>", status=404)


def code(text: str) -> str:
    return f"<pre><code>{escape(text)}</code></pre>"


def post(title: str, prose: str, sample: str = "") -> str:
    return f"<article><h3>{title}</h3><p>{prose}</p>{code(sample) if sample else ''}</article>\n"


INTRO = """<h1>Engineering handbook</h1>
<p>This is how we build, review and ship software. Read it in your first week, and send a pull
request whenever it disagrees with what the team really does.</p>"""
SETUP = "git clone https://git.example.com/platform.git\ncd platform\nmake setup test"
FLAG = 'if flags.enabled("new_checkout", user):\n    return new_checkout(basket)'
GUIDE = f"""<h2>Set up your machine</h2>
<p>One repository holds every service. The setup target installs the toolchain, starts a local
database and fills it with sample records, which takes about ten minutes.</p>
{code(SETUP)}
<h2>Ship a change</h2>
<p>Keep each change small enough to review over a coffee. Once it is approved and the tests pass,
it goes to staging, then to a tenth of production, then to everyone. Put unfinished work behind
a flag rather than on a long-lived branch.</p>
{code(FLAG)}"""
POSTS = [
    post("Faster builds", "Caching dependencies cut the median build from nine minutes to four."),
    post("Reviewing well", "Ask questions before giving orders, and say which remarks can wait."),
    post("A calmer rota", "We deleted every alert that nobody had acted on in the past year."),
]
NOTES = "".join(POSTS)


def content(*, intro: str = INTRO, guide: str = GUIDE, notes: str = NOTES) -> str:
    return f"{intro}\n{guide}\n<h2>Recent notes</h2>\n{notes}"


CONTENT = content()


def page(*, main: str = CONTENT, style: str = "", prefix: str = "", version: str = "1") -> str:
    style = style or f'<link rel="stylesheet" href="{prefix}/static/site.css?v={version}">'
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>Engineering handbook</title>
<link rel="icon" href="data:,">{style}
<script defer src="{prefix}/static/site.js?v={version}"></script></head>
<body><nav><a href="/">Home</a> <a href="/onboarding/">Onboarding</a>
<a href="/architecture/">Architecture</a> <a href="/on-call/">On call</a>
<a href="/notes/">Notes</a></nav>
<main>{main}</main>
<footer>Kept by the platform team. Send corrections to handbook@example.org.</footer>
</body></html>"""


def handbook(
    home: str | bytes,
    *,
    content_type: str = "text/html",
    routes: Mapping[str, Answer] | None = None,
) -> Site:
    files = {
        "/": Answer(home, content_type),
        "/static/site.css": Answer(CSS, "text/css"),
        "/static/site.js": Answer(JS, "text/javascript"),
        **(routes or {}),
    }

    def site(request: Request) -> Answer:
        return files.get(request.path.partition("?")[0], NOT_FOUND)

    return site


def with_post(title: str, prose: str, sample: str = "") -> Site:
    return handbook(page(main=content(notes=post(title, prose, sample) + NOTES)))


NGINX = """<!DOCTYPE html><html><head><title>Welcome to nginx!</title></head><body>
<h1>Welcome to nginx!</h1><p>If you see this page, the nginx web server is successfully installed
and working. Further configuration is required.</p><p><em>Thank you for using nginx.</em></p>"""
LISTING = """<html><head><title>Index of /</title></head><body><h1>Index of /</h1><hr><pre>
<a href="../">../</a>
<a href="public/">public/</a>          12-Mar-2025 09:14       -
<a href="config.toml">config.toml</a>      12-Mar-2025 09:14     412
</pre><hr></body></html>"""
LIQUID = """{% for post in site.posts limit:3 %}
<article><h3>{{ post.title }}</h3><p>{{ post.excerpt }}</p></article>{% endfor %}"""
BUILD_ERROR = """<pre>Error: ENOENT: no such file or directory, open '/build/content/guide.md'
    at Object.readFileSync (node:fs:448:20)
    at include (/build/plugins/include.js:14:21)
    at renderPage (/build/node_modules/sitegen/lib/render.js:88:12)</pre>"""
TRACEBACK = """Traceback (most recent call last):
  File "/srv/billing/invoice.py", line 52, in total
    return sum(line["amount"] for line in lines)
KeyError: 'amount'"""
CHART = "image: {{ .Values.image }}\n{{- if .Values.debug }}\nlogLevel: debug\n{{- end }}"
REWRITTEN_INTRO = """<h1>How we work</h1>
<p>Welcome aboard. These pages explain the path from an idea to production. They belong to
everyone, so fix whatever you find out of date.</p>"""

BEFORE: Site = handbook(page())
DEPLOYS: list[Deploy] = [
    Deploy("default web server page", True, handbook(NGINX)),
    Deploy("directory listing", True, handbook(LISTING)),
    Deploy("layout with no content", True, handbook(page(main=""))),
    Deploy("template loop left unrendered", True, handbook(page(main=content(notes=LIQUID)))),
    Deploy(
        "build error in place of the guide", True, handbook(page(main=content(guide=BUILD_ERROR)))
    ),
    Deploy("page is downloaded", True, handbook(page(), content_type="application/octet-stream")),
    Deploy("assets under the wrong base path", True, handbook(page(prefix="/handbook"))),
    Deploy("content escaped twice", True, handbook(page(main=escape(CONTENT)))),
    Deploy("gzip with no encoding header", True, handbook(gzip.compress(page().encode(), mtime=0))),
    Deploy(
        "stylesheet is an empty file",
        True,
        handbook(page(), routes={"/static/site.css": Answer("", "text/css")}),
    ),
    Deploy("page cut off at 85%", True, edited(BEFORE, cut(0.85))),
    Deploy("home page moved to a folder", False, moved(BEFORE, "/handbook/")),
    Deploy(
        "optional end tags left out",
        False,
        edited(BEFORE, lambda source: re.sub("</(p|head|body|html)>", "", source)),
    ),
    Deploy(
        "note about captchas",
        False,
        with_post("Are you a robot?", "Verify you are human. So said our form, until Monday."),
    ),
    Deploy(
        "note about reading a traceback",
        False,
        with_post(
            "How to read a traceback",
            "Start at the bottom: the last line names the exception, and the one above raised it.",
            TRACEBACK,
        ),
    ),
    Deploy(
        "note about undefined and NaN",
        False,
        with_post(
            "Why the total was NaN",
            "Add a number to undefined and you get NaN, while null counts as zero. If a label "
            "reads <code>[object Object]</code>, you have joined an object to a string.",
        ),
    ),
    Deploy(
        "note about templates",
        False,
        with_post(
            "Templates for deployments",
            "Helm fills in markers such as <code>{{ .Release.Name }}</code> when it installs.",
            CHART,
        ),
    ),
    Deploy(
        "account of an outage",
        False,
        with_post(
            "502 Bad Gateway: what went wrong on Tuesday",
            "For eleven minutes visitors saw Internal Server Error or Service Unavailable. A "
            "migration held a lock and used up the connection pool. Migrations now time out.",
        ),
    ),
    Deploy(
        "file and domain names in prose",
        False,
        with_post(
            "Where settings live",
            "We merged app.config.json and settings.local.yaml into deploy.prod.toml. The docs "
            "are now at docs.internal.example.com, and uptime is at status.example.org.",
        ),
    ),
    Deploy("charset added", False, handbook(page(), content_type="text/html; charset=UTF-8")),
    Deploy(
        "stylesheet inlined",
        False,
        handbook(page(style=f"<style>{CSS}</style>"), routes={"/static/site.css": NOT_FOUND}),
    ),
    Deploy("introduction rewritten", False, handbook(page(main=content(intro=REWRITTEN_INTRO)))),
    Deploy("new asset version", False, handbook(page(version="2"))),
    Deploy(
        "guide moved to its own page",
        False,
        handbook(
            page(main=content(guide='<p>New here? Follow <a href="/guide/">the guide</a>.</p>')),
            routes={"/guide/": Answer(page(main=GUIDE))},
        ),
    ),
]
