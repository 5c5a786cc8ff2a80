"""What a site is, and what a deploy does to it."""

from collections.abc import Callable
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Deploy:
    name: str
    is_broken: bool
    site: Site
    modes: tuple[Mode, ...] = BOTH
    """Those that can see the fault. HTTP mode runs no script, and asks no other origin for one."""
