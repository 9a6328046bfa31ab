import pytest

from checks.globs import any_match


@pytest.mark.parametrize(
    ("patterns", "folder", "file", "expected"),
    [
        (["src/**"], "", "src/a/b.py", True),
        (["src"], "", "src/a/b.py", True),
        (["./src/"], "", "src/.env", True),
        (["src"], "", "srcs/a.py", False),
        (["*.py"], "", "deep/down/é a.py", True),
        (["**/*.{ts,tsx}"], "", "a.tsx", True),
        (["src/*.py"], "", "src/a/b.py", False),
        (["."], "", "a", True),
        (["**"], "web", "api/a.py", False),
        (["src"], "apps/[id]", "apps/[id]/src/a.ts", True),
        (["../shared"], "web", "shared/a.ts", True),
        (["src", "!*.md"], "", "src/notes.md", False),
        (["!docs"], "", "docs/a.md", False),
        (["!docs"], "", "a.py", True),
    ],
)
def test_paths_match_as_people_expect(patterns, folder, file, expected):
    assert any_match(patterns, folder, [file]) == expected


@pytest.mark.parametrize(
    ("patterns", "folder", "file", "expected"),
    [
        (["{../shared,src}"], "web", "shared/a.ts", True),
        (["{./src/,lib/}"], "", "src/a.ts", True),
        (["{*.py,*.pyi}"], "", "src/a.py", True),
        (["src", "!src/generated", "src/generated/schema.py"], "", "src/generated/schema.py", True),
        (["src", "!src/generated", "src/generated/schema.py"], "", "src/generated/other.py", False),
        (["!*.md", "src"], "", "src/notes.md", False),
        (["../../sibling"], "web", "README.md", True),
        (["src", "!../sibling"], "", "README.md", False),
        (["{1..9999}"], "", "README.md", True),
    ],
)
def test_braces_negations_and_parent_directories_never_hide_a_match(patterns, folder, file, expected):
    assert any_match(patterns, folder, [file]) == expected


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["*.py"], True),
        (["vendor"], True),
        (["vendor/lib/**"], True),
        (["vendor/lib/src/*.c"], True),
        (["*/*/src/main.c"], True),
        (["**/include/*.h"], True),
        (["{app/src,vendor/lib/src}/*.c"], True),
        (["vendor", "!*.md"], True),
        (["vendor", "!vendor/lib/docs"], True),
        (["!docs"], True),
        (["src/**/*.py"], False),
        (["vendor/*.c"], False),
        (["vendor/library/*.c"], False),
        (["*.py", "!vendor"], False),
        (["*.py", "!vendor/lib/**"], False),
    ],
)
def test_a_trailing_slash_stands_for_every_path_below(patterns, expected):
    assert any_match(patterns, "", ["vendor/lib", "vendor/lib/"]) == expected
