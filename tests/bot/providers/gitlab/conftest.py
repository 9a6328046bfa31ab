import pytest

from tests.fakes.gitlab import FakeGitLab

LINES = [f"line {number}\n" for number in range(1, 41)]
TAXES = [f"tax {number}\n" for number in range(1, 41)]


@pytest.fixture
def shop(repo):
    """On `cart`, cart.py gains lines 10 and 11, and old.py becomes `né w.py` with line 20 edited."""
    repo.commit("Start", {"cart.py": "".join(LINES), "old.py": "".join(TAXES)})
    repo.git("switch", "-qc", "cart")
    cart, taxes = [*LINES[:9], "one\n", "two\n", *LINES[9:]], [*TAXES[:19], "edited\n", *TAXES[20:]]
    repo.commit("Edit", {"cart.py": "".join(cart), "old.py": None, "né w.py": "".join(taxes)})
    return repo


@pytest.fixture
def gitlab(shop):
    with FakeGitLab(shop.path, "acme/web/shop", prefix="/gitlab") as gitlab:
        yield gitlab
    assert not gitlab.quick_actions


@pytest.fixture
def pull(gitlab):
    return gitlab.open_pull("cart", title="Round totals", body="SHOP-42")
