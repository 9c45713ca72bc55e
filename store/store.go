// Package store keeps baton's state in SQLite or PostgreSQL: the models, the migrations and
// the queries. It holds no policy. What a transaction wrote is on disk when
// Write returns nil.
package store

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/glebarez/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// Store is the database. Its own queries see what has been committed.
type Store struct {
	Queries
	writer   *gorm.DB
	turn     chan struct{} // full while a transaction is under way
	line     chan *pending // where changes wait meanwhile
	watchers watchers
	pg       *shared // nil on SQLite
}

// Queries are the reads that both a Store and a Tx can do. One that looks for
// a single row returns nil if there is none.
type Queries struct{ db *gorm.DB }

const (
	pragmas = "?_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)" +
		"&_pragma=cache_size(-512)" // in KB; the system caches the file too
	readers = 4
)

// Open opens the database at path, making it or bringing it up to date.
func Open(path string) (*Store, error) {
	// SQLite would make the file readable by everyone. One that exists is not
	// opened here: closing it would drop this process's locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}

	writer, err := connect(path, "&_txlock=immediate", 1)
	if err != nil {
		return nil, err
	}
	if err := migrate(writer, path); err != nil {
		return nil, errors.Join(err, disconnect(writer))
	}
	reader, err := connect(path, "&_pragma=query_only(1)", readers)
	if err != nil {
		return nil, errors.Join(err, disconnect(writer))
	}
	return newStore(reader, writer, nil), nil
}

func newStore(reader, writer *gorm.DB, pg *shared) *Store {
	return &Store{Queries: Queries{reader}, writer: writer, pg: pg, turn: make(chan struct{}, 1), line: make(chan *pending)}
}

// Shrink gives back the memory of SQLite's caches, and of all readers but one.
func (s *Store) Shrink() {
	pool, err := s.db.DB()
	if err != nil || s.Shared() {
		return
	}
	pool.SetMaxIdleConns(1)
	s.db.Exec("PRAGMA shrink_memory")
	s.writer.Exec("PRAGMA shrink_memory")
	pool.SetMaxIdleConns(readers)
}

// EmptyLog empties SQLite's write-ahead log, which still holds what has been
// overwritten. It waits for no reader, and reports false if one was in the way.
func (s *Store) EmptyLog() bool {
	if s.Shared() {
		return true
	}
	var outcome struct{ Busy bool }
	s.Between(func() {
		s.writer.Exec("PRAGMA busy_timeout = 0")
		defer s.writer.Exec("PRAGMA busy_timeout = 5000")
		outcome.Busy = s.writer.Raw("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&outcome).Error != nil || outcome.Busy
	})
	return !outcome.Busy
}

// Close closes the database.
func (s *Store) Close() error {
	return errors.Join(disconnect(s.db), disconnect(s.writer))
}

func connect(path, options string, connections int) (*gorm.DB, error) {
	dsn := "file:" + (&url.URL{Path: path}).EscapedPath() + pragmas + options
	// gorm's logger would print the values of a failed query: people's messages.
	db, err := gorm.Open(sqlite.Open(dsn), &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return db, nil
}

func disconnect(db *gorm.DB) error {
	pool, err := db.DB()
	if err != nil {
		return err
	}
	return pool.Close()
}

// Time is an instant in Unix milliseconds, which sorts as instants do. 0 is "never".
type Time int64

// At converts t; the zero time becomes 0.
func At(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMilli())
}

// Time converts t back.
func (t Time) Time() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(t))
}

func one[T any](query *gorm.DB) (*T, error) {
	var row T
	found := query.Limit(1).Find(&row)
	if found.Error != nil || found.RowsAffected == 0 {
		return nil, found.Error
	}
	return &row, nil
}

func all[T any](query *gorm.DB) ([]*T, error) {
	var rows []*T
	err := query.Find(&rows).Error
	return rows, err
}

// value reads a query's one column: the first row into a scalar, or all rows into a slice.
func value[T any](query *gorm.DB) (T, error) {
	var v T
	err := query.Scan(&v).Error
	return v, err
}
