"""A server-rendered shop, whose recommendation and timestamp change on each request."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from itertools import count

from model import Answer, Deploy, Request, Site, cut, edited, moved

Product = tuple[str, str, str]
PRODUCTS: list[Product] = [
    ("Enamel mug", "Holds 350 ml and survives the campfire.", "£12.00"),
    ("Cast iron skillet", "Seasoned with flax oil, ready to cook on.", "£38.00"),
    ("Linen tea towel", "Stonewashed, and softer with every wash.", "£9.50"),
    ("Oak chopping board", "One piece of timber, with a groove for juices.", "£44.00"),
    ("Stovetop kettle", "Whistles on gas, electric and induction hobs.", "£56.00"),
    ("Pepper mill", "A ceramic grinder with six settings.", "£24.00"),
    ("Mixing bowl", "Heavy stoneware that stays put while you whisk.", "£29.00"),
    ("Bread knife", "A long serrated blade for crusty loaves.", "£32.50"),
]
NEW_PRODUCTS: list[Product] = [
    ("Nan's pie dish", "Deep enough for a proper Sunday crumble.", "£21.00"),
    ("Model 500 scales", "Weighs up to 5 kg, with an error of under 1 g.", "£27.00"),
    ("Biscuit template set", "Twelve steel stencils for icing and cocoa.", "£8.00"),
]
CSS = """body{margin:0;font:16px/1.5 Georgia,serif;color:#2b2622;background:#fbf7f0}
header,footer{padding:1rem 2rem;background:#27423a;color:#fff}
header a,footer a{margin-right:1rem;color:inherit}
main{max-width:68rem;margin:auto;padding:1rem 2rem}
.grid{display:grid;grid-template-columns:repeat(4,1fr);gap:1rem;padding:0;list-style:none}
.card{padding:1rem;border:1px solid #ddd3c4;background:#fff}.price{font-weight:bold}
"""
JS = """const basket = document.querySelector("#basket");
let items = 0;
for (const button of document.querySelectorAll(".card button")) {
  button.addEventListener("click", () => { basket.textContent = `Basket (${++items})`; });
}
"""
HERO = """<h1>Kitchen things that last</h1>
<p>Plain, well-made tools from small workshops. Free delivery on orders over £50.</p>"""
NOT_FOUND = Answer("<!doctype html><title>Not found</title><h1>Not found</h1>", status=404)
VISITS = count()


def hashed(text: str, extension: str) -> str:
    return f"/assets/shop-{sha256(text.encode()).hexdigest()[:8]}.{extension}"


def catalogue(products: Sequence[Product], hero: str) -> str:
    cards = "\n".join(
        f'<li class="card"><h3><a href="/products/{number}">{name}</a></h3><p>{blurb}</p>'
        f'<p class="price">{price}</p><button>Add to basket</button></li>'
        for number, (name, blurb, price) in enumerate(products, 1)
    )
    pick = PRODUCTS[next(VISITS) % len(PRODUCTS)]
    return f"""{hero}
<h2>Bestsellers</h2>
<ul class="grid">{cards}</ul>
<aside><h2>You might like</h2><p>{pick[0]}: {pick[1]}</p></aside>"""


def shop(
    *,
    title: str = "Larder &amp; Ladle | Kitchen goods",
    hero: str = HERO,
    products: Sequence[Product] = PRODUCTS,
    top: str = "",
    bottom: str = "",
    cut_at: str = "",
    css: str = CSS,
    js: str = JS,
    uses_cdn: bool = False,
    content_type: str = "text/html; charset=utf-8",
    routes: Mapping[str, Answer] | None = None,
) -> Site:
    css_path, js_path = hashed(css, "css"), hashed(js, "js")
    files = {
        css_path: Answer(css, "text/css"),
        js_path: Answer(js, "text/javascript"),
        **(routes or {}),
    }

    def site(request: Request) -> Answer:
        path = request.path.partition("?")[0]
        if path != "/" or path in files:
            return files.get(path, NOT_FOUND)
        origin = request.other_origin if uses_cdn else ""
        page = f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<link rel="icon" href="data:,"><link rel="stylesheet" href="{origin}{css_path}">
<script defer src="{origin}{js_path}"></script></head>
<body>{top}
<header><nav><a href="/">Larder &amp; Ladle</a> <a href="/cookware">Cookware</a>
<a href="/tableware">Tableware</a> <a href="/gifts">Gifts</a>
<a id="basket" href="/basket">Basket (0)</a></nav></header>
<main>{catalogue(products, hero)}</main>
<footer><a href="/delivery">Delivery</a> <a href="/returns">Returns</a>
<a href="/privacy">Privacy</a><p>Questions? Write to help@example.com.</p>
<p>Stock checked at {datetime.now(UTC):%H:%M:%S} UTC.</p></footer>
{bottom}</body></html>"""
        if cut_at:
            page = page[: page.index(cut_at)] + bottom
        return Answer(page, content_type)

    return site


PHP_WARNINGS = """<br />
<b>Warning</b>:  Undefined array key "currency" in <b>/var/www/shop/src/Basket.php</b> on line
<b>41</b><br /><br />
<b>Warning</b>:  Cannot modify header information - headers already sent by (output started at
/var/www/shop/src/Basket.php:41) in <b>/var/www/shop/src/Session.php</b> on line <b>18</b><br />"""
PHP_FATAL = """<br />
<b>Fatal error</b>:  Uncaught PDOException: SQLSTATE[42S22]: Column not found: 1054 Unknown column
'stock_level' in 'field list' in /var/www/shop/src/Stock.php:27
Stack trace:
#0 /var/www/shop/src/Stock.php(27): PDO-&gt;query()
#1 /var/www/shop/views/card.php(9): Stock-&gt;level()
#2 {main}
  thrown in <b>/var/www/shop/src/Stock.php</b> on line <b>27</b><br />"""
MAINTENANCE = """<!doctype html><html lang="en"><title>Larder &amp; Ladle</title>
<h1>We'll be right back</h1><p>We are making a few improvements. Please try again shortly.</p>"""
UNFILLED_HERO = "<h1>{{ campaign.headline }}</h1><p>Free delivery over {{ delivery.minimum }}.</p>"
COOKIES = """<div role="dialog" aria-label="Cookies"
style="position:fixed;inset:auto 0 0;padding:1rem 2rem;background:#eee">
<p>We use cookies to remember your basket. Without them, some features may not work.</p>
<button onclick="this.parentNode.remove()">Accept</button>
<button onclick="this.parentNode.remove()">Essential only</button></div>"""
NOTICE = """<p role="status">Scheduled maintenance: gift cards will be temporarily unavailable on
Sunday from 02:00 to 03:00. You can order as usual.</p>"""
REVIEWS = """<template id="review"><q>{{ text }}</q> {{ stars }} out of 5</template>
<script type="application/json" id="review-settings">
{"customer": null, "failure": "Something went wrong", "labelKey": "reviews.form.title"}</script>"""
CHALLENGE = """<!doctype html><title>Larder &amp; Ladle</title><h1>One more step</h1>
<p>Please verify that you are a human to continue.</p><button>Verify</button>"""
CONTACT = """<form><h2>Write to us</h2><input type="email"><textarea></textarea>
<div class="g-recaptcha">Verify you are human</div><button>Send</button></form>"""
PREFETCHES = """<script>
for (const path of ["/cookware", "/tableware", "/gifts", "/delivery", "/returns"]) {
  const wanted = new AbortController();
  fetch(path, { signal: wanted.signal }).catch((error) => console.error(path, error));
  wanted.abort();
}</script>"""

BEFORE: Site = shop()
DEPLOYS: list[Deploy] = [
    Deploy("PHP warnings above the header", True, shop(top=PHP_WARNINGS)),
    Deploy(
        "fatal error halfway down the grid",
        True,
        shop(cut_at="<p>Whistles", bottom=PHP_FATAL),
    ),
    Deploy("every price is NaN", True, shop(products=[(n, b, "£NaN") for n, b, _ in PRODUCTS])),
    Deploy("every price is zero", True, shop(products=[(n, b, "£0.00") for n, b, _ in PRODUCTS])),
    Deploy("unfilled markers in the headline", True, shop(hero=UNFILLED_HERO)),
    Deploy("product grid is empty", True, shop(products=[])),
    Deploy("stylesheet is missing", True, shop(routes={hashed(CSS, "css"): NOT_FOUND})),
    Deploy("maintenance page left on", True, shop(routes={"/": Answer(MAINTENANCE)})),
    Deploy("page served as plain text", True, shop(content_type="text/plain; charset=utf-8")),
    Deploy(
        "basket script throws on load",
        True,
        shop(js="const currency = window.shopConfig.currency;\n" + JS),
        ("browser",),
    ),
    Deploy("page cut off at 60%", True, edited(shop(), cut(0.6))),
    Deploy("bot challenge", True, shop(routes={"/": Answer(CHALLENGE)})),
    Deploy("firewall's empty answer", True, shop(routes={"/": Answer("", status=202)})),
    Deploy("home page moved under a language", False, moved(shop(), "/en/")),
    Deploy("contact form with a captcha", False, shop(bottom=CONTACT)),
    Deploy("prefetches that the page aborts", False, shop(bottom=PREFETCHES)),
    Deploy(
        "new asset hashes",
        False,
        shop(css=CSS + ".card{border-radius:6px}\n", js=JS.replace("items", "total")),
    ),
    Deploy("three new products", False, shop(products=NEW_PRODUCTS + PRODUCTS)),
    Deploy("two products discontinued", False, shop(products=PRODUCTS[1:-1])),
    Deploy(
        "Christmas gifts coming soon",
        False,
        shop(hero="<h1>Christmas gifts coming soon</h1><p>Until then, browse our favourites.</p>"),
    ),
    Deploy("cookie banner", False, shop(bottom=COOKIES)),
    Deploy("notice of planned maintenance", False, shop(top=NOTICE)),
    Deploy("assets moved to a CDN", False, shop(uses_cdn=True)),
    Deploy(
        "sale with a new title",
        False,
        shop(
            title="Winter sale: 20% off everything",
            hero="<h1>The winter sale is on</h1><p>Enter WINTER_20 at the checkout.</p>",
            products=[(n, b, f"<s>{p}</s> £{float(p[1:]) * 0.8:.2f}") for n, b, p in PRODUCTS],
        ),
    ),
    Deploy("inert template and settings for reviews", False, shop(bottom=REVIEWS)),
    Deploy(
        "one product sold out",
        False,
        shop(products=[*PRODUCTS[:-1], ("Bread knife", "Currently unavailable.", "Sold out")]),
    ),
]
