package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"

	"baton/core"
)

// ErrNotEmpty refuses an Import.
var ErrNotEmpty = errors.New("the PostgreSQL database has been used already, and nothing in it is overwritten; give BATON_DATABASE_URL a new, empty one")

// Import copies all of a SQLite store, with its files, into an empty shared
// one, with the diff of each issue that has run, and pins those to a machine.
// The rows arrive together, or not at all.
func (s *Store) Import(ctx context.Context, from *Store, machine string, diff func(*Issue) string) (issues int64, err error) {
	config := s.pg.config.Copy()
	config.RuntimeParams["statement_timeout"], config.RuntimeParams["idle_in_transaction_session_timeout"] = "0", "0"
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)

	// In the order made, so a table comes after those that it refers to. The search index fills itself again.
	tables, err := value[[]string](from.db.Raw(`SELECT name FROM sqlite_master WHERE type = 'table'
		AND name NOT LIKE 'search%' AND name NOT LIKE 'goose%' AND name NOT LIKE 'sqlite%' ORDER BY rowid`))
	if err != nil {
		return 0, err
	}
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", writeLock); err != nil {
			return err
		}
		var used bool // every serve leaves a bookmark; a worker that was started early does no harm
		if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM bookmarks) OR EXISTS (SELECT FROM issues)
			OR EXISTS (SELECT FROM machines WHERE name = $1)`, machine).Scan(&used); err != nil {
			return err
		} else if used {
			return ErrNotEmpty
		}
		if err := s.importFiles(ctx, from); err != nil {
			return err
		}
		if err := s.importDiffs(ctx, from, diff); err != nil {
			return err
		}
		for _, table := range tables {
			if err := importTable(ctx, tx, from, table); err != nil {
				return fmt.Errorf("copy %s: %w", table, err)
			}
		}
		for _, statement := range []string{
			"INSERT INTO machines VALUES ($1, '', FALSE, FALSE, 0, '[]', now_ms(), 0)",
			"INSERT INTO pins SELECT DISTINCT issue_id, $1::TEXT FROM runs WHERE starts > 0",
			"UPDATE runs SET machine = $1 WHERE state = 'running'",
		} {
			if _, err := tx.Exec(ctx, statement, machine); err != nil {
				return err
			}
		}
		return tx.QueryRow(ctx, "SELECT COUNT(*) FROM issues").Scan(&issues)
	})
	return issues, err
}

// Lacks reports whether the SQLite database at path, if there is one, has issues that were not imported.
func (q Queries) Lacks(ctx context.Context, path string) (bool, error) {
	file, err := Inspect(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	newest, err := one[Issue](file.db.Raw("SELECT id, opened_at FROM issues ORDER BY id DESC LIMIT 1"))
	if newest == nil {
		return false, err
	}
	return value[bool](q.db.Raw("SELECT NOT EXISTS (SELECT FROM issues WHERE id = ? AND opened_at = ?)", newest.ID, newest.OpenedAt))
}

func importTable(ctx context.Context, tx pgx.Tx, from *Store, table string) error {
	rows, err := from.db.Table(table).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	names, values, places := make([]string, len(types)), make([]any, len(types)), make([]any, len(types))
	for n, column := range types {
		names[n], places[n] = column.Name(), &values[n]
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(places...)
		for n, v := range values {
			if text, ok := v.(string); ok {
				values[n] = storable(text)
			} else if number, ok := v.(int64); ok && types[n].DatabaseTypeName() == "BOOLEAN" {
				values[n] = number != 0
			}
		}
		return values, err
	}))
	if err == nil && names[0] == "id" {
		_, err = tx.Exec(ctx, "SELECT setval(pg_get_serial_sequence($1, 'id'), MAX(id)) FROM "+pgx.Identifier{table}.Sanitize(), table)
	}
	return err
}

func (s *Store) importFiles(ctx context.Context, from *Store) error {
	data := s.pg.Data
	for _, dir := range []string{data.Logs(), data.Uploads(0)} {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			return errors.Join(ctx.Err(), s.Copy(path))
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	paths, err := value[[]string](from.db.Raw("SELECT path FROM attachments WHERE path <> ''"))
	for _, path := range paths {
		if err := errors.Join(ctx.Err(), s.importAttachment(data, path)); err != nil {
			return err
		}
	}
	return err
}

func (s *Store) importDiffs(ctx context.Context, from *Store, diff func(*Issue) string) error {
	issues, err := all[Issue](from.db.Where("id IN (SELECT issue_id FROM runs WHERE starts > 0)"))
	for _, i := range issues {
		if err := errors.Join(s.PutCopy(s.pg.Data.Diff(i.Workspace, i.Number), strings.NewReader(diff(i))), ctx.Err()); err != nil {
			return err
		}
	}
	return err
}

// importAttachment leaves out one that is gone, or that an agent has made into something else.
func (s *Store) importAttachment(data core.DataDir, path string) error {
	root, name, err := data.OpenShared(path)
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return s.PutCopy(path, file)
}
