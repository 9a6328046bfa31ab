import pytest

from bot.git import Repository, diff, log

LINES = [f"line {number}\n" for number in range(1, 11)]


@pytest.mark.parametrize("name", ["a b/ü.py", 'quo"te.py', "x b/y.py"])
def test_awkward_file_names_come_back_whole(repo, name):
    old = repo.commit("One", {name: "1\n"})
    new = repo.commit("Two", {name: "2\n"})
    assert [file.path for file in diff.between(Repository(repo.path), old, new)] == [name]


def test_lines_are_followed_through_a_rename_an_insertion_and_a_deletion(repo):
    old = repo.commit("One", {"a.py": "".join(LINES)})
    new = repo.commit("Two", {"a.py": None, "b.py": "".join([*LINES[:2], "new\n", *LINES[2:5], *LINES[7:]])})
    [file] = diff.between(Repository(repo.path), old, new)
    assert (file.old_path, file.path) == ("a.py", "b.py")
    assert [file.old_line(line) for line in range(1, 10)] == [1, 2, None, 3, 4, 5, 8, 9, 10]


def test_blame_names_only_what_came_after_the_good_commit(repo):
    good = repo.commit("One", {"a.py": "1\n2\n3\n4\n"})
    bad = repo.commit("Two", {"a.py": "1\ntwo\n3\n4\n"})
    repo.write({"a.py": "1\ntwo\n3\nfour\n"})
    assert log.blame(Repository(repo.path), "a.py", good, None) == {2: bad, 4: None}


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("https://user:secret@example.com/acme/shop.git", "acme/shop"),
        ("git@example.com:group/sub/shop.git", "group/sub/shop"),
        ("ssh://git@example.com:22/acme/shop", "acme/shop"),
        ("/srv/git/shop.git", None),
        ("file:///srv/git/shop.git", None),
    ],
)
def test_repository_is_named_after_its_remote(repo, address, name):
    repo.git("remote", "add", "origin", address)
    assert Repository(repo.path).name() == name
