import sys

import pytest

from checks.dotenv_files import parse_dotenv, read_dotenv_files


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A=one two\r\n", "one two"),
        ("export A = one#1 # a comment", "one#1"),
        ("# A=old\nA='one # \\n'", "one # \\n"),
        ('A="one\\n\\"two\\"" # a comment', 'one\n"two"'),
        ('A="one\nB=two"', "one\nB=two"),
        ("A=''", ""),
    ],
)
def test_values_are_read_as_dotenv_libraries_read_them(text, expected):
    assert parse_dotenv(text) == {"A": expected}


@pytest.mark.skipif(sys.platform == "win32", reason="uses symlinks")
@pytest.mark.parametrize(("is_confined", "expected"), [(False, [{"A": "1"}]), (True, [])])
def test_a_symlink_out_of_the_checkout_is_followed_only_if_unconfined(tmp_path, is_confined, expected):
    (tmp_path / "shared.env").write_text("A=1")
    root = tmp_path / "shop"
    (root / ".env.d").mkdir(parents=True)
    (root / ".env").symlink_to(tmp_path / "shared.env")
    (root / ".env.loop").symlink_to(root / ".env.loop")
    assert list(read_dotenv_files(root, root, list, is_confined=is_confined)) == expected
