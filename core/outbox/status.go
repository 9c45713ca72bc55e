package outbox

import (
	"context"
	"fmt"
	"strings"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/core/markdown"
	"baton/store"
)

const (
	shownRuns = 12 // of a long chain, the last

	// Platforms allow about one edit a second in all, so a status is refreshed
	// less often the longer it runs, and the further back it waits.
	quickestRefresh = 5 * time.Second
	slowestRefresh  = 30 * time.Second
	refreshPerPlace = 20 * time.Second
)

// statusView is a status message as it reads now.
type statusView struct {
	text    string
	buttons []core.Button
	staleIn time.Duration // 0: it changes only when its runs do
}

func (v statusView) final() bool { return v.staleIn == 0 }

// status reads a request's runs and writes its status. It fails only when ctx ends.
func (o *Outbox) status(ctx context.Context, l *letter) (view statusView, ok bool) {
	ok = lane.Persist(ctx, l.log, "reading a request's runs", func() error {
		runs, err := o.Desk.Store.RequestRuns(l.IssueID, l.ID)
		place := 0
		for _, r := range runs {
			if r.Ready && err == nil {
				place, err = o.Desk.Store.QueuePlace(r)
			}
		}
		view = writeStatus(l.issue.Number, runs, place, time.Now().In(o.Desk.Team().Zone))
		return err
	})
	if !view.final() {
		view.buttons = []core.Button{issue.Action{Verb: issue.StopRequest, Issue: l.IssueID, Target: int64(l.ID)}.Button("Stop")}
	}
	view.buttons = append(view.buttons, l.Buttons...)
	return view, ok
}

// writeStatus writes "#42 · Backend ✓ 1m12s → QA ✓ 40s · $0.31". place is that of the run which waits for a worker.
func writeStatus(number int, runs []*store.Run, place int, now time.Time) statusView {
	var view statusView
	var chain []string
	if hidden := len(runs) - shownRuns; hidden > 0 {
		chain = append(chain, fmt.Sprintf("%d earlier", hidden))
	}
	for n, r := range runs {
		words, staleIn := describe(r, place, now)
		if n >= len(runs)-shownRuns {
			chain = append(chain, markdown.Escape(r.Agent)+" "+words)
		}
		if staleIn > 0 && (view.final() || staleIn < view.staleIn) {
			view.staleIn = staleIn
		}
	}
	if len(runs) == 0 {
		chain = []string{"continued below"}
	}
	view.text = fmt.Sprintf("#%d · %s", number, strings.Join(chain, " → "))
	if cost := issue.Cost(runs); cost != "" {
		view.text += " · " + cost
	}
	return view
}

func describe(r *store.Run, place int, now time.Time) (words string, staleIn time.Duration) {
	took := ""
	if r.StartedAt != 0 && r.EndedAt != 0 {
		took = " " + issue.Span(r.EndedAt.Time().Sub(r.StartedAt.Time()))
	}
	switch r.State {
	case core.Succeeded:
		return "✓" + took, 0
	case core.Failed:
		return "✗ failed" + took, 0
	case core.Stopped:
		return "■ stopped" + took, 0
	case core.Held:
		return "⏸ waits for a person", 0
	case core.Running:
		elapsed := now.Sub(r.StartedAt.Time())
		words = "⏳ working " + issue.Span(elapsed)
		switch {
		case r.Stopping:
			words = "⏳ stopping"
		case r.Asking > 0:
			words += " (waits for approval)"
		case r.Step != "":
			words += " (" + markdown.Code(r.Step) + ")"
		}
		return words, min(max(elapsed/6, quickestRefresh), slowestRefresh)
	default:
		switch due := r.NotBefore.Time(); {
		case due.After(now) && r.Failure == core.UsageLimit:
			return "⏸ waiting until " + issue.Clock(due, now) + " (usage limit)", due.Sub(now) + quickestRefresh
		case due.After(now):
			return "⏳ will try again shortly", quickestRefresh
		case r.Ready:
			return fmt.Sprintf("queued (place %d)", place), time.Duration(max(place, 1)) * refreshPerPlace
		default:
			return "queued", slowestRefresh
		}
	}
}
