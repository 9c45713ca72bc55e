package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	noticesAtOnce = 300              // a notification holds 8,000 bytes
	listenQuiet   = 30 * time.Second // of silence, before the listener's connection is tested
	latestIssues  = 1000             // that count as changed when notifications were missed
)

type notice struct {
	topic Topic
	id    int64
}

// broadcast tells the other machines what the transaction changed, if it commits.
func (tx *Tx) broadcast() {
	for batch := range slices.Chunk(tx.notices, noticesAtOnce) {
		payload := []byte(tx.store.pg.origin)
		for _, n := range batch {
			payload = fmt.Appendf(payload, " %d:%d", n.topic, n.id)
		}
		tx.exec("SELECT pg_notify('baton', ?)", string(payload))
	}
}

// Listen passes other machines' changes to the watchers, until ctx ends or the
// connection fails. It begins with all that they may have missed, then calls listening.
func (s *Store) Listen(ctx context.Context, listening func()) error {
	conn, err := pgx.ConnectConfig(ctx, s.pg.config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "LISTEN baton"); err != nil {
		return err
	}
	if err := s.notifyBacklog(); err != nil {
		return err
	}
	listening()
	for err == nil {
		err = s.hear(ctx, conn)
	}
	return err
}

func (s *Store) hear(ctx context.Context, conn *pgx.Conn) error {
	quiet, cancel := context.WithTimeout(ctx, listenQuiet)
	defer cancel()
	heard, err := conn.WaitForNotification(quiet)
	if err != nil && quiet.Err() != nil {
		ctx, cancel := context.WithTimeout(ctx, connectFor)
		defer cancel()
		return conn.Ping(ctx)
	}
	if err != nil || strings.HasPrefix(heard.Payload, s.pg.origin) {
		return err
	}
	for word := range strings.FieldsSeq(heard.Payload) {
		var n notice
		if _, err := fmt.Sscanf(word, "%d:%d", &n.topic, &n.id); err == nil {
			s.watchers.notify(n.topic, n.id)
		}
	}
	return nil
}

// notifyBacklog reports everything that has work as changed.
func (s *Store) notifyBacklog() (failure error) {
	tell := func(topic Topic) func([]int64, error) {
		return func(ids []int64, err error) {
			failure = cmp.Or(failure, err)
			for _, id := range ids {
				s.watchers.notify(topic, id)
			}
		}
	}
	ids := func(query string, values ...any) ([]int64, error) { return value[[]int64](s.db.Raw(query, values...)) }
	first, failure := s.FirstPendingPosts()
	for _, p := range first {
		s.watchers.notify(PostQueued, p.Lane())
	}
	tell(PostRevised)(s.OutdatedPosts())
	tell(ErrandsDue)(s.IssuesWithErrands())
	tell(RunSteered)(ids("SELECT id FROM runs WHERE state = 'running'"))
	tell(IssueChanged)(ids("SELECT id FROM issues ORDER BY active_at DESC LIMIT ?", latestIssues))
	for _, topic := range []Topic{QueueChanged, SchedulesChanged, MachinesChanged} {
		s.watchers.notify(topic, 0)
	}
	return failure
}
