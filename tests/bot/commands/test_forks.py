from bot.running import forks
from checks.text.redact import redactor


def test_a_fork_gets_only_folders_and_addresses_without_credentials():
    plain = {"PATH": "/opt/go/bin:/usr/bin", "JAVA_HOME": "/opt/jdk-21", "INDEX": "https://mirror.test:8443/simple/"}
    others = {
        "LICENCE": "open-sesame",
        "SEED": "/wEPDwUKLTk",
        "USER_INFO": "https://me:word@mirror.test/",
        "QUERY": "https://mirror.test/?k=1",
        "IN_THE_PATH": "https://mirror.test/aB3dE5gH7jK9/simple",
        "SECRET_URL": "https://hooks.test/notify",
    }
    assert forks.harmless(plain | others, redactor(plain | others)) == plain
