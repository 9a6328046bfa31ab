"""`fix` and `revert` in process, with the real sandbox and real pushes to the fake forges."""

import json
import shutil
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime
from threading import Event

import pytest

from bot.commands.command import Asking
from bot.commands.fix import COMMAND as FIX
from bot.commands.revert import COMMAND as REVERT
from bot.errors import ProviderError
from bot.providers.desk import Commented
from bot.providers.host import Pushed
from bot.service import open_service
from bot.settings.loading import load
from checks.errors import InputError
from checks.report import Suspect
from tests.bot.review.samples import check, failure
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab

SECRET = "mirror-password-1234"
TIDY = "sed -i s/untidy/neat/ cart.txt"
OPENING = "/(pulls|merge_requests)$"

on_both_forges = pytest.mark.parametrize("shop", [FakeGitHub, FakeGitLab], indirect=True)


class Shop:
    def __init__(self, repo, fake, service):
        self.repo, self.fake, self.service = repo, fake, service

    def change(self, fix=TIDY, files=None, setup=None, **options):
        recipes = {"checks": {"lint": {"run": "! grep untidy cart.txt", "fix": fix}}, "setup": setup}
        self.repo.git("switch", "-qc", "cart")
        head = self.repo.commit("Add a cart", {"cart.txt": "untidy\n", "dsh-checks.json": recipes} | (files or {}))
        self.repo.git("switch", "-q", "main")
        self.pull = self.fake.open_pull("cart", **options)
        return head

    def asking(self):
        host, where = self.service.hosts[self.fake.NAME], {"repository": "acme/shop", "number": self.pull.number}
        comment = Commented(**where, comment="1", author="1", login="maintainer", body="", written=datetime.now(UTC))
        return Asking(
            self.service, self.fake.NAME, comment, host.desk("acme/shop"), host.head(Pushed(**where)), Event()
        )

    def draft(self, command, *words):
        return command.draft(self.asking(), words)

    def do(self, command, draft):
        """As another worker would, which has no mirror yet."""
        shutil.rmtree(self.service.settings.data_dir / "mirrors")
        return command.do(self.asking(), json.loads(json.dumps(draft.plan)))

    def blame(self, *suspects):
        named = [Suspect(sha=sha, subject="", confidence=confidence, reason="") for sha, confidence in suspects]
        watch = self.asking().watch
        watch.save(watch.report([check(failure(suspects=named))]))

    def file(self, name):
        return subprocess.check_output(["git", "cat-file", "blob", name], cwd=self.repo.path)

    @property
    def reverts(self):
        return self.repo.git("branch", "--list", "--format=%(refname:short)", "whyred/*").split()


@pytest.fixture
def shop(request, repo, tmp_path_factory, monkeypatch):
    repo.commit("Start", {"tax.txt": "19\n"})
    with ExitStack() as stack:
        fake = stack.enter_context(getattr(request, "param", FakeGitHub)(repo.path))
        own = {"OWNERS": "acme", "RUN_RECIPES": "acme/shop", "DATA_DIR": tmp_path_factory.mktemp("data")}
        own["SANDBOX_ENV"] = f"MIRROR_PASSWORD={SECRET}"
        for name, value in (fake.bot_environment() | {f"WHYRED_{k}": str(v) for k, v in own.items()}).items():
            monkeypatch.setenv(name, value)
        yield Shop(repo, fake, open_service(load()))


@on_both_forges
def test_fix_is_made_on_the_head_and_pushed_once(shop):
    head = shop.change(f"{TIDY}; touch left-over; exit 1", setup="echo set-up >> tax.txt")
    shop.repo.commit("Move on", {"later.txt": "x\n"})
    draft = shop.draft(FIX)
    assert "-untidy\n+neat\n" in draft.text
    assert "`lint` passes" in draft.text
    assert shop.repo.git("rev-parse", "cart") == head
    said = shop.do(FIX, draft)
    assert shop.repo.git("rev-parse", "cart^") == head
    assert shop.repo.git("diff", "--name-only", head, "cart") == "cart.txt"
    assert shop.file("cart:cart.txt") == b"neat\n"
    shop.repo.git("switch", "-q", "cart")
    later = shop.repo.commit("Carry on")
    assert shop.do(FIX, draft) == said
    assert shop.repo.git("rev-parse", "cart") == later


def test_check_is_repeated_on_what_would_be_pushed_alone(shop):
    recipes = {"checks": {"lint": {"run": "test -f made", "fix": f"{TIDY}; touch made"}}}
    shop.change(files={"dsh-checks.json": recipes})
    assert "`lint` **does not pass**" in shop.draft(FIX, "lint").text


@pytest.mark.parametrize(
    ("files", "stored", "shown"),
    [
        ({"cart.txt": "\ufeffuntidy\r\n"}, "\ufeffneat\r\n", "+<U+FEFF>neat␍"),
        ({".gitattributes": "cart.txt text eol=crlf -diff\n"}, "neat\n", "+neat\n"),
        ({"cart.txt": "untidy ``` \u202e\n"}, "neat ``` \u202e\n", "+neat ``` <U+202E>\n````"),
    ],
)
def test_files_stay_as_they_were_saved_and_nothing_is_invisible(shop, files, stored, shown):
    shop.change(files=files)
    shop.do(FIX, draft := shop.draft(FIX))
    assert shown in draft.text
    assert shop.file("cart:cart.txt") == stored.encode()


@pytest.mark.parametrize(
    ("fix", "reason"),
    [
        ("touch new", "changes no tracked file"),
        ("echo no formatter; exit 3", "The fix of lint failed"),
        ("chmod +x cart.txt", "kind or mode"),
        ("ln -sf tax.txt cart.txt", "kind or mode"),
        ("echo x > new; git add new", "adds new"),
        (r"printf 'a\0b' > cart.txt", "binary"),
        ("seq 20000 > cart.txt", "40,000 bytes"),
        ("echo $MIRROR_PASSWORD > cart.txt", "secret"),
        ("echo >> dsh-checks.json", "what CI runs"),
        ("echo >> .gitlab-ci.yml", "what CI runs"),
        ("rm .github/workflows/ci.yml", "what CI runs"),
    ],
)
def test_fix_is_refused(shop, fix, reason):
    shop.change(fix, {".gitlab-ci.yml": "a: 1\n", ".github/workflows/ci.yml": "a: 1\n"})
    with pytest.raises(InputError, match=reason) as refusal:
        shop.draft(FIX)
    assert SECRET not in str(refusal.value)


def test_unknown_recipe_gets_those_with_a_fix(shop):
    shop.change()
    with pytest.raises(InputError, match="These have one: lint"):
        shop.draft(FIX, "lnt")


def test_fork_gets_no_fix(shop):
    shop.change(fork="someone/shop")
    with pytest.raises(InputError, match="fork"):
        shop.draft(FIX)


@on_both_forges
def test_branch_that_is_protected_meanwhile_gets_no_fix(shop):
    head, draft = shop.change(), shop.draft(FIX)
    shop.fake.before("POST", "/git-receive-pack", lambda: shop.fake.protect("cart"))
    with pytest.raises(InputError, match=r"refused.*Protected branch"):
        shop.do(FIX, draft)
    with pytest.raises(InputError, match="never pushes"):
        shop.do(FIX, draft)
    assert shop.repo.git("rev-parse", "cart") == head


def test_branch_that_is_wound_back_at_the_last_moment_is_left_so(shop):
    shop.change()
    draft = shop.draft(FIX)
    shop.fake.before("GET", "/branches/cart", lambda: shop.repo.git("branch", "-f", "cart", "main"))
    with pytest.raises(InputError, match="someone else has moved it"):
        shop.do(FIX, draft)
    assert shop.repo.git("rev-parse", "cart") == shop.repo.git("rev-parse", "main")


@on_both_forges
def test_culprit_is_reverted_in_one_change_that_closes_nothing(shop):
    culprit = shop.repo.commit("Raise tax, fixes #7", {"tax.txt": "20\n"})
    later = shop.repo.commit("Move on", {"later.txt": "x\n"})
    shop.change()
    shop.blame((later, "likely"), (culprit, "proven"))
    draft = shop.draft(REVERT)
    assert "-20\n+19\n" in draft.text
    assert not shop.reverts
    assert shop.do(REVERT, draft) == shop.do(REVERT, draft) == shop.draft(REVERT)
    _, opened = shop.fake.pulls.values()
    assert ([opened.branch], opened.base) == (shop.reverts, "main")
    assert shop.repo.git("diff", "--name-only", "main", opened.branch) == "tax.txt"
    assert shop.file(f"{opened.branch}:tax.txt") == b"19\n"
    assert "#7" not in opened.title + opened.body + shop.repo.git("log", "-1", opened.branch)


def test_merge_is_reverted_whole(shop):
    shop.repo.git("switch", "-qc", "side")
    shop.repo.commit("One", {"one.txt": "1\n"})
    shop.repo.commit("Two", {"two.bin": "\0"})
    shop.repo.git("switch", "-q", "main")
    before = shop.repo.commit("Raise tax", {"tax.txt": "20\n"})
    shop.repo.git("merge", "-q", "--no-edit", "side")
    shop.change()
    shop.do(REVERT, draft := shop.draft(REVERT, shop.repo.git("rev-parse", "--short", "main").upper()))
    assert "- `one.txt`\n- `two.bin`" in draft.text
    assert not shop.repo.git("diff", before, *shop.reverts)


def test_revert_that_cannot_be_made_gets_a_reason(shop):
    first = shop.repo.git("rev-list", "--max-parents=0", "main")
    overwritten = shop.repo.commit("Raise tax", {"tax.txt": "20\n"})
    undone = shop.repo.commit("Add", {"tax.txt": "21\n", "new.txt": "x\n"})
    shop.repo.commit("Undo", {"tax.txt": "20\n", "new.txt": None})
    head = shop.change()
    shop.blame((overwritten, "possible"))
    cases = {"": "proven or likely", "--all": "7 to 40", head: "not on main", first: "first", undone: "change nothing"}
    for word, reason in cases.items():
        with pytest.raises(InputError, match=reason):
            shop.draft(REVERT, *word.split())
    shop.repo.commit("Raise it again", {"tax.txt": "22\n"})
    shop.blame((overwritten, "likely"), (undone, "likely"))
    for words, reason in {(): "several culprits", (overwritten,): "conflicts"}.items():
        with pytest.raises(InputError, match=reason):
            shop.draft(REVERT, *words)
    assert not shop.reverts


@on_both_forges
def test_refused_change_leaves_no_branch_and_an_outage_is_resumed(shop):
    culprit = shop.repo.commit("Raise tax", {"tax.txt": "20\n"})
    shop.change()
    draft = shop.draft(REVERT, culprit)
    shop.fake.fail("POST", OPENING, 403, "Forbidden", times=1)
    with pytest.raises(InputError, match="branch was removed"):
        shop.do(REVERT, draft)
    assert not shop.reverts
    shop.fake.fail("POST", OPENING, 502, times=1)
    with pytest.raises(ProviderError):
        shop.do(REVERT, draft)
    assert len(shop.reverts) == 1
    shop.fake.fail("POST", OPENING, 502, times=1, landed=True)
    assert "is open" in shop.do(REVERT, draft)
    assert len(shop.fake.pulls) == 2


def test_revert_leaves_someone_elses_branch_alone(shop):
    culprit = shop.repo.commit("Raise tax", {"tax.txt": "20\n"})
    shop.change()
    draft = shop.draft(REVERT, culprit)
    shop.repo.git("branch", f"whyred/revert-{culprit[:12]}")
    with pytest.raises(InputError, match="exists"):
        shop.do(REVERT, draft)
    assert shop.repo.git("rev-parse", *shop.reverts) == culprit
