# The bot on PostgreSQL, with an extra worker and one for recipes.
# Put POSTGRES_PASSWORD and the WHYRED_* settings in .env: see docs/bot.md.
name: whyred

x-whyred: &whyred
  build: .
  restart: unless-stopped
  env_file: .env
  environment: &environment
    WHYRED_SANDBOX_SLOTS: "0" # recipes are left to the service `recipes`
    WHYRED_DATABASE_URL: postgresql://whyred@database/whyred
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env} # outside the URL it needs no escaping
  depends_on:
    database:
      condition: service_healthy
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  web:
    <<: *whyred
    ports: ["127.0.0.1:8080:8080"] # for a proxy on this machine, which holds the certificate
    volumes: ["data:/data"]

  worker:
    <<: *whyred
    command: worker
    healthcheck:
      disable: true # the image's check asks for a page, and a worker serves none

  # Started by `--profile recipes`: see docs/recipes-on-the-bot.md.
  recipes:
    <<: *whyred
    profiles: [recipes]
    command: worker
    environment:
      <<: *environment
      WHYRED_SANDBOX_SLOTS: ${WHYRED_SANDBOX_SLOTS:-2}
    # Docker's defaults forbid new namespaces and a fresh /proc, which bubblewrap needs. It needs no capability.
    security_opt: ["no-new-privileges:true", "seccomp=unconfined", "apparmor=unconfined", "systempaths=unconfined"]
    mem_limit: 10g # above the sandbox's own limits, times the slots
    pids_limit: 4096
    healthcheck:
      disable: true

  database:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: whyred
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=whyred] # while it is being set up, only its socket answers
      interval: 5s
      retries: 12

volumes:
  data:
  database:
