"""Realistic environments. In each, the public variables must stay readable and the secrets must not."""

import json
import random
import string
from base64 import b64encode
from typing import NamedTuple

BASE62 = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


class Environment(NamedTuple):
    public: dict[str, str]
    private: dict[str, str]  # each value contains a `{}` for a generated secret, or is built by a function of it
    readable: list[str]  # the public parts of the private values, and other text that jobs print


def generate_token(seed, length=32, alphabet=BASE62):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def generate_uuid(seed):
    return "-".join(generate_token(f"{seed}{index}", length, HEX) for index, length in enumerate((8, 4, 4, 4, 12)))


def build_service_account(secret):
    account = {
        "type": "service_account",
        "project_id": "acme-shop-123456",
        "private_key": f"-----BEGIN PRIVATE KEY-----\n{secret}\n-----END PRIVATE KEY-----\n",
        "client_email": "ci@acme-shop-123456.iam.example.com",
        "token_uri": "https://oauth2.example.com/token",
    }
    return json.dumps(account, indent=2)


SHA, BASE_SHA = generate_token("sha", 40, HEX), generate_token("base", 40, HEX)
DIGEST = generate_token("digest", 64, HEX)
BRANCH = "dependabot/npm_and_yarn/multi-9f37c16f8f"
TEST_IDS = [
    "tests/test_postgres.py::test_password_reset[user1-2024-01-01]",
    "TestIntegration/production_settings",
    "com.acme.shop.OAuth2TokenServiceTest.refreshesExpiredToken",
]

GITHUB_ACTIONS = Environment(
    public={
        "GITHUB_SHA": SHA,
        "GITHUB_WORKFLOW_SHA": BASE_SHA,
        "GITHUB_HEAD_REF": BRANCH,
        "GITHUB_REF": "refs/pull/7/merge",
        "GITHUB_REF_NAME": f"gh-readonly-queue/main/pr-7-{BASE_SHA}",
        "GITHUB_WORKFLOW_REF": "acme/shop/.github/workflows/checks.yml@refs/pull/7/merge",
        "GITHUB_RUN_ID": "12873465091",
        "GITHUB_ACTION": f"__{generate_uuid('action')}",
        "GITHUB_API_URL": "https://api.example.com",
        "GITHUB_WORKSPACE": "/home/runner/work/shop/shop",
        "GITHUB_ENV": f"/home/runner/work/_temp/_runner_file_commands/set_env_{generate_uuid('env')}",
        "GITHUB_SECRET_SOURCE": "Actions",
        "RUNNER_NAME": "GitHub Actions 1000004321",
        "RUNNER_TRACKING_ID": f"github_{generate_uuid('tracking')}",
        "INVOCATION_ID": generate_token("invocation", 32, HEX),
        "ImageVersion": "20250105.1.0",
        "JAVA_HOME_17_X64": "/usr/lib/jvm/temurin-17-jdk-amd64",
        "pythonLocation": "/opt/hostedtoolcache/Python/3.12.8/x64",
        "CARGO_BUILD_TARGET": "x86_64-unknown-linux-gnu",
        "JAVA_TOOL_OPTIONS": "-Xmx4096m -XX:+HeapDumpOnOutOfMemoryError -Dfile.encoding=UTF-8",
        "CACHE_KEY": f"Linux-pip-{DIGEST}",
        "DEPLOYED": f"shop:{SHA}",
        "PREVIEW": "https://d1a2b3c4e5f6g7h8i9.cdn.example.com/index.html",
        "POSTGRES_PASSWORD": "postgres",
        "GOOGLE_APPLICATION_CREDENTIALS": f"/home/runner/work/shop/gha-creds-{generate_token(1, 16, HEX)}.json",
        "MATRIX": '{"os": "ubuntu-24.04", "python": ["3.12.8"], "key": "integration"}',
    },
    private={
        "ACTIONS_RUNTIME_TOKEN": "{}",
        "STRIPE": "{}",
        "API_KEYS": "{},other-key-1",
        "SECRET_KEY": f"production-{SHA}-{{}}",
        "STORAGE": "DefaultEndpointsProtocol=https;AccountName=shopstorage;AccountKey={}==;EndpointSuffix=example.net",
        "SLACK_WEBHOOK_URL": "https://hooks.example.com/services/T01/B02/{}",
        "GCP_CREDENTIALS": build_service_account,
        "GCP_ACCOUNT": lambda secret: b64encode(build_service_account(secret).encode()).decode(),
    },
    readable=["shopstorage", "hooks.example.com", '"type": "service_account",', "acme-shop-123456", "production"],
)
GITLAB_CI = Environment(
    public={
        "CI_COMMIT_SHA": SHA,
        "CI_COMMIT_SHORT_SHA": SHA[:8],
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": BASE_SHA,
        "CI_COMMIT_BEFORE_SHA": "0" * 40,
        "CI_COMMIT_REF_NAME": BRANCH,
        "CI_COMMIT_REF_SLUG": "dependabot-npm-and-yarn-multi-9f37c16f8f",
        "CI_COMMIT_MESSAGE": f"Fix token: refresh\n\nThis reverts commit {generate_token('reverted', 40, HEX)}.",
        "CI_COMMIT_AUTHOR": "Ann Lee <1234567-annlee@users.noreply.example.com>",
        "CI_COMMIT_TIMESTAMP": "2025-01-08T12:40:45+00:00",
        "CI_PIPELINE_URL": "https://gitlab.example.com/acme/shop/-/pipelines/1617283940",
        "CI_PROJECT_DIR": "/builds/t3_Zx9Qw/0/acme/shop",
        "CI_JOB_IMAGE": f"registry.example.com/acme/shop@sha256:{DIGEST}",
        "CI_RUNNER_TAGS": '["saas-linux-small-amd64", "docker"]',
        "CI_REGISTRY_USER": "gitlab-ci-token",
        "CI_SERVER_TLS_CA_FILE": "/builds/acme/shop.tmp/CI_SERVER_TLS_CA_FILE",
        "GITLAB_FEATURES": "audit_events,ci_secrets_management,group_ip_restriction,oauth2_jwt",
        "HOSTNAME": "runner-j1aldqxs-project-278964-concurrent-0",
        "PYTHON_SHA256": generate_token("python", 64, HEX),
        "SONAR_PROJECT_KEY": "acme_shop",
        "SSH_PRIVATE_KEY": "/builds/acme/shop.tmp/SSH_PRIVATE_KEY",
        "SOURCE": f"https://gitlab.example.com/acme/lib/-/commit/{generate_token('lib', 40, HEX)}",
    },
    private={
        "CI_JOB_TOKEN": "{}",
        "CI_REPOSITORY_URL": "https://gitlab-ci-token:{}@gitlab.example.com/acme/shop.git",
        "PIP_INDEX_URL": "https://{}@packages.example.com/simple",
        "JDBC_URL": "jdbc:postgresql://db.example.com/shop?user=shop&password={}&ssl=true",
        "DOCKER_AUTH_CONFIG": lambda secret: json.dumps(
            {"auths": {"registry.example.com": {"auth": b64encode(f"ci:{secret}".encode()).decode()}}}
        ),
    },
    readable=["packages.example.com/simple", "jdbc:postgresql://db.example.com/shop?user=shop", '{"auths": '],
)
LAPTOP = Environment(
    public={
        "PWD": f"/Users/ann/src/shop-{generate_token('worktree', 20)}",
        "PATH": f"/nix/store/{generate_token('nix', 32, string.ascii_lowercase + string.digits)}-go/bin:/usr/bin",
        "TMPDIR": "/var/folders/zz/k3v9x0qj5wl7h2r8m1c6t4yb0000gn/T/",
        "SSH_AUTH_SOCK": "/private/tmp/com.apple.launchd.Xk3Zq9Lm2P/Listeners",
        "VIRTUAL_ENV": "/Users/ann/Library/Caches/pypoetry/virtualenvs/shop-Xk3Zq9Lm-py3.12",
        "LS_COLORS": "rs=0:di=01;34:ln=01;36:*.tar=01;31:*.tgz=01;31",
        "LSCOLORS": "Gxfxcxdxbxegedabagacad",
        "PS1": r"\[\e]0;\u@\h: \w\a\]${debian_chroot:+($debian_chroot)}\u@\h:\w\$ ",
        "TERM_PROGRAM_VERSION": "1.96.2",
        "__CFBundleIdentifier": "com.microsoft.VSCode",
        "DJANGO_SETTINGS_MODULE": "shop.settings.local_development",
        "AWS_PROFILE": "AdministratorAccess-123456789012",
        "AUTH_URL": "http://localhost:3000/api/auth",
        "TOKENIZERS_PARALLELISM": "false",
        "MAX_TOKENS": "100000",
        "npm_config_user_agent": "npm/10.9.0 node/v22.12.0 darwin arm64 workspaces/false",
        "LOCALAPPDATA": r"C:\Users\ann\AppData\Local\Packages\Python.3.12_qbz5n2kfra8p0",
    },
    private={
        "OPENAI": "{}",
        "RPC": "https://mainnet.example.com/v3/{}",
        "MAPS": "https://maps.example.com/api?v=3&key={}",
        "PGCONN": "host=db.example.com user=shop password={} sslmode=require",
        "OTEL_EXPORTER_OTLP_HEADERS": "x-team={},x-dataset=checkout",
    },
    readable=["mainnet.example.com/v3/", "host=db.example.com user=shop", "sslmode=require", "x-dataset=checkout"],
)
