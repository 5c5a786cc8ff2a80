"""A JSON answer, indented, with the service's own checks, its settings and its latest orders."""

import json

from model import Answer, Deploy, Site, cut, edited

CHECKS = {"database": "ok", "cache": "ok", "queue": "ok", "search": "ok", "mail": "ok"}
ORDERS = [
    {"id": 7100 + at, "status": "ok", "coupon": "spring", "cents": 900 * at, "lines": [at, 2]}
    for at in range(1, 7)
]
ANSWER = {
    "ok": True,
    "version": "4.2.0",
    "checks": CHECKS,
    "signups_open": True,
    "features": {"new_checkout": True},
    "orders": ORDERS,
}


def service(*, is_minified: bool = False, **changes: object) -> Site:
    indent, separators = (None, (",", ":")) if is_minified else (4, None)
    body = json.dumps(ANSWER | changes, indent=indent, separators=separators)
    return lambda _: Answer(body, "application/json")


BEFORE: Site = service()
DEPLOYS: list[Deploy] = [
    Deploy("ok turns false", True, service(ok=False)),
    Deploy("one check turns to error", True, service(checks=CHECKS | {"queue": "error"})),
    Deploy("a new check fails", True, service(checks=CHECKS | {"billing": "unreachable"})),
    Deploy("every value of a list is null", True, service(orders=[dict.fromkeys(ORDERS[0])] * 6)),
    Deploy("answer cut off at 60%", True, edited(BEFORE, cut(0.6))),
    Deploy("minified", False, service(is_minified=True)),
    Deploy(
        "flags switched off", False, service(signups_open=False, features={"new_checkout": False})
    ),
    Deploy("one order failed", False, service(orders=[ORDERS[0] | {"status": "failed"}, *ORDERS])),
    Deploy("coupons retired", False, service(orders=[one | {"coupon": None} for one in ORDERS])),
    Deploy("a new check passes", False, service(checks=CHECKS | {"billing": "ok"})),
]
