package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"baton/core"
)

// together lines the changes up behind one that is under way, so that all share its commit.
func together(s *Store, changes ...func(*Tx) error) []error {
	errs, release := make([]error, len(changes)), make(chan struct{})
	for n, change := range changes {
		go func() {
			errs[n] = s.Write(func(tx *Tx) error {
				<-release
				return change(tx)
			})
		}()
		synctest.Wait()
	}
	close(release)
	synctest.Wait()
	return errs
}

func adding(body string, then error) func(*Tx) error {
	return func(tx *Tx) error {
		tx.AddPost(&Post{Body: body})
		return then
	}
}

func bodies(t *testing.T, s *Store) []string {
	bodies, err := value[[]string](s.db.Raw("SELECT body FROM posts ORDER BY id"))
	if err != nil {
		t.Fatal(err)
	}
	return bodies
}

func TestWaitingChangesShareACommitAndFailAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, no := openLocal(t), errors.New("no")
		var calls []string
		calling := func(name string, then error) func(*Tx) error {
			return func(tx *Tx) error {
				tx.AfterCommit(func() { calls = append(calls, fmt.Sprint(name, " sees ", bodies(t, s))) })
				return adding(name, then)(tx)
			}
		}
		orphan := func(tx *Tx) error {
			tx.AddPost(&Post{Body: "orphan"})
			tx.SaveComment(&Comment{IssueID: 99})
			return nil
		}
		errs := together(s, calling("a", nil), calling("b", no), orphan, calling("c", nil))
		if errs[0] != nil || !errors.Is(errs[1], no) || errs[2] == nil || errs[3] != nil {
			t.Errorf("the changes returned %v", errs)
		}
		if want := []string{"a sees [a c]", "c sees [a c]"}; !slices.Equal(calls, want) {
			t.Errorf("after the commit: %q, want %q", calls, want)
		}

		errs = together(s, adding("d", no), adding("e", nil))
		if got := bodies(t, s); !errors.Is(errs[0], no) || errs[1] != nil || !slices.Equal(got, []string{"a", "c", "e"}) {
			t.Errorf("behind a change that failed: %v, and %q is stored", errs, got)
		}
	})
}

func TestNoChangeIsCalledDurableThatItsGroupLost(t *testing.T) {
	for name, spoil := range map[string]func(*Tx) error{
		"the disk is full": func(tx *Tx) error {
			tx.exec("PRAGMA max_page_count = 1")
			return adding(strings.Repeat("x", 1<<20), nil)(tx)
		},
		"SQLite rolls back by itself": func(tx *Tx) error { return tx.db.Exec("ROLLBACK").Error },
		"the commit fails": func(tx *Tx) error {
			tx.exec("PRAGMA defer_foreign_keys = 1")
			tx.SaveComment(&Comment{IssueID: 99})
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := openLocal(t)
				errs := together(s, adding("before", nil), spoil, adding("after", nil))
				stored := bodies(t, s)
				if errs[1] == nil || (errs[0] == nil) != slices.Contains(stored, "before") || (errs[2] == nil) != slices.Contains(stored, "after") {
					t.Errorf("the changes returned %v, and %.20q is stored", errs, stored)
				}
				if err := s.Write(adding("later", nil)); err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func TestAChangeReadsItsOwnWritesAndFailsWithItsLast(t *testing.T) {
	s := openFresh(t)
	err := s.Write(func(tx *Tx) error {
		tx.AddToTotal(Total{Workspace: "shop", Day: "today", Handoffs: 2})
		if total, err := tx.DayTotal("shop", "today"); total.Handoffs != 2 {
			t.Errorf("it read %+v (%v)", total, err)
		}
		tx.PutConversation(Conversation{IssueID: 99})
		return nil
	})
	if total, _ := s.DayTotal("shop", "today"); err == nil || total.Handoffs != 0 {
		t.Errorf("after a write for no issue: %+v (%v)", total, err)
	}
}

func TestSavingARunWritesOnlyWhatChanged(t *testing.T) {
	s, r := openFresh(t), &Run{State: core.Running, Ready: true, Asking: 2}
	err := s.Write(func(tx *Tx) error {
		i := &Issue{}
		err := tx.AddIssue(i)
		r.IssueID = i.ID
		tx.AddRun(r)
		stored := *r
		tx.SetStep(r, "written meanwhile")
		r.Ready, r.Asking, r.CostUSD = false, 0, new(0.5)
		tx.SaveRun(stored, r)
		return err
	})
	got, readErr := s.Run(r.ID)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	if got.Ready || got.Asking != 0 || got.CostUSD == nil || *got.CostUSD != 0.5 || got.Step != "written meanwhile" {
		t.Errorf("stored: %+v", got)
	}
}
