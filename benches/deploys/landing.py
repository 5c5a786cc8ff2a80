"""A landing page that carries its styles inline, and leaves out the end tags that it may."""

from model import Answer, Deploy, Request, Site, cut, edited

CSS = "".join(f".gap-{size}{{margin:{size}px;padding:{size}px}}\n" for size in range(80))
TEXT = """<h1>Walks by the week</h1>
<p>Small groups, local guides, and your bags sent on ahead to the next inn.
<ul><li>The coast path, from harbour to harbour
<li>Three valleys and the passes between them
<li>Canal towpaths, with no hills at all
<li>Old drove roads across the open moor</ul>
<p>Every walk starts on a Sunday, and you can cancel until the week before."""


def landing(*, text: str = TEXT, is_inline: bool = True) -> Site:
    style = f"<style>{CSS}</style>" if is_inline else '<link rel="stylesheet" href="/site.css">'
    page = f'<!doctype html><title>Long Way Round</title><link rel="icon" href="data:,">{style}'

    def site(request: Request) -> Answer:
        return Answer(CSS, "text/css") if request.path == "/site.css" else Answer(page + text)

    return site


BEFORE: Site = landing()
DEPLOYS: list[Deploy] = [
    Deploy("cut off in the styles", True, edited(BEFORE, cut(0.6))),
    Deploy("cut off in the list", True, landing(text=cut(0.6)(TEXT))),
    Deploy("styles moved out", False, landing(is_inline=False)),
    Deploy("last paragraph removed", False, landing(text=TEXT.rpartition("<p>")[0])),
]
