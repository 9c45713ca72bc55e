package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/glebarez/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"baton/core"
)

// File is a database as it was found: it is neither made nor migrated, and a
// baton may be serving from it. Its Queries need the Format that this baton wants.
type File struct {
	Queries
	path string
}

// Inspect opens a database for reading. If there is none, the error matches fs.ErrNotExist.
func Inspect(ctx context.Context, path string) (*File, error) { return openFile(ctx, path, "ro") }

func openFile(ctx context.Context, path, mode string) (*File, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	dsn := "file:" + (&url.URL{Path: path}).EscapedPath() + "?_pragma=busy_timeout(5000)&mode=" + mode
	db, err := gorm.Open(sqlite.Open(dsn), &gorm.Config{Logger: logger.Discard})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return &File{Queries{db.WithContext(ctx)}, path}, nil
}

// Name is its path, or words for a database that has none.
func (f *File) Name() string { return f.path }

// Close closes the database.
func (f *File) Close() error { return disconnect(f.db) }

// Format fails with a *NewerError for a database from a newer baton.
func (f *File) Format() (Format, error) { return ours().format(f.db, f.path) }

// Verify reads every page, and fails if one is damaged.
func (f *File) Verify() error {
	verdict, err := value[string](f.db.Raw("PRAGMA quick_check(1)"))
	if err == nil && verdict != "ok" {
		return errors.New(verdict)
	}
	return err
}

// CopyTo writes the database, as it is at one instant, to a private file. It holds up no writer.
func (f *File) CopyTo(path string) error { return copyTo(f.db, path) }

// Knows reports whether the issue exists. It works on any format.
func (f *File) Knows(workspace string, number int) (bool, error) {
	return value[bool](f.db.Raw("SELECT COUNT(*) > 0 FROM issues WHERE workspace = ? AND number = ?", workspace, number))
}

// LastRun returns the newest run's id, or 0. It works on any format.
func (f *File) LastRun() (core.RunID, error) {
	return value[core.RunID](f.db.Raw("SELECT COALESCE(MAX(id), 0) FROM runs"))
}

// Relocate corrects the paths in a database whose data folder has moved.
func Relocate(ctx context.Context, path string, from, to core.DataDir) error {
	f, err := openFile(ctx, path, "rw")
	if err != nil {
		return err
	}
	for table, column := range map[string]string{"attachments": "path", "posts": "file"} {
		err = errors.Join(err, f.db.Exec(
			fmt.Sprintf("UPDATE %s SET %s = @to || substr(%[2]s, length(@from) + 1) WHERE instr(%[2]s, @from) = 1", table, column),
			map[string]any{"from": string(from) + "/", "to": string(to) + "/"}).Error)
	}
	return errors.Join(err, f.Close())
}
