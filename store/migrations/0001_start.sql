-- +goose Up
-- Times are Unix milliseconds; 0 is "never". Long texts come last in a row, so
-- that reading the other columns does not walk through them.

CREATE TABLE issues (
    id            INTEGER PRIMARY KEY,
    workspace     TEXT    NOT NULL,
    number        INTEGER NOT NULL,
    title         TEXT    NOT NULL,
    status        TEXT    NOT NULL,
    platform      TEXT    NOT NULL,
    channel       TEXT    NOT NULL,
    thread        TEXT    NOT NULL,
    direct        BOOLEAN NOT NULL,
    schedule_id   BIGINT  NOT NULL,
    quiet         BOOLEAN NOT NULL,
    last_agent    TEXT    NOT NULL,
    failed        BOOLEAN NOT NULL,
    seq           BIGINT  NOT NULL,
    cost_usd      DOUBLE PRECISION NOT NULL,
    needs_history BOOLEAN NOT NULL,
    needs_files   BOOLEAN NOT NULL,
    needs_drafts  BOOLEAN NOT NULL,
    errands       BOOLEAN NOT NULL,
    opened_at     BIGINT  NOT NULL,
    active_at     BIGINT  NOT NULL,
    UNIQUE (workspace, number)
);
CREATE INDEX issues_by_thread ON issues (thread, channel, platform);
CREATE INDEX issues_by_status ON issues (workspace, status, active_at);
CREATE INDEX issues_direct ON issues (platform, channel) WHERE direct;
CREATE INDEX issues_with_errands ON issues (id) WHERE errands;

CREATE TABLE comments (
    id        INTEGER PRIMARY KEY,
    issue_id  BIGINT  NOT NULL REFERENCES issues,
    seq       BIGINT  NOT NULL,
    platform  TEXT    NOT NULL,
    channel   TEXT    NOT NULL,
    message   TEXT    NOT NULL,
    run_id    BIGINT  NOT NULL,
    kind      TEXT    NOT NULL,
    author_id TEXT    NOT NULL,
    author    TEXT    NOT NULL,
    sent_at   BIGINT  NOT NULL,
    edited_at BIGINT  NOT NULL,
    deleted   BOOLEAN NOT NULL,
    has_files BOOLEAN NOT NULL,
    called    TEXT,
    decision  TEXT,
    dialect   TEXT    NOT NULL,
    marks     TEXT,
    size      BIGINT  NOT NULL,
    body      TEXT    NOT NULL
);
CREATE UNIQUE INDEX comments_by_message ON comments (message, channel, platform) WHERE message <> '';
CREATE INDEX comments_by_change ON comments (issue_id, seq);
CREATE INDEX comments_by_time ON comments (issue_id, sent_at, id);

CREATE TABLE attachments (
    id         INTEGER PRIMARY KEY,
    issue_id   BIGINT NOT NULL REFERENCES issues,
    comment_id BIGINT NOT NULL REFERENCES comments,
    platform   TEXT   NOT NULL,
    name       TEXT   NOT NULL,
    size       BIGINT NOT NULL,
    ref        TEXT   NOT NULL,
    path       TEXT   NOT NULL,
    problem    TEXT   NOT NULL
);
CREATE INDEX attachments_by_issue ON attachments (issue_id, comment_id);

CREATE TABLE posts (
    id             INTEGER PRIMARY KEY,
    issue_id       BIGINT  NOT NULL,
    kind           TEXT    NOT NULL,
    state          TEXT    NOT NULL,
    nonce          TEXT    NOT NULL,
    platform       TEXT    NOT NULL,
    channel        TEXT    NOT NULL,
    thread         TEXT    NOT NULL,
    direct         BOOLEAN NOT NULL,
    run_id         BIGINT  NOT NULL,
    sender         TEXT    NOT NULL,
    notify         TEXT    NOT NULL,
    buttons        TEXT,
    file           TEXT    NOT NULL,
    parts_sent     INTEGER NOT NULL,
    message        TEXT    NOT NULL,
    revision       INTEGER NOT NULL,
    shown_revision INTEGER NOT NULL,
    problem        TEXT    NOT NULL,
    queued_at      BIGINT  NOT NULL,
    body           TEXT    NOT NULL
);
CREATE INDEX posts_by_issue ON posts (issue_id, id);
CREATE INDEX posts_pending ON posts (issue_id, id) WHERE state = 'pending';
CREATE INDEX posts_outdated ON posts (id) WHERE state = 'sent' AND revision > shown_revision;
CREATE INDEX posts_refused ON posts (id) WHERE state = 'refused';

CREATE TABLE runs (
    id            INTEGER PRIMARY KEY,
    issue_id      BIGINT  NOT NULL REFERENCES issues,
    workspace     TEXT    NOT NULL,
    agent         TEXT    NOT NULL,
    state         TEXT    NOT NULL,
    status_id     BIGINT  NOT NULL,
    comment_id    BIGINT  NOT NULL,
    requester     TEXT    NOT NULL,
    handoff       BOOLEAN NOT NULL,
    merged        BOOLEAN NOT NULL,
    hold          TEXT    NOT NULL,
    waived        BOOLEAN NOT NULL,
    ready         BOOLEAN NOT NULL,
    not_before    BIGINT  NOT NULL,
    seen_seq      BIGINT  NOT NULL,
    starts        INTEGER NOT NULL,
    stumbles      INTEGER NOT NULL,
    interruptions INTEGER NOT NULL,
    stopping      BOOLEAN NOT NULL,
    asking        INTEGER NOT NULL,
    retried       BOOLEAN NOT NULL,
    step          TEXT    NOT NULL,
    failure       TEXT    NOT NULL,
    input_tokens  BIGINT  NOT NULL,
    output_tokens BIGINT  NOT NULL,
    cost_usd      DOUBLE PRECISION,
    queued_at     BIGINT  NOT NULL,
    started_at    BIGINT  NOT NULL,
    ended_at      BIGINT  NOT NULL
);
CREATE INDEX runs_by_status ON runs (issue_id, status_id);
CREATE INDEX runs_unfinished ON runs (issue_id, id) WHERE ended_at = 0;
CREATE INDEX runs_queued ON runs (workspace, id) WHERE state = 'queued';
CREATE INDEX runs_running ON runs (id) WHERE state = 'running';

CREATE TABLE conversations (
    issue_id BIGINT NOT NULL REFERENCES issues,
    agent    TEXT   NOT NULL,
    runtime  TEXT   NOT NULL,
    cli_id   TEXT   NOT NULL,
    seen_seq BIGINT NOT NULL,
    PRIMARY KEY (issue_id, agent)
);

CREATE TABLE approvals (
    id       INTEGER PRIMARY KEY,
    issue_id BIGINT NOT NULL REFERENCES issues,
    run_id   BIGINT NOT NULL REFERENCES runs,
    post_id  BIGINT NOT NULL,
    agent    TEXT   NOT NULL,
    verdict  TEXT   NOT NULL,
    action   TEXT   NOT NULL,
    detail   TEXT   NOT NULL
);
CREATE INDEX approvals_by_issue ON approvals (issue_id, verdict);

CREATE TABLE totals (
    workspace     TEXT   NOT NULL,
    day           TEXT   NOT NULL,
    agent         TEXT   NOT NULL,
    runs          BIGINT NOT NULL,
    failures      BIGINT NOT NULL,
    handoffs      BIGINT NOT NULL,
    unpriced      BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost_usd      DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (workspace, day, agent)
);

CREATE TABLE refusals (
    platform   TEXT    NOT NULL,
    channel    TEXT    NOT NULL,
    message    TEXT    NOT NULL,
    edited_at  BIGINT  NOT NULL,
    author_id  TEXT    NOT NULL,
    answered   BOOLEAN NOT NULL,
    refused_at BIGINT  NOT NULL,
    PRIMARY KEY (message, channel, platform, edited_at)
);
CREATE INDEX refusals_answered ON refusals (refused_at) WHERE answered;

CREATE TABLE bookmarks (
    platform   TEXT   PRIMARY KEY,
    first_at   BIGINT NOT NULL,
    read_until BIGINT NOT NULL
);
