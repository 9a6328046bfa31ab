import pytest

from bot.commands.parsing import LONGEST_COMMENT, command_line, name_and_words


@pytest.mark.parametrize(
    "body",
    [
        "/whyred retry",
        "\ufeff  /whyred \t retry \r\nThanks\r\n",
        "/whyred\N{NO-BREAK SPACE}retry",
        "Looks flaky.\n/whyred retry\n/whyred prove",
        "> /whyred fix\n\n/whyred retry",
        "```\n/whyred fix\n```\n/whyred retry",
        "```a``` and a lone ` tick\n\n/whyred retry",
        "`<details>` and `<!--`\n/whyred retry",
        "<details>\n\n/whyred fix\n</details>\n\n/whyred retry",
        ">>>\n/whyred fix\n>>>\n/whyred retry",
    ],
)
def test_the_first_typed_command_is_found(body):
    assert command_line(body) == "/whyred retry"


@pytest.mark.parametrize(
    "body",
    [
        "Try /whyred retry",
        "/whyredo retry",
        "> /whyred retry",
        "> They said\n/whyred retry",
        "- > They said\n  /whyred retry",
        ">>>\n\n/whyred retry\n\n>>>",
        "    /whyred retry",
        "\t/whyred retry",
        "`/whyred retry`",
        "`one\n/whyred retry\ntwo`",
        "```sh\r\n/whyred retry\r\n```",
        "~~~\n\n/whyred retry",
        "````\n```\n\n/whyred retry\n````",
        "```\n~~~\n\n/whyred retry\n```",
        "1. ```\n\n   /whyred retry\n   ```",
        "A lone ` tick\n```\n`\n/whyred retry\n```",
        "<!--\n\n/whyred retry\n-->",
        "<DETAILS open><details></details>\n\n/whyred retry\n</details>",
        "<pre>\n/whyred retry\n</pre>",
        "<!-- whyred:answer 1 -->\n/whyred retry",
        pytest.param("/whyred retry\n" + "x" * LONGEST_COMMENT, id="too long"),
    ],
)
def test_what_is_only_quoted_is_no_command(body):
    assert command_line(body) is None


def test_only_the_name_loses_its_case():
    assert name_and_words(command_line("/WhyRed JIRA SHOP-1 move Done")) == ("jira", ["SHOP-1", "move", "Done"])
    assert name_and_words("/whyred") == ("help", [])
