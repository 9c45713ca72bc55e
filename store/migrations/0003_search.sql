-- +goose Up
-- A row's id is its comment's. No trigger fills the index, as that would slow each message.

CREATE VIRTUAL TABLE search USING fts5 (
    words,
    content = '',
    contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);

CREATE TABLE search_progress (
    last_comment BIGINT NOT NULL,
    edits_until  BIGINT NOT NULL
);
INSERT INTO search_progress VALUES (0, 0);
