"""The digests, and what one would say now."""

from flask import render_template

from bot.service import Service
from bot.web.answers import digests
from bot.web.auth import refuse
from bot.web.shared import shared
from bot.web.signin import Viewer
from digest import render


def listing(service: Service, viewer: Viewer) -> str:
    _admit(viewer)
    return render_template("digests.html", digests=digests.listing(service, viewer.grant).digests)


def preview(service: Service, viewer: Viewer, name: str) -> str:
    _admit(viewer)
    with shared().turns.taken():
        digest = shared().previews.of(service, viewer.grant, name)
    return render_template("digest.html", digest=digest, window=render.window(digest), more=render.more)


def _admit(viewer: Viewer) -> None:
    if not viewer.digests:
        refuse(403, "Digests need a grant from whoever runs this bot.")
