package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
)

//go:embed migrations/*.sql
var embedded embed.FS

// Backups is the folder, beside the database, that gets a copy of it before each upgrade.
const Backups = "backups"

// schema is a series of numbered migrations. A database's format is the number of the last that it has had.
type schema struct{ files fs.FS }

func ours() schema {
	files, _ := fs.Sub(embedded, "migrations") // the name is valid
	return schema{files}
}

func migrate(db *gorm.DB, path string) error { return ours().migrate(db, path) }

// migrate applies what the database at path lacks, once it has been copied.
func (s schema) migrate(db *gorm.DB, path string) error {
	format, err := s.format(db, path)
	if err != nil || format.Has == format.Wants {
		return err
	}
	if format.Has > 0 {
		name := fmt.Sprintf("format-%d-%s.db", format.Has, time.Now().Format("20060102-150405.000"))
		if err := copyTo(db, filepath.Join(filepath.Dir(path), Backups, name)); err != nil {
			return fmt.Errorf("%s is not upgraded, as it could not be backed up first: %w; make room for a copy of it", path, err)
		}
	}
	provider, err := s.provider(db)
	if err == nil {
		_, err = provider.Up(context.Background())
	}
	if err != nil {
		return fmt.Errorf("bring %s up to date: %w", path, err)
	}
	return nil
}

func (s schema) provider(db *gorm.DB) (*goose.Provider, error) {
	if (Queries{db: db}).Shared() {
		return s.postgresProvider(db)
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectSQLite3, pool, s.files)
}

// Format is the format that a database has (0 if it is empty), and the one that this baton works with.
type Format struct{ Has, Wants int64 }

// NewerError refuses a database that a newer baton has written.
type NewerError struct {
	Path string
	Format
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s was written by a newer baton (format %d, and this one knows %d); upgrade baton, or go back to an older backup with `baton restore`",
		e.Path, e.Has, e.Wants)
}

// format only reads. goose, if it were asked, would make its table.
func (s schema) format(db *gorm.DB, path string) (Format, error) {
	provider, err := s.provider(db)
	if err != nil {
		return Format{}, err
	}
	sources := provider.ListSources()
	format := Format{Wants: sources[len(sources)-1].Version}
	exists := "SELECT COUNT(*) > 0 FROM sqlite_master WHERE name = ?"
	if (Queries{db: db}).Shared() {
		exists = "SELECT to_regclass(?) IS NOT NULL"
	}
	begun, err := value[bool](db.Raw(exists, goose.DefaultTablename))
	if begun {
		format.Has, err = value[int64](db.Raw("SELECT COALESCE(MAX(version_id), 0) FROM " + goose.DefaultTablename))
	}
	switch {
	case err != nil:
		return format, fmt.Errorf("read %s: %w", path, err)
	case format.Has > format.Wants:
		return format, &NewerError{path, format}
	}
	return format, nil
}

// copyTo writes the database, as it is at one instant, to a private file that appears only when it is whole.
func copyTo(db *gorm.DB, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := db.Exec("VACUUM INTO ?", file.Name()).Error; err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
