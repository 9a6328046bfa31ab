"""Signs a client in to the pages, as a browser would."""

import re


def csrf(page):
    """The proof in a page's form."""
    return re.search(r'name="csrf" value="(\w+)"', page.text)[1]


def sign_in(client, secret, url=""):
    """`client` is Flask's test client, or a `requests.Session` with the bot's `url`."""
    answer = client.post(f"{url}/sign-in", data={"token": secret, "csrf": csrf(client.get(f"{url}/sign-in"))})
    assert (answer.history or [answer])[0].status_code == 303, answer.text
    return client
