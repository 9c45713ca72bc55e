package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"baton/core"
)

// delivery is a River job. It carries only a run's id: the run's row says whether there is anything to do.
type delivery struct {
	Run core.RunID `json:"run"`
}

func (delivery) Kind() string { return "run" }

// Queue names those whom a run is delivered to. River allows few characters in a name.
type Queue string

func WorkspaceQueue(name string) Queue { return queueFor("workspace", name) }
func MachineQueue(name string) Queue   { return queueFor("machine", name) }

func queueFor(kind, name string) Queue {
	return Queue(fmt.Sprintf("%s-%.12x", kind, sha256.Sum256([]byte(name))))
}

// River sends no notification within this time of the last. It allows no less.
const cooldown = time.Millisecond

func newSender() (*river.Client[*sql.Tx], error) {
	return river.NewClient(riverdatabasesql.New(nil), &river.Config{FetchCooldown: cooldown, Logger: slog.New(slog.DiscardHandler)})
}

// Deliver has one of the queue's receivers told of the run, if the transaction commits.
func (tx *Tx) Deliver(run core.RunID, to Queue) {
	if tx.err == nil {
		_, tx.err = tx.store.pg.queue.InsertTx(tx.db.Statement.Context, tx.pipeline.Tx,
			delivery{run}, &river.InsertOpts{Queue: string(to), MaxAttempts: 1})
	}
}

// Receive calls take for each run that is delivered to this process, until ctx
// ends. It also looks into the queues at every interval, for what came unannounced.
func (s *Store) Receive(ctx context.Context, queues []Queue, interval time.Duration, take func(core.RunID) error) error {
	config, err := pgxpool.ParseConfig(s.pg.URL)
	if err != nil {
		return err
	}
	config.ConnConfig, config.MaxConns = s.pg.config.Copy(), 1
	// A job that a crash brings back is harmless, so taking one need not wait for the disk.
	config.ConnConfig.RuntimeParams["synchronous_commit"] = "off"
	listener, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	defer listener.Close()
	pool := stdlib.OpenDB(*config.ConnConfig.Copy())
	defer pool.Close()
	pool.SetMaxOpenConns(2)

	settings := &river.Config{
		Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{}, Logger: slog.New(slog.DiscardHandler),
		FetchCooldown: cooldown, FetchPollInterval: interval, CompletedJobRetentionPeriod: time.Minute,
	}
	for _, q := range queues {
		settings.Queues[string(q)] = river.QueueConfig{MaxWorkers: 4}
	}
	river.AddWorker(settings.Workers, river.WorkFunc(func(_ context.Context, job *river.Job[delivery]) error { return take(job.Args.Run) }))
	client, err := river.NewClient(riverdatabasesql.NewWithPgxListener(pool, listener), settings)
	if err == nil {
		err = client.Start(ctx)
	}
	if err == nil {
		<-client.Stopped()
	}
	return err
}
