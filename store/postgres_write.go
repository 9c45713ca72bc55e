package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// WriteFirst is Write on PostgreSQL, where a lock makes all machines' transactions run one at a time.
// It goes ahead of this process's other writes, so that a backlog of them costs no lease.
func (s *Store) WriteFirst(change func(*Tx) error) error {
	s.turn <- struct{}{}
	defer s.endTurn()
	tx := &Tx{store: s}
	if err := s.transact(tx, change); err != nil {
		return err
	}
	tx.afterCommit()
	if s.pg.unsure {
		s.pg.unsure = s.notifyBacklog() != nil
	}
	return nil
}

func (s *Store) transact(tx *Tx, change func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), writeFor)
	defer cancel()
	pool, err := s.writer.DB()
	if err != nil {
		return err
	}
	p := new(pipeline)
	if p.conn, err = pool.Conn(ctx); err != nil {
		return err
	}
	defer p.conn.Close()
	if p.Tx, err = p.conn.BeginTx(ctx, nil); err != nil {
		return err
	}
	defer func() { _ = p.Rollback() }() // after a commit it does nothing
	tx.pipeline, tx.db = p, s.writer.WithContext(ctx)
	tx.db.Statement.ConnPool = p

	if tx.affects("SELECT pg_advisory_xact_lock(?)", writeLock); tx.err != nil {
		return tx.err
	}
	if err = change(tx); err == nil {
		tx.broadcast()
		err = p.flush(ctx)
	}
	if err := cmp.Or(tx.err, err); err != nil {
		return err
	}
	err = p.Commit()
	s.pg.unsure = s.pg.unsure || err != nil
	return err
}

// pipeline is a transaction that holds back the statements whose outcome nobody
// waits for, and sends them together. All machines wait while it makes a round trip.
type pipeline struct {
	*sql.Tx
	conn    *sql.Conn
	holding bool
	held    pgx.Batch
	err     error
}

func (p *pipeline) flush(ctx context.Context) error {
	if held := p.held; held.Len() > 0 && p.err == nil {
		p.held = pgx.Batch{}
		p.err = p.conn.Raw(func(conn any) error { return conn.(*stdlib.Conn).Conn().SendBatch(ctx, &held).Close() })
	}
	return p.err
}

func (p *pipeline) ExecContext(ctx context.Context, query string, values ...any) (sql.Result, error) {
	if p.holding {
		p.held.Queue(query, values...)
		return driver.RowsAffected(0), nil
	}
	if err := p.flush(ctx); err != nil {
		return nil, err
	}
	return p.Tx.ExecContext(ctx, query, values...)
}

func (p *pipeline) QueryContext(ctx context.Context, query string, values ...any) (*sql.Rows, error) {
	if err := p.flush(ctx); err != nil {
		return nil, err
	}
	return p.Tx.QueryContext(ctx, query, values...)
}

func (p *pipeline) QueryRowContext(ctx context.Context, query string, values ...any) *sql.Row {
	_ = p.flush(ctx) // its error is kept, and dooms the transaction
	return p.Tx.QueryRowContext(ctx, query, values...)
}
