//go:build integration

package intake_test

import (
	"testing"
	"time"

	"baton/core"
	"baton/store"
	"baton/store/pgtest"
)

func TestIntegrationAReplyThatOvertakesItsOpenerIsFetched(t *testing.T) {
	f := setUpOn(t, must(store.Postgres{URL: pgtest.Start(t).URL, Stall: time.Minute}.Open(t.Context())))
	reply := core.Message{
		Thread: core.Thread{Channel: channel, ID: "1"}, ID: "reply", Author: core.Author{ID: "U1"},
		Text: core.Text{Body: "here is the log", Dialect: core.SlackText}, SentAt: time.Now(),
	}
	if err := f.Receive(t.Context(), reply); err != nil {
		t.Fatal(err)
	}
	if !must(f.db.IssueIn(f.say("@A1 look"))).NeedsHistory {
		t.Error("the reply is lost")
	}
	if must(f.db.IssueIn(f.say("@A1 look"))).NeedsHistory {
		t.Error("a thread without replies waits for its history")
	}
}

func TestIntegrationWhatCatchingUpIsToldToRead(t *testing.T) {
	checkWhatIsRead(setUpOn(t, must(store.Postgres{URL: pgtest.Start(t).URL, Stall: time.Minute}.Open(t.Context()))))
}
