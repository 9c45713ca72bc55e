package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// upgrade migrates the database at path with the given statements, one to a migration.
func upgrade(t *testing.T, path string, statements ...string) error {
	t.Helper()
	files := fstest.MapFS{}
	for i, statement := range statements {
		files[string(rune('1'+i))+"_step.sql"] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + statement)}
	}
	db, err := connect(path, "", 1)
	if err != nil {
		t.Fatal(err)
	}
	return errors.Join(schema{files}.migrate(db, path), disconnect(db))
}

func notesIn(t *testing.T, path string) int {
	t.Helper()
	f, err := Inspect(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	n, err := value[int](f.db.Raw("SELECT COUNT(*) FROM notes"))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestMigrationTakesABackupFirst(t *testing.T) {
	t.Parallel()
	const first, second = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept');", "DELETE FROM notes;"
	path := filepath.Join(t.TempDir(), "baton.db")
	backups := filepath.Join(filepath.Dir(path), Backups)
	if err := errors.Join(upgrade(t, path, first), upgrade(t, path, first)); err != nil {
		t.Fatal(err)
	}

	if err := os.WriteFile(backups, nil, 0o600); err != nil {
		t.Fatalf("there was nothing to back up, yet: %v", err)
	}
	if err := upgrade(t, path, first, second); err == nil || !strings.Contains(err.Error(), "not upgraded") || notesIn(t, path) != 1 {
		t.Fatalf("with no place for a backup, got %v and %d notes", err, notesIn(t, path))
	}

	if err := errors.Join(os.Remove(backups), upgrade(t, path, first, second)); err != nil {
		t.Fatal(err)
	}
	copies, _ := os.ReadDir(backups)
	if len(copies) != 1 || !strings.HasPrefix(copies[0].Name(), "format-1-") {
		t.Fatalf("the backups are %v", copies)
	}
	if info, _ := copies[0].Info(); info.Mode().Perm() != 0o600 {
		t.Errorf("the backup's mode is %v", info.Mode())
	}
	if before, after := notesIn(t, filepath.Join(backups, copies[0].Name())), notesIn(t, path); before != 1 || after != 0 {
		t.Errorf("the backup has %d notes and the database %d, want 1 and 0", before, after)
	}

	newer, _ := os.ReadFile(path)
	if _, refused := errors.AsType[*NewerError](upgrade(t, path, first)); !refused {
		t.Error("a newer database was not refused")
	}
	if now, _ := os.ReadFile(path); !bytes.Equal(now, newer) {
		t.Error("a newer database was changed")
	}
}
