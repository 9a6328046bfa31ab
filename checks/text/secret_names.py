"""What the name of a variable, a JSON key or a parameter says about its value."""

import re
from functools import lru_cache

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_PASSWORD = re.compile(
    r"PASSW(?:OR)?D|PASS_?PHRASE|PASSCODE|(?:^|_)(?:PASS|PWD|PW)\d*(?:_|$)"
    r"|(?:SSH|DB|PG|SQL|STORE|KEY|ROOT|ADMIN|USER|SMTP|MAIL|FTP|PROXY|REDIS)(?:PASS|PWD)(?:_|$)"
)
_SECRET = re.compile(
    r"TOKEN(?!IZ)|SECRET|CREDENTIAL|WEBHOOK"
    r"|(?:API|APP|AUTH|PRIV|PRIVATE|ACCESS|ACCOUNT|LICEN[CS]E|MASTER|SIGNING|ENCRYPTION|DEPLOY|SSH|GPG)KEY"
    r"|(?:^|_)(?:KEYS?|PAT|AUTH|AUTHORIZATION|BEARER|CREDS|DSN|JWT|COOKIES?|SALT|PEPPER|PSK|SIG|MNEMONIC)\d*(?:_|$)"
)
# The value describes a secret or says where it is: TOKEN_FILE, AUTH_USER, SORT_KEY.
_DESCRIPTIVE = re.compile(
    r"(?:^|_)(?:FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|ENABLED|TYPE|MODE|METHOD|SOURCE|PROVIDER|BACKEND|HOST|PORT"
    r"|DOMAIN|REGION|ISSUER|AUDIENCE|SCOPES?|ALGORITHM|TTL|TIMEOUT|EXPIRY|LENGTH|LIMIT|VERSION)$"
    r"|^(?:CLIENT_EMAIL|EMAIL|DATABASE)$|^(?:GIT_CONFIG_KEY|MAX)_|(?:^|_)(?:CACHE|PROJECT|PARTITION|SORT)_KEY$"
    r"|^(?!.*(?:SECRET|WEBHOOK|DSN)).*(?:^|_)(?:URL|URI|ENDPOINT)$"
)
_FREE_TEXT = re.compile(r"(?:^|_)(?:MESSAGE|TITLE|DESCRIPTION)$|^(?:BASH_FUNC_|PYTEST_CURRENT_TEST$|PS\d$|LS_?COLORS$)")
# The value may look random, and is public all the same.
_PUBLIC = re.compile(
    r"(?:^|_)(?:SHA\d*|COMMIT|REV|REVISION|BEFORE|AFTER|HEAD|BASE|HASH|DIGEST|CHECKSUM|FINGERPRINT|VERSION|RELEASE"
    r"|BRANCH|REF|TAG|NAME|SLUG|REPO|REPOSITORY|OWNER|ACTOR|ACTION|WORKFLOW|JOB|IMAGE|HOST|HOSTNAME|NAMESPACE|BUCKET"
    r"|ARN|(?<!SESSION_)I?ID|DIR|HOME|ROOT|WORKSPACE|FILE|CACHE_KEY)$|PATH$|^(?:OLD)?PWD$|SOURCEVERSION$"
)


def is_secret_name(name: str) -> bool:
    if name in ("PWD", "OLDPWD"):  # set by the shell
        return False
    words = _normalize(name)
    return bool(_PASSWORD.search(words) or _SECRET.search(words)) and not _DESCRIPTIVE.search(words)


@lru_cache(1024)  # called for each long assigned value in a log
def is_secret_parameter(name: str) -> bool:
    """Inside a value, `PWD` is a password, and `key` is as likely to name an entry as to be a credential."""
    if name.lower() in ("key", "keys"):
        return False
    return is_password_name(name) or is_secret_name(name)


def is_password_name(name: str) -> bool:
    words = _normalize(name)
    return bool(_PASSWORD.search(words)) and not _DESCRIPTIVE.search(words)


def is_descriptive_name(name: str) -> bool:
    return bool(_DESCRIPTIVE.search(_normalize(name)))


def is_free_text_name(name: str) -> bool:
    """Whether the value is prose or code, in which `token=x` is no credential."""
    return bool(_FREE_TEXT.search(_normalize(name))) and not is_secret_name(name)


def is_public_name(name: str) -> bool:
    """Whether the value is an identifier such as a commit sha, a branch or a path."""
    return bool(_PUBLIC.search(_normalize(name))) and not is_secret_name(name)


def _normalize(name: str) -> str:
    """`clientSecret` and `client-secret` become `CLIENT_SECRET`."""
    return _WORD_BOUNDARY.sub("_", name).upper().strip("_")
