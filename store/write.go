package store

import (
	"cmp"
	"errors"

	"gorm.io/gorm"
)

// mostInGroup bounds how long the first change of a group waits for its commit.
const mostInGroup = 32

var errAbandoned = errors.New("the transaction was abandoned")

// pending is a change that waits to be written.
type pending struct {
	change func(*Tx) error
	tx     Tx
	err    error
	done   chan struct{}
}

// Write runs change, one at a time, and keeps all that it wrote or nothing.
// On SQLite, changes that have to wait share one commit, as the disk is slow to sync.
func (s *Store) Write(change func(*Tx) error) error {
	if s.pg != nil {
		s.pg.line.Lock()
		defer s.pg.line.Unlock()
		return s.WriteFirst(change)
	}
	p := &pending{change: change, tx: Tx{store: s}, done: make(chan struct{})}
	select {
	case s.line <- p: // another writer has taken it along
		<-p.done
	case s.turn <- struct{}{}:
		defer s.endTurn()
		s.commit(p)
	}
	return p.err
}

// Between calls f while no transaction is under way.
func (s *Store) Between(f func()) {
	s.turn <- struct{}{}
	defer s.endTurn()
	f()
}

func (s *Store) endTurn() { <-s.turn }

// commit writes first, and the changes that are in line by the time it has run.
func (s *Store) commit(first *pending) {
	group, err := []*pending{first}, errAbandoned // which it stays at a panic
	defer func() {
		for _, p := range group {
			if p.err = cmp.Or(p.err, err); p.err == nil {
				p.tx.afterCommit()
			}
			close(p.done)
		}
		s.watchers.notify(Written, 0)
	}()
	err = s.writer.Transaction(func(db *gorm.DB) error {
		err := first.run(db)
		for err == nil && len(group) < mostInGroup {
			select {
			case p := <-s.line:
				group = append(group, p)
				err = p.runApart(db)
			default:
				return nil
			}
		}
		return err
	})
	if err != nil {
		// A failed COMMIT can leave the transaction open, which would fail all later ones.
		s.writer.Exec("ROLLBACK")
	}
}

func (p *pending) run(db *gorm.DB) error {
	p.tx.db = db
	err := p.change(&p.tx)
	p.err = cmp.Or(p.tx.err, err)
	return p.err
}

// runApart undoes only this change if it fails. It returns an error if the whole
// transaction is lost, as at a full disk, for the savepoint is then gone too.
func (p *pending) runApart(db *gorm.DB) error {
	if err := db.Exec("SAVEPOINT apart").Error; err != nil {
		return err
	}
	end := "RELEASE apart"
	if p.run(db) != nil {
		end = "ROLLBACK TO apart; " + end
	}
	if err := db.Exec(end).Error; err != nil {
		return cmp.Or(p.err, err)
	}
	return nil
}
