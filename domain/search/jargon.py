"""The words of software work: other ways to write one thing, and words for nearly the same.

A small model knows that a car is a vehicle, and not that a rollback undoes a release.
"""

from collections import defaultdict

from .terms import term

# Each entry is ways to write one thing, and a query for one finds the others.
_ALIASES = """
    a11y accessibility, admin administrator, app application, arg argument, async asynchronous,
    auth authentication login, cert certificate, color colour, config configuration settings,
    cred credential, db database, dep dependency, dev development, dict dictionary,
    dir directory folder, doc documentation, e2e end-to-end, env environment, err error,
    fn func function, i18n translation, infra infrastructure, js javascript,
    k8s kubernetes, lib library, licence license, lint linter, mail email, max maximum,
    min minimum, mongo mongodb, msg message, param parameter, perf performance, pkg package,
    postgres postgresql pg, pr pull-request, prod production, py python, regex regexp,
    repo repository, ssl tls, sync synchronise synchronize, tmp temp temporary, ts typescript,
    tz timezone, var variable
"""

# In an entry with a colon, the words after it are kinds or makes of those before it. A query for
# the general word finds them, but not the other way: Redis is no answer about Memcached.
_SYNONYMS = """
    deploy deployment release ship rollout publish launch, rollback roll revert undo,
    restore recover recovery, backup dump, upgrade update bump, delete remove purge drop erase wipe,
    create generate, store save persist keep, start boot launch startup, stop halt shutdown kill,
    restart reboot reload, install setup, build compile, fix repair resolve workaround solve,
    fail failure error crash exception panic, bug defect issue, outage incident downtime,
    flaky intermittent unstable, slow latency performance sluggish, fast quick speed,
    timeout deadline, expire expiry expiration ttl lifetime, retain retention archive,
    limit cap maximum quota, throttle rate-limit, size big large, retry backoff attempt,
    duplicate twice idempotent idempotency, concurrent parallel race, paginate pagination paging,
    schedule cron periodic recurring, nightly night overnight, daily day, weekly week,
    job task worker, queue broker, secret credential password passphrase token, auth signin sso,
    signup register registration, logout session,
    permission authorization authorisation role access privilege rbac, admin superuser root,
    encrypt encryption cipher, security vulnerability cve, verify validate check, rotate renew,
    pii personal gdpr privacy, user customer account client, tenant organisation,
    payment billing charge invoice subscription, price money currency cost,
    review reviewer approve approval, own owner maintain maintainer responsible, oncall pager paged,
    alert alarm notify notification, monitor metric dashboard observability,
    analytics tracking telemetry, uptime availability slo sla, health probe liveness,
    endpoint route api, url address domain hostname, port listen bind, request call, payload body,
    connect reach access, server host machine node, replica instance pod, frontend ui,
    backend server, style css, format formatter, convention style guideline, indent indentation tab,
    name naming, test spec, mock stub fake, fixture seed sample, benchmark profile profiler,
    debug troubleshoot diagnose, dependency package library, version semver, migration schema,
    master main trunk, hotfix patch, flag toggle, deprecate retire sunset obsolete,
    staging preview preproduction, local localhost laptop, ci pipeline, ticket issue, roadmap plan,
    meeting standup, retro retrospective, architecture design, decision decide choose choice pick,
    prefer favour favor like, allow permit, forbid ban prohibit, require need mandatory,
    avoid prevent, doc readme wiki, translation localise localize localization locale,
    image photo picture, pr pull mr, timezone zone utc, memory ram heap oom, disk storage space,
    search lookup, realtime websocket,
    database: postgres mysql mariadb sqlite mongodb dynamodb cassandra cockroachdb clickhouse,
    cache: redis memcached varnish cdn, queue broker: kafka rabbitmq sqs nats pubsub,
    job background: celery sidekiq bullmq,
    search: elasticsearch opensearch meilisearch solr algolia,
    orm: sqlalchemy prisma hibernate gorm sequelize typeorm drizzle diesel activerecord,
    migration: alembic flyway liquibase, ci: jenkins circleci buildkite travis teamcity,
    cloud hosted: aws gcp azure heroku vercel netlify hetzner digitalocean,
    container: docker podman kubernetes, infrastructure: terraform pulumi ansible cloudformation,
    proxy: nginx envoy haproxy traefik caddy, storage bucket: s3 gcs minio,
    monitor metric: prometheus grafana datadog, error crash: sentry bugsnag rollbar,
    log: loki splunk kibana, trace: opentelemetry jaeger zipkin, oncall alert: pagerduty opsgenie,
    secret: vault 1password kms, auth: oauth oidc saml jwt okta auth0 keycloak,
    hash: bcrypt argon2 argon2id scrypt, encrypt: aes tls, payment: stripe paypal adyen braintree,
    email: smtp sendgrid mailgun postmark ses, analytics: posthog mixpanel amplitude,
    flag: launchdarkly unleash, ticket: jira, test: pytest jest vitest mocha junit rspec,
    e2e: playwright cypress selenium, lint: eslint ruff flake8 pylint clippy rubocop biome,
    format formatter: prettier black gofmt rustfmt, typecheck: mypy pyright tsc,
    bundler bundle: webpack vite esbuild rollup, frontend: react vue svelte angular,
    framework: django flask fastapi rails laravel react vue svelte angular flutter,
    package dependency: npm pnpm yarn pip uv poetry cargo maven gradle,
    javascript: node nodejs npm pnpm yarn typescript, java: jdk jvm, css style: tailwind sass,
    mobile: ios android, browser: chrome firefox safari,
    editor ide: vim neovim emacs vscode intellij
"""


def _aliases() -> dict[str, tuple[str, ...]]:
    entries = (tuple(map(term, entry.split())) for entry in _ALIASES.split(","))
    return {one: entry for entry in entries for one in entry}


def _synonyms() -> dict[str, tuple[str, ...]]:
    found: defaultdict[str, set[str]] = defaultdict(set)
    for entry in _SYNONYMS.split(","):
        general, _, particular = map(_spellings_in, entry.partition(":"))
        for one in general:
            found[one] |= particular or general
    return {one: tuple(sorted(near - {*ALIASES.get(one, (one,))})) for one, near in found.items()}


def _spellings_in(text: str) -> set[str]:
    terms = (term(word) for word in text.split() if word != ":")
    return {each for one in terms for each in ALIASES.get(one, (one,))}


ALIASES = _aliases()
SYNONYMS = _synonyms()
