package slack

import (
	"testing"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakeslack"
	"baton/core"
)

// rereading asks about messages of one author and one thread.
func rereading(by core.UserID, messages ...fakechat.Sent) core.Rereading {
	r := core.Rereading{Thread: messages[0].Thread, Stored: map[core.MessageID]core.Stored{}, Pace: func() error { return nil }}
	for _, m := range messages {
		r.IDs, r.Stored[m.ID] = append(r.IDs, m.ID), core.Stored{Author: by}
	}
	return r
}

func (w *world) deleted(r core.Rereading) []core.MessageID {
	w.Helper()
	found, err := w.chat.Reread(w.Context(), r)
	w.ok(err)
	return found.Deleted
}

func TestOnePageSettlesThreadsWithoutStoredReplies(t *testing.T) {
	w := newWorld(t)
	quiet, edited, last := w.say("quiet"), w.say("typo"), w.say("last")
	w.Edit(edited, "mended")
	r := rereading(w.ines, last, edited, quiet)
	r.IDs = r.IDs[:1]
	found, err := w.chat.Reread(t.Context(), r)
	w.ok(err)
	w.equal([]any{len(found.Present), bodies(found.Edited), len(found.Deleted)}, []any{3, []string{"mended"}, 0})
	w.equal([]int{w.Calls("conversations.history"), w.Calls("conversations.replies")}, []int{1, 0})
}

func TestAnOlderMessageTellsDeletionFromExpiry(t *testing.T) {
	w := newWorld(t)
	w.SetPageSize(2)
	tomas := w.NewPerson("tomas")
	w.Backdate(9 * day)
	w.Say(tomas, w.dev.Channel.ID, "older")
	w.Backdate(5 * day)
	root := w.say("root")
	password, kept := w.Reply(w.ines, root.Thread, "password"), w.Reply(w.ines, root.Thread, "kept")
	w.Backdate(0)
	w.Reply(tomas, root.Thread, "lately")
	w.Delete(root)
	w.Delete(password)
	r := rereading(w.ines, root, password, kept)
	w.equal(w.deleted(r), []core.MessageID{root.ID, password.ID})
	w.Expire(2 * day)
	w.equal(w.deleted(r), []core.MessageID{})
}

func TestAnotherOrganisationsRetentionIsNoDeletion(t *testing.T) {
	w := newWorld(t)
	olga := w.NewOutsider("olga")
	w.Backdate(5 * day)
	in := w.say("root").Thread
	w.Reply(w.ines, in, "ours, and kept")
	theirs := w.Reply(olga, in, "theirs")
	w.Expire(2*day, olga)
	w.equal(w.deleted(rereading(olga, theirs)), []core.MessageID{})
}

func TestAMessageThatIsSlowToShowIsNotDeleted(t *testing.T) {
	w := newWorld(t)
	reply := w.Reply(w.ines, w.say("root").Thread, "just now")
	w.Lag(reply)
	r := rereading(w.ines, reply)
	r.Pace = func() error { w.SetLagging(w.Calls("conversations.replies") == 0); return nil }
	w.equal(w.deleted(r), []core.MessageID{})
}

func TestOnlyAWholeReadProvesADeletion(t *testing.T) {
	w := newWorld(t)
	root := w.say("root")
	r := rereading(w.ines, root, w.Reply(w.ines, root.Thread, "one"), w.Reply(w.ines, root.Thread, "two"))
	w.SetPageSize(1)
	fails := func(outcome core.Outcome, words string) {
		t.Helper()
		found, err := w.chat.Reread(t.Context(), r)
		w.fails(err, outcome, words)
		w.equal(found.Deleted, []core.MessageID{})
	}
	w.RefuseCalls("conversations.replies", "", "thread_not_found")
	fails(core.Refused, "thread_not_found")
	w.FailCalls("conversations.replies", fakechat.NoFault, fakeslack.LandedEmpty, fakeslack.LandedEmpty, fakeslack.LandedEmpty, fakeslack.LandedEmpty)
	fails(core.Unknown, "no usable answer")
	w.CutPages()
	fails(core.Refused, "there is more")

	w.Backdate(time.Minute)
	joined := w.SayWith(w.ines, w.dev.Channel.ID, object{"subtype": "channel_join", "text": "of a kind that is not input"})
	w.SetPageSize(999)
	w.equal(w.deleted(rereading(w.ines, joined)), []core.MessageID{})
}
