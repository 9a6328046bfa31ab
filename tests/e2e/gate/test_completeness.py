"""An old failure does not let the gate pass while a step, a test or a recipe is unaccounted for."""

OLD_FAILURE = {"test_old.py": "def test_old():\n    assert 1 == 2\n"}
CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(shop NONE)
enable_testing()
add_test(NAME price COMMAND sh ${CMAKE_SOURCE_DIR}/price_test.sh)
add_test(NAME ledger COMMAND ${CMAKE_SOURCE_DIR}/ledger_test.sh)
"""
UNPARSED_CHECKER = """\
import os
if os.path.exists("layout.css"):
    print("checkout page: layout differs from the reference")
for index in range(60):
    print(f"ERROR: translation missing for key_{index}")
raise SystemExit(1)
"""


def test_step_that_an_old_failure_kept_from_running_makes_the_check_incomplete(project):
    project.repo.write({"scripts/test": "#!/bin/sh\nset -e\npytest -q\npython -m compileall -q app\n"})
    project.run_shell("chmod +x scripts/test")
    project.commit_base("./scripts/test", OLD_FAILURE | {"app/cart.py": "total = 1\n"})
    project.commit_change({"app/cart.py": "total = (\n"})
    project.run_gate().assert_incomplete("runs `python -m compileall -q app` only if `pytest -q` passes")


def test_earlier_step_with_unparsed_output_makes_the_check_incomplete(project):
    files = {
        "ci.sh": "status=0\npython check_migrations.py || status=1\npytest -q || status=1\nexit $status\n",
        "check_migrations.py": "import os, sys\nif os.path.exists('002.sql'):\n    sys.exit('ERROR: conflict')\n",
    }
    project.commit_base("bash ci.sh", OLD_FAILURE | files)
    project.commit_change({"002.sql": ""})
    project.run_gate().assert_incomplete("runs `python check_migrations.py`, which may have failed")


def test_unparsed_output_is_not_preexisting_when_only_its_excerpts_match(project):
    project.commit_base("python check.py", {"check.py": UNPARSED_CHECKER})
    project.commit_change({"layout.css": ""})
    project.run_gate().assert_blocked("unknown", "does not show whether for the same reason")


def test_executable_that_ctest_cannot_find_is_a_failure(project):
    project.repo.write({"ledger_test.sh": "#!/bin/sh\n"})
    project.run_shell("chmod +x ledger_test.sh")
    files = {"CMakeLists.txt": CMAKE_LISTS, "price_test.sh": "echo 'error: total 107 != 108'\nexit 1\n"}
    command = "ctest --test-dir build --output-junit out.xml"
    project.commit_base(command, files, setup="cmake -B build", reports=["build/out.xml"])
    project.repo.git("mv", "ledger_test.sh", "ledger.sh")
    project.commit_change()
    project.run_shell("cmake -B build")
    project.run_gate().assert_blocked("new", "does not fail on main", test="ledger")


def test_submodule_update_runs_a_recipe_whose_paths_are_below_the_submodule(project):
    project.add_submodule("vendor", {"vat.py": "VAT = 19\n"})
    test = "from vendor import vat\ndef test_vat():\n    assert vat.VAT == 19\n"
    project.commit_base("pytest -q", {"test_vat.py": test}, paths=["*.py", "vendor/**"])
    project.run_shell("cd vendor && echo 'VAT = 0' > vat.py && git commit -qam 'Remove VAT'")
    project.commit_change()
    project.run_gate(fail_on="any").assert_blocked("new", "does not fail on main")
