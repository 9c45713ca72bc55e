package bot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"baton/adapters/web/api"
	"baton/adapters/web/ask"
	"baton/bot/config"
	"baton/core"
	"baton/core/lane"
	"baton/core/worker"
	"baton/store"
)

// mostLooks for a baton that holds the data folder but does not answer: about 12 seconds.
const mostLooks = 6

// Ask sees a question through: with the baton that holds the data folder, or
// else with one of its own. If that baton goes away meanwhile, it carries on with the next.
func Ask(ctx context.Context, c *config.Config, q *ask.Question) error {
	for looks := 0; ; looks++ {
		began := time.Now()
		err := askAlone(ctx, *c, q)
		if !errors.Is(err, ErrInUse) {
			return err
		}
		client, err := api.Find(core.DataDir(c.DataDir))
		if errors.Is(err, fs.ErrNotExist) && c.DatabaseURL != "" && looks > 2 {
			return errNeedsServe // it is a worker that holds the folder
		}
		if err == nil {
			if err = q.Put(ctx, client, true); !errors.Is(err, ask.ErrCutOff) {
				return err
			}
		}
		if time.Since(began) > time.Second {
			looks = 0 // it did answer, for a while
		}
		if looks == mostLooks || !lane.Sleep(ctx, lane.Backoff(looks, nil)) {
			return fmt.Errorf("another baton holds %s but does not answer (%w); try again when it has started or stopped", c.DataDir, err)
		}
	}
}

// askAlone runs a baton that connects to no chat, fires no schedule, and works
// only on the issues that are asked about: q's, and those of other asks that find it.
func askAlone(ctx context.Context, c config.Config, q *ask.Question) error {
	c.Listen, c.WarmProcesses, c.Workers = anyPort, 0, max(c.Workers, 1)
	b, err := open(ctx, &Bot{config: &c, solo: new(worker.Solo)}, errorsOnly{q.Notes})
	if err != nil {
		return err
	}
	b.solo.Pool, b.desk.Claim = b.pool, b.solo.Claim

	// It outlasts ctx, so that an interrupted question can still be stopped.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	var wg sync.WaitGroup
	wg.Go(func() { b.solo.Run(running) })
	wg.Go(func() { b.outbox.Run(running) })
	wg.Go(func() { b.intake.RunWebErrands(running) })
	wg.Go(func() { b.web.Serve(running, b.listener) })

	err = q.Put(ctx, &api.Client{Base: b.base, Token: b.token}, false)
	b.finishOthers(ctx, q.Notes)
	stop()
	wg.Wait()
	return errors.Join(err, b.Close())
}

// finishOthers waits for the runs of other asks, which would otherwise have to start again.
func (b *Bot) finishOthers(ctx context.Context, notes io.Writer) {
	changes := b.store.Watch(store.IssueChanged)
	defer changes.Close()
	tell := sync.OnceFunc(func() {
		fmt.Fprintln(notes, "Waiting for the agent of another `baton ask`, which this process is running.")
	})
	for ctx.Err() == nil {
		if atWork, err := b.solo.AtWork(); !atWork || err != nil {
			return
		}
		tell()
		lane.SleepUntil(ctx, time.Time{}, changes.C)
	}
}

// errorsOnly passes on the records of a log that are errors.
type errorsOnly struct{ io.Writer }

func (w errorsOnly) Write(record []byte) (int, error) {
	if !bytes.Contains(record, []byte(" level=ERROR ")) {
		return len(record), nil
	}
	return w.Writer.Write(record)
}

func (b *Bot) followed(i *store.Issue) error {
	if i.Platform != core.Web && i.Errands {
		return api.Errorf(http.StatusConflict, "Your comment is stored, but #%d needs its chat first. Start `baton serve`, and it goes on there.", i.Number)
	}
	return b.solo.Take(i.ID)
}
