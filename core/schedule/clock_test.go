package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/prompt"
	"baton/store"
)

func TestTheLocalHourHolds(t *testing.T) {
	simulate(t, "2027-03-26 00:00", func(r *rig) {
		r.add("weekdays 07:45 Europe/Madrid")
		r.until("2027-03-29 12:00")
		must(r.Pause(1, "2027-11-01"))
		r.until("2027-11-01 12:00")
		r.expect(1, "03-26 06:45 succeeded", "03-29 05:45 succeeded", "11-01 06:45 succeeded")
	})
}

func TestTheMissingHour(t *testing.T) {
	simulate(t, "2027-03-13 12:00", func(r *rig) {
		r.add("daily 02:15 America/Denver")
		r.until("2027-03-15 12:00")
		r.expect(1, "03-14 09:00 succeeded", "03-15 08:15 succeeded")
	})
}

func TestTheRepeatedHour(t *testing.T) {
	simulate(t, "2027-11-06 12:00", func(r *rig) {
		r.add("daily 01:15 America/Denver")
		r.until("2027-11-07 07:30")
		r.downUntil(utc("2027-11-07 08:10")) // at 01:10 again
		r.until("2027-11-08 12:00")
		r.expect(1, "11-07 07:15 succeeded", "11-08 08:15 succeeded")
	})
}

func TestRestartAfterFiring(t *testing.T) {
	simulate(t, "2027-01-04 17:00", func(r *rig) {
		r.add("daily 18:00")
		r.until("2027-01-04 18:00")
		r.downUntil(utc("2027-01-04 18:00:05"))
		r.downUntil(utc("2027-01-04 18:40"))
		r.expect(1, "01-04 18:00 succeeded")
		r.expectIssues(1)
	})
}

func TestDownAtTheTime(t *testing.T) {
	simulate(t, "2027-01-04 08:30", func(r *rig) {
		r.add("@hourly")
		skipping := fields("@hourly", "check")
		skipping.SkipMissed = new(true)
		must(r.Add(skipping))
		r.downUntil(utc("2027-01-04 11:20"))
		r.until("2027-01-04 12:00")
		r.expect(1, "01-04 09:00 missed", "01-04 10:00 missed", "01-04 11:00 succeeded late", "01-04 12:00 succeeded")
		r.expect(2, "01-04 09:00 missed", "01-04 10:00 missed", "01-04 11:00 missed", "01-04 12:00 succeeded")
		r.expectSaid(1, "late: baton was away on Mon 4 Jan 2027 11:00")
		r.expectSaid(1, "Schedule 2 did not run")
		r.expectIssues(3)
	})
}

func TestHistoryIsBoundedAfterYearsAway(t *testing.T) {
	simulate(t, "2027-01-04 08:30", func(r *rig) {
		r.add("* * * * *")
		r.downUntil(utc("2030-01-04 08:30:30"))
		history := must(r.History(1))
		if oldest := history[len(history)-1]; len(history) != missedShown+1 || !oldest.DueAt.Time().Equal(utc("2027-01-04 08:31")) {
			r.Errorf("%d lines, the oldest %+v", len(history), oldest)
		}
		r.expectIssues(1)

		r.outcome.Store(nil)
		r.until("2030-01-04 10:20")
		if kept := must(r.Desk.Store.Firings(1, 1000)); len(kept) != HistoryLength+1 {
			r.Errorf("%d firings are kept, want the newest and the one that still works", len(kept))
		}
		r.expectIssues(2)
	})
}

func TestStillWorkingIsSkipped(t *testing.T) {
	simulate(t, "2027-01-04 08:30", func(r *rig) {
		r.outcome.Store(nil)
		r.add("@hourly")
		r.until("2027-01-04 11:30")
		r.refused(Conflict, "#1, is still working")(r.Run(1))
		r.expectSaid(1, "is skipped")

		r.stop()
		r.answer("Done.")
		r.ok(r.Desk.On(1, func(i *issue.Issue) error { return i.Conclude(i.Unfinished(1), *r.outcome.Load()) }))
		r.start()
		r.expect(1, "01-04 09:00 succeeded", "01-04 10:00 skipped", "01-04 11:00 skipped")
		r.until("2027-01-04 12:00")
		r.expectIssues(2)
	})
}

func TestFiveFailuresInARowPause(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		failure := &issue.Outcome{Failure: &core.Failure{Kind: core.Broken, Cause: "It broke."}}
		r.add("@hourly")
		r.outcome.Store(failure)
		r.until("2027-01-04 04:30")
		r.answer("Fine.")
		r.until("2027-01-04 05:30")
		r.outcome.Store(failure)
		r.until("2027-01-04 20:30")
		r.expectIssues(10)
		if told := r.expectSaid(1, "failed 5 times in a row, last in #10"); told[0].Notify != ines.Author.ID {
			r.Errorf("%q is told, not the owner", told[0].Notify)
		}
		must(r.Resume(1))
		r.until("2027-01-04 22:30")
		r.expectIssues(12)
	})
}

func TestAThreadThatCannotBeOpenedIsAFailure(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		r.outcome.Store(nil)
		r.add("@hourly")
		r.until("2027-01-04 01:00")
		opening := r.expectSaid(1, "Schedule 1")[0]
		opening.State, opening.Problem = store.Refused, "the channel is archived"
		r.ok(r.Desk.On(1, func(i *issue.Issue) error {
			i.Tx().SaveDelivery(opening)
			return i.Conclude(i.Unfinished(1), issue.Outcome{Result: core.Result{Answer: "Done."}})
		}))
		r.expect(1, "01-04 01:00 failed")
	})
}

func TestTheDailyCapHoldsASchedule(t *testing.T) {
	simulate(t, "2027-01-04 17:30", func(r *rig) {
		r.reload(func(w *core.Workspace) { w.DailyBudgetUSD = 4 })
		r.outcome.Store(&issue.Outcome{Result: core.Result{Answer: "Done.", Usage: core.Usage{CostUSD: new(1.5)}}})
		r.add("@hourly")
		r.until("2027-01-04 21:30")
		r.downUntil(utc("2027-01-04 21:40"))
		r.until("2027-01-05 00:00")
		r.expect(1, "01-04 18:00 succeeded", "01-04 19:00 succeeded", "01-04 20:00 succeeded",
			"01-04 21:00 held", "01-04 22:00 skipped", "01-04 23:00 skipped", "01-05 00:00 succeeded")
		r.expectSaid(1, "daily budget of $4.00")
	})
}

func TestAChangedConfigPauses(t *testing.T) {
	for _, tt := range []struct {
		why    string
		told   int
		change func(*core.Workspace)
	}{
		{"Its agent, QA, is no longer", 1, func(w *core.Workspace) { w.Agents = w.Agents[1:] }},
		{"Its owner, ines, is no longer", 1, func(w *core.Workspace) { w.Users = w.Users[1:] }},
		{"Its channel left", 0, func(w *core.Workspace) { w.Channels = nil }},
		{"Its workspace left", 0, func(w *core.Workspace) { w.Name = "other" }},
	} {
		t.Run(tt.why, func(t *testing.T) {
			simulate(t, "2027-01-04 00:30", func(r *rig) {
				r.add("@hourly")
				r.reload(tt.change)
				r.expectSaid(tt.told, tt.why)
				r.until("2027-01-04 02:30")
				r.reload(func(*core.Workspace) {})
				if s := must(r.Get(1)); s.State != store.Paused || s.PausedBecause[:len(tt.why)] != tt.why {
					r.Errorf("it is %s: %s", s.State, s.PausedBecause)
				}
				must(r.Resume(1))
				r.until("2027-01-04 03:00")
				r.expect(1, "01-04 03:00 succeeded")
			})
		})
	}
}

func TestOwnersThroughAGroupEveryoneOrTheDashboard(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		r.add("@hourly")
		r.By = tomas
		must(r.Add(fields("@hourly", "by a group")))
		r.By = core.Origin{Channel: core.Channel{Platform: core.Web, ID: "shop"}, Author: core.Author{ID: "owner", Owner: true}}
		must(r.Add(fields("@hourly", "on the dashboard")))
		inChat := fields("@hourly", "from the dashboard")
		inChat.Channel = &channel
		must(r.Add(inChat))
		r.until("2027-01-04 01:30")
		r.reload(func(w *core.Workspace) { w.Users = []core.UserID{core.Everyone} })
		r.until("2027-01-04 02:30")
		r.expectIssues(8)
		if run := must(r.Desk.Store.Run(4)); run.Requester != "" {
			r.Errorf("Slack would be asked to ping %q", run.Requester)
		}
		if i := must(r.Desk.Store.Issue(3)); i.Platform != core.Web || i.Channel != "shop" {
			r.Errorf("the dashboard's issue is at %+v", i.Place)
		}
	})
}

func TestQuiet(t *testing.T) {
	simulate(t, "2027-01-04 00:30", func(r *rig) {
		f := fields("@hourly", "check")
		f.Quiet = new(true)
		must(r.Add(f))
		r.answer(prompt.NothingToReport)
		r.until("2027-01-04 01:30")
		r.expectSaid(0, "")
		r.answer("The disk is full.")
		r.until("2027-01-04 02:30")
		r.expectSaid(1, "Schedule 1")
		r.expect(1, "01-04 01:00 quiet", "01-04 02:00 succeeded")
	})
}

func TestVariablesAndMentionsInAPrompt(t *testing.T) {
	simulate(t, "2027-01-04 12:00", func(r *rig) {
		must(r.Add(fields("daily 7:00 Asia/Seoul", "{{weekday}} {{ date }} {{TIME}} since {{last_run}} {{other}}\n@Writer too")))
		r.until("2027-01-06 00:00")
		for id, want := range map[core.IssueID]string{
			1: "@QA Tuesday 2027-01-05 07:00 since never {{other}}\n@Writer too",
			2: "@QA Wednesday 2027-01-06 07:00 since 2027-01-05T07:00:00+09:00 {{other}}\n@Writer too",
		} {
			c := must(r.Desk.Store.CommentsAfter(id, nil, 1))[0]
			if c.Body != want || c.Kind != core.BySchedule || !slices.Equal(c.Called, []string{"QA"}) {
				r.Errorf("a %s called %q with %q, want %q", c.Kind, c.Called, c.Body, want)
			}
		}
	})
}

// The rules fall into each zone's missing and repeated hours. baton is never
// away for a week, so each time must open an issue, on time or late.
func TestAYearWithRestarts(t *testing.T) {
	rules := []struct {
		zone, at string
		day      time.Weekday
	}{
		{"Asia/Seoul", "02:30", time.Sunday}, {"Europe/Berlin", "02:30", time.Sunday},
		{"America/New_York", "01:30", time.Sunday}, {"America/New_York", "02:30", time.Sunday},
		{"America/Santiago", "23:30", time.Saturday}, {"America/Santiago", "00:30", time.Sunday},
		{"Australia/Lord_Howe", "01:45", time.Sunday}, {"Australia/Lord_Howe", "02:15", time.Sunday},
	}
	simulate(t, "2027-01-01 00:00", func(r *rig) {
		start, end := time.Now(), utc("2027-12-31 23:59")
		want := make([][]store.Time, len(rules))
		var times []time.Time
		for n, rule := range rules {
			r.add(fmt.Sprint("every ", rule.day, " ", rule.at, " ", rule.zone))
			// Watch the zone's clock, and note when it first shows the time, or a later one, on each such day.
			zone, seen := must(time.LoadLocation(rule.zone)), 0
			for at := start; at.Before(end); at = at.Add(15 * time.Minute) {
				if local := at.In(zone); local.Weekday() == rule.day && local.YearDay() != seen && local.Format("15:04") >= rule.at {
					seen, want[n], times = local.YearDay(), append(want[n], store.At(at)), append(times, at)
				}
			}
		}

		random := rand.New(rand.NewPCG(2027, 1))
		slices.SortFunc(times, time.Time.Compare)
		for _, at := range times {
			if random.IntN(6) > 0 || at.Before(time.Now()) {
				continue
			}
			offset := []time.Duration{-time.Hour, -time.Millisecond, 0, time.Millisecond, 20 * time.Minute}[random.IntN(5)]
			away := []time.Duration{0, 5 * time.Second, 45 * time.Minute, 50 * time.Hour}[random.IntN(4)]
			time.Sleep(time.Until(at.Add(offset)))
			r.downUntil(time.Now().Add(away))
		}
		time.Sleep(time.Until(end))
		synctest.Wait()

		late := 0
		for n, rule := range rules {
			var got []store.Time
			for _, f := range slices.Backward(must(r.History(n + 1))) {
				got = append(got, f.DueAt)
				if f.Late {
					late++
				}
				if f.Outcome != store.FiringSucceeded || f.Late != (f.FiredAt > f.DueAt) {
					r.Errorf("%v: %+v", rule, f)
				}
			}
			if len(got) != 52 || !slices.Equal(got, want[n]) {
				r.Errorf("%v fired at\n%v, want\n%v", rule, got, want[n])
			}
		}
		r.expectIssues(len(times))
		if late == 0 {
			r.Error("no restart crossed a due time")
		}
	})
}
