from checks.spool import BLOCK, Spool
from checks.text.redact import redactor

redact = redactor({"API_TOKEN": "hunter2hunter2"})


def spooled(tmp_path, *writes, **limit):
    spool = Spool(tmp_path / "output", **limit)
    for data in writes:
        spool.write(data)
    spool.close()
    return spool


def test_past_the_limit_both_ends_are_kept_in_whole_lines(tmp_path):
    spool = spooled(tmp_path, b"first\n", b"hunter2hunter2\n" * BLOCK, b"last\n", limit=1000)
    assert spool.cut
    assert spool.path.stat().st_size < BLOCK + 1100
    assert set("".join(spool.blocks(redact)).split("\n")) == {
        "first",
        "***",
        "",
        "[whyred left out some output here]",
        "last",
    }


def test_a_little_over_the_limit_nothing_is_lost(tmp_path):
    spool = spooled(tmp_path, b"one\ntwo\n", b"three\n", limit=6)
    assert (spool.cut, spool.path.read_bytes()) == (False, b"one\ntwo\nthree\n")


def test_the_excerpt_is_forty_lines_around_the_cause_clean_and_redacted(tmp_path):
    spool = spooled(tmp_path, b"error: \x1b[31mhunter2\x1b[0mhunter2 \xff\r\n", b"ok\n" * 999)
    text, headline = spool.excerpt(redact)
    assert text.split("\n")[0] == headline == "error: *** \ufffd"
    assert text.split("\n").count("ok") == 39


def test_a_private_key_across_two_blocks_is_redacted(tmp_path):
    key = b"-----BEGIN PRIVATE KEY-----\n" + b"MIIEvQ\n" * 50 + b"-----END PRIVATE KEY-----\n"
    assert "MIIEvQ" not in "".join(spooled(tmp_path, b"\n" * (BLOCK - 100), key).blocks(redact))
