package schedule

import (
	"strings"
	"testing"
	"time"

	"baton/core"
	"baton/store"
)

func TestRefusals(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		r.refused(Invalid, "Try `")(r.Add(fields("soon", "check")))
		r.refused(Invalid, "minute")(r.Add(fields("every 5s", "check")))
		r.refused(Invalid, "No day is ever")(r.Add(fields("0 0 30 2 *", "check")))
		r.refused(Invalid, "The time is missing")(r.Add(Fields{}))
		r.refused(Invalid, "The prompt is missing")(r.Add(fields("@daily", " \n")))
		r.refused(Invalid, "limit of 16 KB")(r.Add(fields("@daily", strings.Repeat("x", MaxPromptBytes+1))))
		r.add("@daily")
		r.refused(Invalid, "The agents are: QA, Writer.")(r.Edit(1, Fields{When: new("@hourly"), Agent: new("Nobody")}))
		r.refused(Invalid, "does not belong")(r.Edit(1, Fields{Channel: &core.Channel{Platform: core.Web, ID: "other"}}))
		r.refused(Invalid, "Nothing to change")(r.Edit(1, Fields{}))
		r.refused(Invalid, "not one time")(r.Pause(1, "daily 9:00"))
		r.refused(NotFound, "no schedule 2")(r.Run(2))
		if s := must(r.Get(1)); s.Words != "every day at 00:00" || s.State != store.Active {
			r.Errorf("a refused change stuck: %s, %s", s.Words, s.State)
		}
		r.By.Author.ID = "U9"
		r.refused(NotAllowed, "users")(r.Add(fields("@daily", "check")))
		r.refused(NotAllowed, "users")(r.Get(1))
		r.refused(NotAllowed, "users")(r.Remove(1))
	})
}

func TestARepeatedRequestIsHarmless(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		r.add("in 2h")
		time.Sleep(3 * time.Second)
		if again := r.add("in 2h"); again.Number != 1 {
			r.Errorf("the repeat made schedule %d", again.Number)
		}
		must(r.Remove(1))
		if next := r.add("in 2h"); next.Number != 2 {
			r.Errorf("number %d was given out again", next.Number)
		}
		r.refused(NotFound, "no schedule 1")(r.Remove(1))
		r.until("2027-01-04 05:00")
		r.expectIssues(1)
	})
}

func TestPauseUntil(t *testing.T) {
	for _, until := range []string{"2d", "for 2 days", "in 48h", "until Wednesday 0:30", "2027-01-06", "2027-01-06 9:00"} {
		t.Run(until, func(t *testing.T) {
			simulate(t, "2027-01-04 00:30", func(r *rig) {
				r.add("daily 9:00")
				must(r.Pause(1, until))
				r.until("2027-01-06 10:00")
				r.expect(1, "01-06 09:00 succeeded")
			})
		})
	}
}

func TestTheLifeOfAOneOff(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		r.add("today 18:00 Asia/Seoul")
		must(r.Pause(1, "12h"))
		r.until("2027-01-04 13:00")
		r.refused(Conflict, "was for one time")(r.Resume(1))
		must(r.Edit(1, Fields{When: new("tomorrow 9:00")})) // still in Seoul
		r.until("2027-01-05 01:00")
		must(r.Edit(1, Fields{When: new("in 1h")}))
		must(r.Pause(1, ""))
		r.until("2027-01-05 03:00")
		r.refused(Conflict, "time has passed")(r.Resume(1))
		must(r.Run(1))
		r.expect(1, "01-04 12:30 succeeded", "01-05 00:00 succeeded", "01-05 03:00 succeeded")
	})
}

func TestWhoeverResumesStandsInForAnOwnerWhoLeft(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		r.add("@hourly")
		r.reload(func(w *core.Workspace) { w.Users, w.Agents = w.Users[1:], w.Agents[1:] })
		r.By = tomas
		r.refused(Conflict, "Its agent, QA")(r.Resume(1))
		r.reload(func(w *core.Workspace) { w.Users = w.Users[1:] })
		if s := must(r.Resume(1)); s.Owner.Name != "tomas" {
			r.Errorf("%s owns it", s.Owner.Name)
		}
		r.until("2027-01-04 01:00")
		r.expectIssues(1)
	})
}

func TestADirectScheduleIsPrivateAndSecretsAreMasked(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		r.Desk.Secrets.Learn("made-up-secret-value")
		r.By.Channel.ID, r.By.Direct = "D1", true
		if s := must(r.Add(fields("@daily", "use made-up-secret-value"))); strings.Contains(s.Prompt, "made-up") {
			r.Errorf("stored %q", s.Prompt)
		}
		r.By = tomas
		r.refused(NotFound, "no schedule 1")(r.Get(1))
		if _, total, err := r.List(0, 10); total != 0 || err != nil {
			r.Errorf("someone else is shown %d, %v", total, err)
		}
	})
}

// fillWith adds n schedules that are not due for a day.
func (r *rig) fillWith(n int) {
	model := *r.add("every 24h").Schedule
	r.ok(r.Desk.Store.Write(func(tx *store.Tx) (err error) {
		for ; n > 1 && err == nil; n-- {
			s := model
			s.ID, s.DueAt = 0, s.DueAt+store.Time(n)
			err = tx.AddSchedule(&s)
		}
		return err
	}))
}

func TestTheNumberOfSchedulesIsLimited(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.fillWith(MaxSchedules)
	r.refused(Conflict, "which is the limit")(r.Add(fields("@daily", "one more")))
	must(r.Remove(7))
	must(r.Add(fields("@daily", "one more")))
}

func TestATimeWithoutADateDoesNotEndARepeatingSchedule(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		r.add("weekdays 9:00")
		for _, time := range []string{"10:00", "at 10am", "“10:00”", "10:00 Asia/Seoul", "friday 10:00"} {
			r.refused(Invalid, "only once")(r.Edit(1, Fields{When: &time}))
		}
		for _, time := range []string{"tomorrow 10:00", "today 10:00", "in 2h", "next friday 10:00", "march 1 9:00", "2027-03-01 14:00"} {
			must(r.Edit(1, Fields{When: new("weekdays 9:00")}))
			must(r.Edit(1, Fields{When: &time}))
		}
		must(r.Edit(1, Fields{When: new("11:00")})) // it is for one time by now
	})
}

func TestADirectScheduleEndsWhenItsReaderLeaves(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		r.By.Channel.ID, r.By.Direct = "D1", true
		r.add("@hourly")
		r.By = core.Origin{Channel: core.Channel{Platform: core.Web, ID: "shop"}, Author: core.Author{Name: "owner", Owner: true}}
		must(r.Edit(1, Fields{Agent: new("Writer")}))
		r.reload(func(w *core.Workspace) { w.Users = w.Users[1:] })
		r.refused(Conflict, "direct messages of ines")(r.Resume(1))
		r.refused(Conflict, "direct messages of ines")(r.Run(1))
		r.until("2027-01-04 01:30")
		r.expectIssues(0)

		must(r.Edit(1, Fields{Channel: &channel}))
		must(r.Resume(1))
		r.until("2027-01-04 02:30")
		r.expectIssues(1)
	})
}
