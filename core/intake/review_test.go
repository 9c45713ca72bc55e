package intake_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"baton/core"
)

// Reread takes one read for each thread, and finds nothing.
func (c chat) Reread(_ context.Context, r core.Rereading) (core.Revisions, error) {
	err := r.Pace()
	if err == nil {
		c.rereads.Add(1)
	}
	return core.Revisions{}, err
}

func TestRereadingIsPacedAndGivesWayToAGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setUp(t)
		for range 50 {
			f.say("@A1 go")
		}
		go f.CatchUp(t.Context())
		expect := func(after time.Duration, want int32) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			if got := f.chat.rereads.Load(); got != want {
				t.Errorf("%d reads, want %d", got, want)
			}
		}
		f.Connected(core.Slack)
		<-f.chat.gaps
		expect(time.Minute, 0)
		f.chat.results <- nil
		expect(time.Minute, 30)

		f.Connected(core.Slack)
		<-f.chat.gaps
		expect(time.Minute, 30)
		f.chat.results <- nil
		expect(time.Hour, 80)
	})
}
