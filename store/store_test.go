package store

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"baton/core"
	"baton/store/pgtest"
)

func openFresh(t *testing.T) *Store {
	if url := pgtest.Database(t); url != "" {
		return openShared(t, url)
	}
	return openLocal(t)
}

func openShared(t *testing.T, url string) *Store {
	s, err := Postgres{URL: url, Data: core.DataDir(t.TempDir()), Stall: time.Second}.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func openLocal(t *testing.T) *Store {
	s, err := Open(filepath.Join(t.TempDir(), "가게 #1?.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// The driver ignores a pragma that is misspelt.
func TestCommitsAreDurable(t *testing.T) {
	s := openLocal(t)
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "foreign_keys": "1", "secure_delete": "1"} {
		if got, err := value[string](s.writer.Raw("PRAGMA " + pragma)); got != want || err != nil {
			t.Errorf("%s is %q (%v), want %q", pragma, got, err, want)
		}
	}
}

func TestAFailedWriteUndoesItsTransactionAndWakesNobody(t *testing.T) {
	s := openFresh(t)
	watcher := s.Watch(PostQueued)
	defer watcher.Close()
	source := Source{Platform: core.Slack, Channel: "C1", Message: "1"}
	write := func(then func(*Tx, *Issue) error) error {
		return s.Write(func(tx *Tx) error {
			i := &Issue{Workspace: "shop"}
			if err := tx.AddIssue(i); err != nil {
				return err
			}
			tx.SaveComment(&Comment{IssueID: i.ID, Source: source})
			tx.AddPost(&Post{IssueID: i.ID, State: Pending})
			return then(tx, i)
		})
	}
	for name, then := range map[string]func(*Tx, *Issue) error{
		"an error":       func(*Tx, *Issue) error { return errors.New("no") },
		"the same twice": func(tx *Tx, i *Issue) error { tx.SaveComment(&Comment{IssueID: i.ID, Source: source}); return nil },
		"a failed commit": func(tx *Tx, _ *Issue) error {
			tx.exec("PRAGMA defer_foreign_keys = 1")
			tx.SaveComment(&Comment{IssueID: 99})
			return nil
		},
	} {
		if write(then) == nil {
			t.Errorf("%s was committed", name)
		}
		if c, err := s.CommentFrom(source); c != nil || err != nil || len(watcher.Take()) > 0 {
			t.Errorf("%s left a trace (%v)", name, err)
		}
	}
	if err := write(func(*Tx, *Issue) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if c, err := s.CommentFrom(source); c == nil || err != nil || !slices.Equal(watcher.Take(), []int64{int64(c.IssueID)}) {
		t.Errorf("a good write after the bad ones left no trace (%v)", err)
	}
}
