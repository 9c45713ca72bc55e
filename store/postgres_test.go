//go:build integration

package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"baton/core"
	"baton/store/pgtest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func addIssue(s *Store, bodies ...string) error {
	return s.Write(func(tx *Tx) error {
		i := &Issue{Workspace: "shop", Status: core.Open}
		err := tx.AddIssue(i)
		for _, body := range bodies {
			tx.SaveComment(&Comment{IssueID: i.ID, Body: body, Size: len(body)})
		}
		tx.AddPost(&Post{IssueID: i.ID, State: Pending})
		return err
	})
}

func TestIntegrationSearchIsTheSameOnBoth(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]*Store{"SQLite": openLocal(t), "PostgreSQL": openShared(t, pgtest.Start(t).URL)} {
		err := addIssue(s, "The CAFÉ is running late", "see src/api/user_test.go:12, parseConfigFile", "결제가 안됩니다", "it's ПРИВЕТ a\x00b \xff", strings.Repeat("many words ", 90_000))
		if err != nil {
			t.Fatal(name, err)
		}
		for terms, want := range map[string][]core.CommentID{
			"cafe,run": {1}, "the": {1}, "is running": {1}, "running is": nil, "late*": {1}, "parseConfig": {2}, "user_test.go": {2}, "api": {2},
			"결제": {3}, "привет": {4}, "it's": {4}, "word": {5}, `') | !(\`: nil, "late,\x00\xff,nowhere": nil,
		} {
			hits, err := (&Index{Store: s}).Search(t.Context(), strings.Split(terms, ","), IssueFilter{Workspaces: []string{"shop"}}, 0, 10)
			var got []core.CommentID
			for _, hit := range hits {
				got = append(got, hit.Comment)
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%s finds %v for %q (%v), want %v", name, got, terms, err, want)
			}
		}
	}
}

func TestIntegrationCopies(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t).URL
	here, there := openShared(t, url), openShared(t, url)
	path, pathThere := here.pg.Data.Log(1), there.pg.Data.Log(1)
	for _, size := range []int{2*chunkBytes + 1, 0, chunkBytes, 1} {
		want := bytes.Repeat([]byte{0, 0xFF, 'a', 1, 2}, size)[:size]
		if err := here.PutCopy(path, bytes.NewReader(want)); err != nil {
			t.Fatal(err)
		}
		if err := here.PutCopy(path, io.MultiReader(bytes.NewReader(make([]byte, chunkBytes)), iotest.ErrReader(io.ErrUnexpectedEOF))); err == nil {
			t.Error("a copy that was cut short was kept")
		}
		must(here.ExtendCopy(path, strings.NewReader("more")))
		if err := iotest.TestReader(struct{ io.ReadSeeker }{must(there.OpenCopy(pathThere))}, append(want, "more"...)); err != nil {
			t.Errorf("at %d bytes: %.200v", size, err)
		}
	}
	diff := here.pg.Data.Diff("shop", 1)
	if err := errors.Join(here.PutCopy(diff, strings.NewReader("+")), here.ForgetCopies(At(time.Now().Add(time.Hour)))); err != nil {
		t.Fatal(err)
	}
	if _, err := here.OpenCopy(path); !errors.Is(err, fs.ErrNotExist) || string(must(here.ReadCopy(diff))) != "+" {
		t.Errorf("only the diff should be left: %v", err)
	}
}

func TestIntegrationWritesTakeTurnsAndAreHeardElsewhere(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t).URL
	stores := []*Store{openShared(t, url), openShared(t, url), openShared(t, url)}
	watcher := stores[0].Watch(PostQueued)
	defer watcher.Close()

	if !must(stores[0].FirstToSee("1")) || must(stores[1].FirstToSee("1")) || !must(stores[1].FirstToSee("2")) {
		t.Error("an interaction is not given to exactly one machine")
	}

	// One that stands still in its transaction loses it, and holds nobody up for long.
	err := stores[1].Write(func(tx *Tx) error {
		tx.AddPost(&Post{IssueID: 99, State: Pending})
		return addIssue(stores[2])
	})
	if err == nil {
		t.Error("a stalled transaction was committed")
	}

	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	wg.Go(func() { _ = stores[0].Listen(ctx, func() {}) })
	if <-watcher.C; !slices.Equal(watcher.Take(), []int64{1}) {
		t.Fatal("a listener does not begin with what it has missed")
	}
	const each = 25
	for _, s := range stores {
		wg.Go(func() {
			for range each {
				if err := addIssue(s); err != nil { // as it would, if two took one number
					t.Error(err)
				}
			}
		})
	}
	for heard := 0; heard < each*len(stores); heard += len(watcher.Take()) {
		select {
		case <-watcher.C:
		case <-time.After(time.Minute):
			t.Fatalf("heard of only %d posts", heard)
		}
	}
}
