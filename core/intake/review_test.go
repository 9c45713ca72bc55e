package intake_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"baton/core"
	"baton/core/intake"
	"baton/store"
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

func TestWhatCatchingUpIsToldToRead(t *testing.T) { checkWhatIsRead(setUp(t)) }

func checkWhatIsRead(f *fixture) {
	direct := core.Thread{Channel: core.Channel{Platform: core.Slack, ID: "D1"}, ID: "D1", Direct: true}
	edited := time.Now()
	err := f.Receive(f.t.Context(), core.Message{
		Thread: direct, ID: "first", Opens: true, Author: core.Author{ID: "U1"},
		Text: core.Text{Body: "@A1 go", Dialect: core.SlackText}, SentAt: edited, EditedAt: edited,
	})
	gone := f.say("@A1 never mind")
	_, fromWeb := f.Submit(intake.Submission{Workspace: "shop", Number: 1, Body: "never in the chat"})
	if err := errors.Join(err, fromWeb, f.Delete(f.t.Context(), channel, core.MessageID(gone.ID))); err != nil {
		f.t.Fatal(err)
	}
	want := []store.ChatComment{{Place: store.PlaceOf(direct), Message: "first", AuthorID: "U1", EditedAt: store.At(edited)}}
	if got := must(f.db.ChatComments([]string{"shop", "other"}, core.Slack, 0)); !slices.Equal(got, want) {
		f.t.Errorf("rereads %+v, want %+v", got, want)
	}
	if got := must(f.db.DirectChannels(core.Slack)); len(got) != 1 || got["U1"] != "D1" {
		f.t.Errorf("knows the direct conversations %v", got)
	}
}
