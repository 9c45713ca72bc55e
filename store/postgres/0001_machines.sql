-- +goose Up
-- What only PostgreSQL has. Times are the database's, so machines need not agree on them.

CREATE FUNCTION now_ms() RETURNS BIGINT LANGUAGE sql RETURN (EXTRACT(EPOCH FROM clock_timestamp()) * 1000)::BIGINT;
CREATE FUNCTION instr(whole TEXT, part TEXT) RETURNS INTEGER LANGUAGE sql IMMUTABLE RETURN strpos(whole, part);

-- The built-in English drops common words, which SQLite's index finds.
CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION stems (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION stems ALTER MAPPING FOR asciiword WITH stems;

ALTER TABLE runs
    ADD machine     TEXT    NOT NULL DEFAULT '',
    ADD lease_until BIGINT  NOT NULL DEFAULT 0,
    ADD stranded    BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE machines (
    name        TEXT    PRIMARY KEY,
    life        TEXT    NOT NULL,
    serves      BOOLEAN NOT NULL,
    leads       BOOLEAN NOT NULL,
    workers     BIGINT  NOT NULL,
    agents      TEXT    NOT NULL,
    seen_at     BIGINT  NOT NULL,
    lease_until BIGINT  NOT NULL
);
CREATE UNIQUE INDEX machines_one_leader ON machines (leads) WHERE leads;

CREATE TABLE pins (
    issue_id BIGINT PRIMARY KEY REFERENCES issues,
    machine  TEXT   NOT NULL
);

CREATE TABLE chunks (
    name     TEXT   NOT NULL,
    start    BIGINT NOT NULL,
    added_at BIGINT NOT NULL,
    data     BYTEA  NOT NULL,
    PRIMARY KEY (name, start)
);

CREATE TABLE interactions (
    id       TEXT   PRIMARY KEY,
    added_at BIGINT NOT NULL
);
