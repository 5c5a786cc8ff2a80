"""What a site is, and what a deploy does to it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

Mode = Literal["http", "browser"]
BOTH: tuple[Mode, ...] = ("http", "browser")


@dataclass(frozen=True)
class Request:
    path: str
    """With its query."""
    other_origin: str
    """A second loopback server for the same site, which stands for a CDN or a sign-in host."""
    is_to_other_origin: bool


@dataclass(frozen=True)
class Answer:
    body: str | bytes
    content_type: str = "text/html; charset=utf-8"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


Site = Callable[[Request], Answer]


def edited(site: Site, edit: Callable[[str], str]) -> Site:
    """The same site, but for the source of its home page."""

    def answer(request: Request) -> Answer:
        found = site(request)
        is_home = request.path == "/" and isinstance(found.body, str)
        return replace(found, body=edit(str(found.body))) if is_home else found

    return answer


def cut(share: float) -> Callable[[str], str]:
    return lambda source: source[: int(len(source) * share)]


def moved(site: Site, path: str) -> Site:
    """The same site, whose home page is now at `path`."""

    def answer(request: Request) -> Answer:
        if request.path == "/":
            return Answer("", status=302, headers={"Location": path})
        return site(replace(request, path="/") if request.path == path else request)

    return answer


@dataclass(frozen=True)
class Deploy:
    name: str
    is_broken: bool
    site: Site
    modes: tuple[Mode, ...] = BOTH
    """Those that can see the fault. HTTP mode runs no script, and asks no other origin for one."""
