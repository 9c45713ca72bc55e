package store

import (
	"cmp"
	"reflect"
	"strings"

	"gorm.io/gorm"
)

// Tx is one change in a transaction. Its writes return no error: the first that
// fails dooms the change, and Write reports it.
type Tx struct {
	Queries
	store     *Store
	err       error
	committed []func()
	notices   []notice  // for other machines
	pipeline  *pipeline // nil on SQLite
}

// AfterCommit calls f once the change is durable, in the order of the changes, and
// before the next transaction begins. f must not block.
func (tx *Tx) AfterCommit(f func()) { tx.committed = append(tx.committed, f) }

func (tx *Tx) afterCommit() {
	for _, f := range tx.committed {
		f()
	}
}

// write runs one statement, and reports whether it changed a row.
func (tx *Tx) write(statement func(*gorm.DB) *gorm.DB) bool {
	if tx.err != nil {
		return false
	}
	result := statement(tx.db)
	tx.err = result.Error
	return tx.err == nil && result.RowsAffected > 0
}

// exec runs a statement, on PostgreSQL perhaps only before the next that has a result.
func (tx *Tx) exec(sql string, values ...any) {
	if p := tx.pipeline; p != nil {
		p.holding = true
		defer func() { p.holding = false }()
	}
	tx.affects(sql, values...)
}

// affects runs a statement now, and reports whether it changed a row.
func (tx *Tx) affects(sql string, values ...any) bool {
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

// amend writes the columns in which a model differs from how it is stored. That
// is less to parse than all of them, and leaves the indexes of the others alone.
func amend[T any](tx *Tx, stored, model *T) {
	statement := gorm.Statement{DB: tx.db}
	if tx.err = cmp.Or(tx.err, statement.Parse(model)); tx.err != nil {
		return
	}
	ctx, before, after := tx.db.Statement.Context, reflect.ValueOf(stored), reflect.ValueOf(model)
	var columns []string
	var values []any
	for _, field := range statement.Schema.Fields {
		if now := field.ReflectValueOf(ctx, after); !now.Equal(field.ReflectValueOf(ctx, before)) {
			columns, values = append(columns, field.DBName+" = ?"), append(values, now.Interface())
		}
	}
	if len(columns) > 0 {
		id := statement.Schema.PrioritizedPrimaryField.ReflectValueOf(ctx, after).Int()
		tx.exec("UPDATE "+statement.Table+" SET "+strings.Join(columns, ", ")+" WHERE id = ?", append(values, id)...)
	}
}
