-- +goose Up
-- A removed schedule keeps its row, so that its number and id are never given
-- out again: an old button or a repeated command cannot hit another.

CREATE TABLE schedules (
    id             INTEGER PRIMARY KEY,
    workspace      TEXT    NOT NULL,
    number         INTEGER NOT NULL,
    state          TEXT    NOT NULL,
    due_at         BIGINT  NOT NULL,
    platform       TEXT    NOT NULL,
    channel        TEXT    NOT NULL,
    direct         BOOLEAN NOT NULL,
    agent          TEXT    NOT NULL,
    quiet          BOOLEAN NOT NULL,
    skip_missed    BOOLEAN NOT NULL,
    failures       INTEGER NOT NULL,
    paused_until   BIGINT  NOT NULL,
    paused_because TEXT    NOT NULL,
    last_run_at    BIGINT  NOT NULL,
    added_at       BIGINT  NOT NULL,
    owner_platform TEXT    NOT NULL,
    owner          TEXT    NOT NULL,
    rule           TEXT    NOT NULL,
    typed          TEXT    NOT NULL,
    prompt         TEXT    NOT NULL,
    UNIQUE (workspace, number)
);
CREATE INDEX schedules_due ON schedules (due_at) WHERE due_at > 0;
CREATE INDEX schedules_by_state ON schedules (workspace, state);

CREATE TABLE firings (
    id          INTEGER PRIMARY KEY,
    schedule_id BIGINT  NOT NULL REFERENCES schedules,
    issue_id    BIGINT  NOT NULL,
    due_at      BIGINT  NOT NULL,
    fired_at    BIGINT  NOT NULL,
    outcome     TEXT    NOT NULL,
    late        BOOLEAN NOT NULL,
    manual      BOOLEAN NOT NULL,
    note        TEXT    NOT NULL
);
CREATE INDEX firings_by_schedule ON firings (schedule_id, id);
CREATE INDEX firings_working ON firings (schedule_id) WHERE outcome = 'working';
