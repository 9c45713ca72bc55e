-- +goose Up
-- No trigger fills these, as that would slow each message. In search, a row's id is its comment's.

CREATE VIRTUAL TABLE search USING fts5 (
    words,
    issue,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);

-- An index can only take words out, and not just hide them, if it keeps its own copy of the text.
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);

-- +goose StatementBegin
CREATE TRIGGER search_forgets AFTER UPDATE OF deleted ON comments WHEN new.deleted BEGIN
    DELETE FROM search WHERE rowid = new.id;
END;
-- +goose StatementEnd

CREATE TABLE search_agents (
    agent    TEXT   NOT NULL,
    issue_id BIGINT NOT NULL,
    PRIMARY KEY (agent, issue_id)
) WITHOUT ROWID;

CREATE TABLE search_progress (
    last_comment BIGINT NOT NULL,
    last_run     BIGINT NOT NULL,
    edits_until  BIGINT NOT NULL
);
INSERT INTO search_progress VALUES (0, 0, 0);
