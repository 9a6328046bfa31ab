import json

PACKAGE = {"package.json": {"scripts": {"test": "jest", "lint": "eslint --fix ."}}}
DRAFT = {"setup": "npm install", "checks": {"test": {"run": "npm run test", "parse": "jest"}}}


def test_init_prints_the_draft_says_what_it_left_out_and_writes_nothing(repo):
    repo.commit("Start", PACKAGE)
    done = repo.whyred("init")
    assert json.loads(done.stdout) == DRAFT
    assert "`npm run lint`: it changes files" in done.stderr
    assert repo.git("status", "--porcelain") == ""


def test_write_saves_beside_the_manifest_and_never_overwrites(repo, whyred):
    repo.write(PACKAGE | {"src/a.js": ""})
    file = repo.path / "dsh-checks.json"
    done = whyred("init", "--write", "--json", cwd=repo.path / "src")
    assert json.loads(done.stdout) == json.loads(file.read_text()) == DRAFT
    file.write_text("mine")
    done = repo.whyred("init", "--write")
    assert (done.returncode, file.read_text()) == (2, "mine")
    assert "exists already" in done.stderr
