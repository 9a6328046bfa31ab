"""Each output is written by hand, in the manner of the tool that names it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

OUTPUTS = {
    "msbuild": (
        "  1>C:\\ci\\A.cs(3,5): error CS1002: ; expected [C:\\ci\\a.csproj]\n\nBuild FAILED.\n\n"
        "C:\\ci\\A.cs(3,5): error CS1002: ; expected [C:\\ci\\a.csproj]\n    1 Error(s)\n",
        ["C:\\ci\\A.cs:3"],
    ),
    "maven": (
        "[WARNING] /ci/shop/B.java:[1,2] old API\n[ERROR] /ci/shop/A.java:[3,5] cannot find symbol\n"
        "[INFO] BUILD FAILURE\n[ERROR] /ci/shop/A.java:[3,5] cannot find symbol\n",
        ["B.java:1", "A.java:3"],
    ),
    "checkstyle": ("[ant:checkstyle] [WARN] /ci/shop/A.java:3: Missing Javadoc. [Javadoc]\n", ["A.java:3"]),
    "kotlinc": ("e: file:///ci/shop/A.kt:3:5 Unresolved: x\nw: /ci/shop/B.kt: (4, 1): Unused\n", ["A.kt:3", "B.kt:4"]),
    "detekt": ("style - 5min debt\n\tMagicNumber - [x] at /ci/shop/A.kt:3:5\n", ["A.kt:3"]),
    "phpcs": (
        "FILE: /ci/shop/a.php\n-----\nFOUND 2 ERRORS AFFECTING 2 LINES\n-----\n  2 | ERROR | [ ] No comment\n"
        "    |       |     here\n 14 | WARNING | [x] Long\n-----\n",
        ["a.php:2", "a.php:14"],
    ),
    "phpstan": (
        " ------ ----\n  Line   src/A.php\n ------ ----\n  12     No method.\n ------ ----\n",
        ["src/A.php:12"],
    ),
    "psalm": ("ERROR: InvalidReturn - src/a.php:3:5 - Wrong type (see https://psalm.dev/011)\n", ["src/a.php:3"]),
    "php": ("PHP Parse error:  syntax error, unexpected '}' in a.php on line 3\n", ["a.php:3"]),
    "credo": ("┃ [R] → Modules need a doc.\n┃       lib/a.ex:1:11 #(A)\n", ["lib/a.ex:1"]),
    "elixir": (
        "    warning: unused x\n    │\n  3 │   x = 1\n    │   ~\n    │\n    └─ lib/a.ex:3:5: A.f/0\n",
        ["lib/a.ex:3"],
    ),
    "old elixir": ("warning: variable x is unused\n  lib/a.ex:3: A.f/0\n", ["lib/a.ex:3"]),
    "dart": (
        "  error - lib/a.dart:3:5 - Undefined. - undefined\n   info - lib/b.dart:1:1 - Sort. - sort\n",
        ["lib/a.dart:3", "lib/b.dart:1"],
    ),
    "flutter": ("   info • Unused import • lib/a.dart:3:8 • unused_import\n", ["lib/a.dart:3"]),
    "luacheck": ("Checking a.lua    1 warning\n\n    a.lua:3:7: unused variable x\n", ["a.lua:3"]),
    "vale": (
        " docs/a.md\n 3:5   error    Use 'b'.   Vale.Terms\n 10:1  suggestion  Shorter.  A.B\n",
        ["docs/a.md:3", "docs/a.md:10"],
    ),
    "tflint": (
        "1 issue(s) found:\n\nWarning: Unused (unused)\n\n  on main.tf line 3:\n   3: variable {\n",
        ["main.tf:3"],
    ),
    "terraform": ('╷\n│ Error: Bad\n│\n│   on main.tf line 3, in resource "a":\n│    3: x\n╵\n', ["main.tf:3"]),
    "hadolint": (
        "Dockerfile:3 DL3008 warning: Pin versions\nDockerfile:5 SC2086 info: Quote\n",
        ["Dockerfile:3", "Dockerfile:5"],
    ),
    "cppcheck": ("[a.c:3]: (error) Null pointer\n", ["a.c:3"]),
    "ghc": (
        "src/A.hs:3:5: error: [GHC-88464]\n    Not in scope: x\nsrc/B.hs:(4,1)-(5,2): warning:\n    Partial\n",
        ["src/A.hs:3", "src/B.hs:4"],
    ),
    "ocaml": ('File "a.ml", line 3, characters 4-5:\n3 | let x = y\n        ^\nError: Unbound value y\n', ["a.ml:3"]),
    "scala": ("[error] -- [E007] Type Mismatch Error: /ci/shop/A.scala:3:5 -----\n[error] 3 |  x\n", ["A.scala:3"]),
    "cmake": ("CMake Error at CMakeLists.txt:3 (add_library):\n  No sources\n", ["CMakeLists.txt:3"]),
    "esbuild": ('✘ [ERROR] Could not resolve "x"\n\n    src/a.js:1:7:\n      1 │ import "x"\n', ["src/a.js:1"]),
    "next": ("./src/a.ts:3:5\nType error: Wrong.\n", ["src/a.ts:3"]),
    "webpack": ("ERROR in ./src/a.ts:3:5\nTS2322: Wrong.\n", ["src/a.ts:3"]),
    "svelte": ("/ci/shop/A.svelte:3:5\nWarn: Unused selector (css)\n", ["A.svelte:3"]),
    "tslint": ("ERROR: src/a.ts[3, 5]: Missing semicolon\n", ["src/a.ts:3"]),
    "ansible-lint": (
        "name[missing]: Name all tasks.\nsite.yml:3 Task/Handler: shell x\n\nyaml[truthy]: Bad\nsite.yml:5\n\n",
        ["site.yml:3", "site.yml:5"],
    ),
    "pydocstyle": ("a.py:1 in public function `f`:\n        D103: Missing docstring\n", ["a.py:1"]),
    "shellcheck": (
        "In deploy line 2:\necho $1 $2\n     ^-- SC2086 (info): Quote.\n        ^-- SC2086 (info): Quote.\n",
        ["deploy:2", "deploy:2"],
    ),
    "sqlfluff": ("== [a.sql] FAIL\nL:   1 | P:  10 | LT01 | Expected\n       | a space.\n", ["a.sql:1"]),
    "rustc": ("error[E1]: no\n --> a.rs:3:4\n  |\nnote: defined here\n --> a.rs:1:4\n", ["a.rs:3"]),
    "gcc": (
        "In file included from a.c:1:\nh.h:2:5: error: no\ng.h:1:5: note: earlier\nmake: *** [Makefile:2: a] Error 1\n",
        ["h.h:2"],
    ),
    "perl": ("Bareword found at a.pl line 2.\nBEGIN failed--compilation aborted at a.pl line 2.\n", ["a.pl:2"]),
    "perlcritic": (
        "lib/A.pm: Code before strictures at line 3, column 1.  See page 429.  (Severity: 5)\n",
        ["lib/A.pm:3"],
    ),
    "puppet-lint": ("a/init.pp - WARNING: line too long on line 3\n", ["a/init.pp:3"]),
    "slim-lint": ("a.slim:3 [W] LineLength: Too long\n", ["a.slim:3"]),
    "cfn-lint": (
        "E3012 Property should be a string\nstack.yml:3:5\n\nW2001 Unused\nstack.yml:9:1\n",
        ["stack.yml:3", "stack.yml:9"],
    ),
    "protolint": ("[a.proto:3:5] Field must be lower case\n", ["a.proto:3"]),
    "deno": ("error: TS2322 [ERROR]: Wrong.\nconst a = 1;\n      ^\n    at file:///ci/shop/a.ts:3:7\n", ["a.ts:3"]),
    "iar": ('"src/a.c",3  Error[Pe020]: x is undefined\n', ["src/a.c:3"]),
    "armcc": ('"a.c", line 3: Error:  #20: no x\nb.c, line 4: warning #1-D: odd\n', ["a.c:3", "b.c:4"]),
    "brakeman": ("app/a.rb\t3\tRedirect\tGeneral\tUnchecked target\tHigh\n", ["app/a.rb:3"]),
    "reek": ("a.rb -- 2 warnings:\n  [3, 9]:Twice: calls f twice\n  [5]:Vague: names x\n", ["a.rb:3", "a.rb:5"]),
    "scalastyle": (
        "warning file=A.scala message=Too long line=3 column=1\nerror file=B.scala message=No header\n",
        ["A.scala:3", "B.scala:None"],
    ),
    "isort": ("ERROR: /ci/shop/a.py Imports are out of order.\n", ["a.py:None"]),
    "cmake for developers": ("CMake Warning (dev) at a.cmake:3 (set):\n  Policy unset\n", ["a.cmake:3"]),
    "gfortran": (
        "a.f90:3:5:\n\n    3 | x = y\n      |     1\nError: No type at (1)\n"
        "a.f90:7:1:\n\n    7 | z\n      | 1\nWarning: Unused at (1)\n",
        ["a.f90:3", "a.f90:7"],
    ),
    "msvc": ("a.cpp(3): error C2660: too few arguments\nb.h(9): note: see declaration of 'f'\n", ["a.cpp:3"]),
    "sbt": ("[error] /ci/shop/A.scala: No header\n[error] Total time: 1 s\n", ["A.scala:None"]),
    "dart for machines": ("ERROR|COMPILE_TIME_ERROR|UNDEFINED|/ci/shop/a.dart|3|5|1|No x.\n", ["a.dart:3"]),
    "ecj": ("-----\n1. WARNING in /ci/shop/A.java (at line 3)\n\tint x;\n\t    ^\nx is unused\n", ["A.java:3"]),
    "annotation": ("::error file=a.py,line=3::No\n::error::Process failed\n", ["a.py:3"]),
}
NOISE = [
    "2027-01-02 12:30:45,123 INFO app.py:12: the server has started",
    "INFO app.py:12: the server has started",
    "[INFO] app.py:12: the server has started",
    "12:30:45 error: it went wrong",
    "https://example.com:8080: connection was refused",
    "db.example.com:5432: connection was refused",
    "dial tcp 10.0.0.1:5432: connect: connection refused",
    'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    g()\nValueError: no',
    "Error: no\n    at f (/app/a.js:3:5)\n    at /app/b.js:1:2",
    "/app/a.js:3\n    throw error\n    ^",
    "a.rb:3:in 'f': undefined method x (NoMethodError)\n\tfrom a.rb:9:in 'g'",
    "\tat a.B.f(B.java:3)",
    "\t/app/main.go:12 +0x1d",
    "    a_test.go:12: got one and wanted two",
    "thread 'main' panicked at src/main.rs:2:5:",
    "a.py:3: DeprecationWarning: this is going away",
    "Makefile:11: recipe for target 'test' failed",
    "docker.io/library/node:20 was pulled just now",
    "Error: Node.js 18 is too old",
    "Error: java.io.IOException: the pipe is closed",
    "ERROR: db.example.com: no such host",
    "src/a.py      12      3    75%",
    "a.csv,12,error,3",
    "[error] java.lang.Error: it went wrong",
    "Errors  Files\n     1  src/a.ts:3",
]
TSC = "a.ts(1,2): error TS2322: No.\n  Because.\n"
LINES = [line for output in [*(output for output, _ in OUTPUTS.values()), *NOISE, TSC] for line in output.split("\n")]


@pytest.mark.parametrize("tool", OUTPUTS)
def test_each_shape_gives_its_places(read, tool):
    output, places = OUTPUTS[tool]
    assert [f"{failure.file}:{failure.line}" for failure in read(output).failures] == places


@pytest.mark.parametrize("output", NOISE)
def test_logs_and_tracebacks_are_not_findings(read, output):
    assert read(output).failures == []


@pytest.mark.parametrize(
    ("output", "complete"),
    [
        (TSC, True),
        ("\n> shop@1.0.0 types\n> tsc\n\n" + TSC, True),
        (TSC + "Killed\n", False),
        (TSC.replace("2322", "1005"), False),
        (TSC + "error TS2688: Cannot find type definition file.\n", False),
        ("a.rb:1:1: C: Bad.\n2 files inspected, 1 offense detected\n", True),
        ("a.rb:1:1: C: Bad.\n2 files inspected, 2 offenses detected\n", False),
        ("  a.py:1:1 - error: Bad\n1 error, 0 warnings, 0 informations\n", True),
        ("A.java:1: error: ';' expected\n1 error\n", False),
        ("a.c:1:1: error: no\na.c:2:1: warning: no\n1 warning and 1 error generated.\n", False),
        ("a.rs:1:1: error: no\nerror: could not compile `a` due to 1 previous error\n", False),
    ],
)
def test_output_is_complete_only_when_nothing_can_be_missing(read, output, complete):
    check = read(output)
    assert (check.failed, check.complete) == (True, complete)


@given(st.lists(st.sampled_from(LINES) | st.text()))
def test_any_text_is_read_without_raising(read, lines):
    check = read("\n".join(lines))
    assert check.summary.errors + check.summary.warnings + check.summary.tests_failed == len(check.failures)


@given(st.lists(st.sampled_from(LINES)), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_line_ends_encoding_and_colour_change_nothing(read, lines, encoding):
    dressed = "".join(f"\x1b[31m{line}\x1b[0m\r\n" for line in lines)
    assert read(dressed.encode(encoding)) == read("".join(f"{line}\n" for line in lines))


def test_what_follows_an_overlong_line_is_read(read):
    assert [failure.line for failure in read("x" * 600_000 + "\na.py:7:1: E501 Long\n").failures] == [7]


def test_a_message_wrapped_in_a_table_is_whole(read):
    assert read(OUTPUTS["sqlfluff"][0]).failures[0].message == "Expected a space."
