import pytest

from checks.paths import Paths

FILES = {"api/package.json", "api/src/index.ts", "apps/web/package.json", "apps/web/src/index.ts", "src/é b.py"}


@pytest.mark.parametrize(
    ("root", "cwd", "package", "printed", "placed"),
    [
        ("/ci/shop", "", "", "/ci/shop/src/é b.py", "src/é b.py"),
        ("/ci/shop", "", "", "file:///ci/shop/src/%C3%A9%20b.py", "src/é b.py"),
        ("D:\\a\\shop", "", "", "d:\\a\\shop\\src\\é b.py", "src/é b.py"),
        ("D:\\a\\shop", "", "", "D:\\A\\Shop\\API\\src\\Index.ts", "api/src/index.ts"),
        ("/ci/shop", "", "", "C:\\build\\API\\src\\index.ts", "api/src/index.ts"),
        ("/ci/shop", "", "", "API/src/index.ts", "API/src/index.ts"),
        ("/ci/shop", "api", "", "/app/src/index.ts", "api/src/index.ts"),
        ("/ci/shop", "api", "", "./src/index.ts", "api/src/index.ts"),
        ("/ci/shop", "api", "", "../src/é b.py", "src/é b.py"),
        ("/ci/shop", "", "api", "src/index.ts", "api/src/index.ts"),
        ("/ci/shop", "", "@shop/web", "src/index.ts", "apps/web/src/index.ts"),
        ("/ci/shop", "", "/ci/shop/apps/web", "src/index.ts", "apps/web/src/index.ts"),
        ("/ci/shop", "", "", "src/index.ts", None),
        ("/ci/shop", "", "", "/container/api/src/index.ts", "api/src/index.ts"),
        ("/ci/shop", "", "", "/x/node_modules/api/src/index.ts", "/x/node_modules/api/src/index.ts"),
        ("/ci/shop", "", "", "/ci/shopping/other.py", "/ci/shopping/other.py"),
    ],
)
def test_a_printed_path_lands_on_its_file_or_nowhere(root, cwd, package, printed, placed):
    assert Paths(root, cwd, lambda: FILES).place(printed, package) == placed
