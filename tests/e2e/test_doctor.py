"""`whyred doctor` against a real PostgreSQL."""

import psycopg


def test_postgresql_is_tested_and_left_empty_and_no_password_is_shown(whyred, postgres, postgres_server, tmp_path):
    def doctor(url):
        done = whyred(
            "doctor", env={"WHYRED_DATA_DIR": str(tmp_path), "WHYRED_OWNERS": "a", "WHYRED_DATABASE_URL": url}
        )
        assert postgres_server.password not in done.stdout + done.stderr
        return done

    assert doctor(postgres).returncode == 0
    with psycopg.connect(postgres) as connection:
        assert connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall() == []
        connection.execute(f"CREATE ROLE guest LOGIN PASSWORD '{postgres_server.password}'")

    for url, cause in {
        postgres.replace("@", "x@"): "password authentication failed",
        postgres.replace("//whyred", "//guest"): "permission denied",
        postgres + "x": "does not exist",
    }.items():
        refused = doctor(url)
        assert refused.returncode == 2
        assert cause in refused.stdout
