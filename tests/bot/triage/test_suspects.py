import pytest

from bot.git.repository import Repository
from bot.triage.suspects import Lineup
from checks.report import Failure
from tests.conftest import Repo

# The source's path and text, then the test's path, text and name. The test's second line fails.
LANGUAGES = {
    "python": (
        "cart.py",
        "def total(x):\n    return shave(x)\n\ndef shave(x):\n    return x + 1\n\ndef label(x):\n    return x * 2\n",
        "tests/test_shop.py",
        "def test_sum():\n    assert total(9) == 10\n",
        "tests/test_shop.py::test_sum",
    ),
    "typescript": (
        "cart.ts",
        "export const total = (x: number) => shave(x)\n\nfunction shave(x) {\n  return x + 1\n}\n\n"
        "export function label(x) {\n  return x * 2\n}\n",
        "shop.test.ts",
        "it('sums', () => {\n  expect(total(9)).toBe(10)\n})\n",
        "shop > sums",
    ),
    "go": (
        "cart.go",
        "func total(x int) int {\n\treturn c.shave(x)\n}\n\nfunc (c *Cart) shave(x int) int {\n\treturn x + 1\n}\n\n"
        "func label(x int) int {\n\treturn x * 2\n}\n",
        "shop_test.go",
        "func TestSum(t *testing.T) {\n\tequal(t, total(9), 10)\n}\n",
        "TestSum",
    ),
    "rust": (
        "src/cart.rs",
        "pub fn total(x: u8) -> u8 {\n    shave(x)\n}\n\nfn shave(x: u8) -> u8 {\n    x + 1\n}\n\n"
        "pub fn label(x: u8) -> u8 {\n    x * 2\n}\n",
        "tests/shop.rs",
        "#[test]\nfn sums() { assert_eq!(total(9), 10); }\n",
        "sums",
    ),
    "java": (
        "Cart.java",
        "class Cart {\n  static int total(int x) {\n    return shave(x);\n  }\n  private static int shave(int x) {\n"
        "    return x + 1;\n  }\n  int label(int x) {\n    return x * 2;\n  }\n}\n",
        "ShopTest.java",
        "class ShopTest {\n  void sums() { assertEquals(10, total(9)); for (;;) {\n  }}\n}\n",
        "ShopTest.sums",
    ),
}
_, CART, TEST_FILE, TEST, TEST_NAME = LANGUAGES["python"]
FAILURE = Failure(file=TEST_FILE, line=2, test=TEST_NAME, message="assert 8 == 10")
BROKEN = CART.replace("+ 1", "- 1")


@pytest.fixture
def good(repo):
    return repo.commit("Start", {"cart.py": CART, TEST_FILE: TEST})


def suspects(repo, good, failure=FAILURE):
    repository = Repository(repo.path)
    return Lineup(repository, good, "HEAD", repository.uncommitted()).suspects(failure)


@pytest.mark.parametrize(("path", "code", "test_file", "test", "name"), LANGUAGES.values(), ids=LANGUAGES)
def test_edit_that_the_test_reaches_outranks_a_later_one_that_it_does_not(repo, path, code, test_file, test, name):
    good = repo.commit("Start", {path: code, test_file: test})
    culprit = repo.commit("One", {path: code.replace("+ 1", "- 1")})
    repo.commit("Two", {path: "\n" * 4 + code.replace("+ 1", "- 1").replace("* 2", "* 3")})
    best = suspects(repo, good, Failure(file=test_file, line=2, test=name, message="8 is not 10"))[0]
    assert best.sha == culprit
    assert "shave(), which the test reaches through " in best.reason


@pytest.mark.parametrize(
    "harmless",
    [
        {"README.md": "total() of test_sum in the shop\n"},
        {"cart.py": BROKEN.replace("    return shave", "    # the sum total\n    return shave")},
        {"cart.py": BROKEN.replace("    return shave", '    """The sum.\n\n    In total.\n    """\n    return shave')},
        {"cart.py": BROKEN.replace("total(x)", "total(x: int) -> int")},
        {"tests/test_other.py": "def test_another():\n    assert total(1) == 2\n"},
    ],
)
def test_prose_types_and_other_tests_rank_below_code(repo, good, harmless):
    culprit = repo.commit("One", {"cart.py": BROKEN})
    repo.commit("Two", harmless)
    assert suspects(repo, good)[0].sha == culprit


@pytest.mark.parametrize("detail", [f"/ci/work/{TEST_FILE}:2: AssertionError", "FAILED test_sum"])
def test_raw_log_leads_to_the_test(repo, good, detail):
    repo.commit("One", {"cart.py": CART.replace("return shave(x)", "return 8")})
    [suspect] = suspects(repo, good, Failure(message="exit code 1", detail=detail))
    assert suspect.reason == "changed total(), which the test calls"


def test_removed_name_that_the_message_quotes_is_the_reason(repo, good):
    before = repo.commit("One", {"cart.py": CART + "\ndef setup(cart):\n    cart.tax_rate = 1\n    cart.open = 1\n"})
    repo.commit("Two", {"cart.py": CART + "\ndef setup(cart):\n    cart.open = 1\n"})
    [suspect] = suspects(repo, before, FAILURE.model_copy(update={"message": "no attribute 'tax_rate'"}))
    assert suspect.reason == "removed tax_rate from setup(), and the failure names it"


def test_no_commit_is_named_when_nothing_points_at_one(repo, good):
    repo.commit("One", {"cart.py": BROKEN})
    assert suspects(repo, good, Failure(message="Could not resolve host: example.com")) == []


def test_only_commit_that_changes_code_is_likely_for_a_new_failure(repo, good):
    culprit = repo.commit("One", {"limits.toml": "depth = 3\n"})
    repo.commit("Two", {"README.md": "Hello\n"})
    [suspect] = suspects(repo, good, Failure(message="exit code 1", verdict="new"))
    assert (suspect.sha, suspect.confidence) == (culprit, "likely")


def test_two_edits_of_one_function_are_only_possible(repo, good):
    repo.commit("One", {"cart.py": CART.replace("shave(x)\n", "shave(x) + 1\n")})
    repo.commit("Two", {"cart.py": CART.replace("shave(x)\n", "shave(x) + 2\n")})
    assert [suspect.confidence for suspect in suspects(repo, good)] == ["possible", "possible"]


def test_uncommitted_edits_are_a_suspect(repo, good):
    repo.commit("One", {"cart.py": CART.replace("* 2", "* 3")})
    repo.write({"cart.py": BROKEN.replace("* 2", "* 3")})
    assert suspects(repo, good)[0].sha is None


def test_edit_is_followed_through_a_rename(repo, good):
    culprit = repo.commit("One", {"cart.py": BROKEN})
    repo.commit("Two", {"cart.py": None, "bäsket case.py": BROKEN})
    assert [suspect.sha for suspect in suspects(repo, good)] == [culprit]


def test_diagnostic_is_blamed_on_its_line_past_an_ignored_revision(repo, good):
    culprit = repo.commit("One", {"cart.py": CART.replace("x * 2", "x * 'two'")})
    formatting = repo.commit("Two", {"cart.py": CART.replace("x * 2", 'x * "two"')})
    repo.commit("Three", {".git-blame-ignore-revs": f"{formatting}\n"})
    best = suspects(repo, good, Failure(file="cart.py", line=8, rule="operator", message="Unsupported operand"))[0]
    assert (best.sha, best.confidence, best.reason) == (culprit, "likely", "changed cart.py:8")


def test_edge_of_a_shallow_clone_is_never_blamed(repo, good, tmp_path):
    repo.git("branch", "old")
    repo.commit("One", {"notes.md": "1\n"})
    repo.commit("Two", {"cart.py": CART.replace("* 2", "* 3")})
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", repo.path.as_uri(), str(tmp_path / "job"))
    assert suspects(Repo(tmp_path / "job"), good, Failure(file="cart.py", line=2, message="Too slow")) == []


@pytest.mark.parametrize(("old", "new"), [("x // 2", "x // 3"), ("'a b'", "'ab'"), ("'a # b'", "'a # c'")])
def test_code_that_looks_like_a_comment_or_layout_still_counts(repo, old, new):
    good = repo.commit("Start", {"cart.py": CART.replace("x + 1", old), TEST_FILE: TEST})
    culprit = repo.commit("One", {"cart.py": CART.replace("x + 1", new)})
    assert [suspect.sha for suspect in suspects(repo, good)] == [culprit]
