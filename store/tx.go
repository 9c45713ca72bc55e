package store

import (
	"cmp"

	"gorm.io/gorm"
)

// Tx is one transaction. Its writes return no error: the first that fails
// dooms the transaction, and Write reports it.
type Tx struct {
	Queries
	store     *Store
	err       error
	committed []func()
	notices   []notice // for other machines
}

// Write runs change in a transaction, one at a time, and commits if all went well.
func (s *Store) Write(change func(*Tx) error) error {
	if s.pg != nil {
		s.pg.line.Lock()
		defer s.pg.line.Unlock()
		return s.WriteFirst(change)
	}
	s.writing.Lock()
	defer s.writing.Unlock()

	tx := &Tx{store: s}
	err := s.writer.Transaction(func(db *gorm.DB) error {
		tx.db = db
		err := change(tx)
		return cmp.Or(tx.err, err)
	})
	if err != nil {
		// A failed COMMIT can leave the transaction open, which would fail all later ones.
		s.writer.Exec("ROLLBACK")
		return err
	}
	for _, f := range tx.committed {
		f()
	}
	return nil
}

// AfterCommit calls f once the transaction is durable, and before the next one
// begins. f must not block.
func (tx *Tx) AfterCommit(f func()) { tx.committed = append(tx.committed, f) }

// write runs one statement, and reports whether it changed a row.
func (tx *Tx) write(statement func(*gorm.DB) *gorm.DB) bool {
	if tx.err != nil {
		return false
	}
	result := statement(tx.db)
	tx.err = result.Error
	return tx.err == nil && result.RowsAffected > 0
}

func (tx *Tx) exec(sql string, values ...any) bool {
	return tx.write(func(db *gorm.DB) *gorm.DB { return db.Exec(sql, values...) })
}

// insert adds a model and fills in its id.
func (tx *Tx) insert(model any) {
	tx.write(func(db *gorm.DB) *gorm.DB { return db.Create(model) })
}

// update writes the named columns of a model, zero values too.
func (tx *Tx) update(model any, columns ...string) {
	tx.write(func(db *gorm.DB) *gorm.DB { return db.Select(columns).Updates(model) })
}

// Between calls f while no transaction is under way.
func (s *Store) Between(f func()) {
	s.writing.Lock()
	defer s.writing.Unlock()
	f()
}
