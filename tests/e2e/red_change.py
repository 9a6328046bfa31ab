"""A change that breaks a test, on either fake forge."""

RED = """\
============================= test session starts ==============================
collected 2 items

test_cart.py .F                                                          [100%]

=================================== FAILURES ===================================
__________________________________ test_total __________________________________

    def test_total():
>       assert total() == 10
E       assert 9 == 10

test_cart.py:2: AssertionError
=========================== short test summary info ============================
FAILED test_cart.py::test_total - assert 9 == 10
========================= 1 failed, 1 passed in 0.02s ==========================
"""


def start_main(repo):
    test = "def test_total():\n    assert total() == 10\n"
    repo.commit("Start", {"cart.py": "def total():\n    return 10\n", "test_cart.py": test})


def open_red_change(repo, fake, branch="cart", log=RED):
    """Gives the change and its failed run."""
    repo.git("switch", "-qc", branch, "main")
    repo.commit(f"Round totals in {branch}", {"cart.py": "def total():\n    return 9\n"})
    pull = fake.open_pull(branch)
    return pull, fake.finish_run(pull, {"lint": None, "test": log})
