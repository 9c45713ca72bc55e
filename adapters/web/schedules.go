package web

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"baton/adapters/web/api"
	"baton/core"
	"baton/core/schedule"
	"baton/store"
)

const schedulesPerPage = 50

type plan struct {
	Words string      `json:"words"`
	Zone  string      `json:"zone"`
	Next  []time.Time `json:"next"`
	Times []string    `json:"next_words"`
}

func planOf(p schedule.Plan) plan {
	shown := plan{Words: p.Words, Zone: p.Zone.String(), Next: append([]time.Time{}, p.Next...), Times: []string{}}
	for _, t := range p.Next {
		shown.Times = append(shown.Times, schedule.Moment(t, p.Zone))
	}
	return shown
}

type scheduled struct {
	Workspace string              `json:"workspace"`
	Number    int                 `json:"number"`
	Path      string              `json:"path"`
	State     store.ScheduleState `json:"state"`
	Because   string              `json:"paused_because,omitempty"`
	When      string              `json:"when"`
	plan
	Agent      string         `json:"agent"`
	Prompt     string         `json:"prompt"`
	Platform   core.Platform  `json:"platform"`
	Channel    core.ChannelID `json:"channel"`
	Quiet      bool           `json:"quiet"`
	SkipMissed bool           `json:"skip_missed"`
	History    []firing       `json:"history"` // newest first; in a list, only that one
}

type firing struct {
	DueAt   time.Time           `json:"due_at"`
	Outcome store.FiringOutcome `json:"outcome"`
	Manual  bool                `json:"manual,omitempty"`
	Late    bool                `json:"late,omitempty"`
	Note    string              `json:"note,omitempty"`
	Issue   int                 `json:"issue,omitempty"`
}

func firingOf(f *store.Firing) firing {
	return firing{f.DueAt.Time(), f.Outcome, f.Manual, f.Late, f.Note, f.IssueNumber}
}

func scheduledOf(s *schedule.Schedule, err error) (scheduled, error) {
	if err != nil {
		return scheduled{}, err
	}
	shown := scheduled{
		Workspace: s.Workspace, Number: s.Number, Path: fmt.Sprintf("%s/schedules/%d", api.WorkspacePath(s.Workspace), s.Number),
		State: s.State, Because: s.PausedBecause, When: s.Typed, plan: planOf(s.Plan), Agent: s.Agent, Prompt: s.Prompt,
		Platform: s.Platform, Quiet: s.Quiet, SkipMissed: s.SkipMissed, History: []firing{},
	}
	if s.Platform != core.Web {
		shown.Channel = s.Channel
	}
	if s.Last != nil {
		shown.History = append(shown.History, firingOf(s.Last))
	}
	return shown, nil
}

func (s *Server) book(name string) schedule.Book {
	if w, err := s.workspaceNamed(name); err == nil {
		name = w.Name
	}
	return schedule.Book{Desk: s.Desk, Workspace: name, By: s.origin(name)}
}

func (s *Server) bookAt(r *http.Request) schedule.Book { return s.book(r.PathValue("workspace")) }

type scheduleList struct {
	Workspace string      `json:"-"`
	Schedules []scheduled `json:"schedules"`
	Next      string      `json:"next,omitempty"`
}

func listSchedules(book schedule.Book, r *http.Request) (scheduleList, error) {
	list := scheduleList{Workspace: book.Workspace, Schedules: []scheduled{}}
	offset, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("cursor"), "0"))
	if err != nil || offset < 0 {
		return list, errCursor
	}
	rows, total, err := book.List(offset, schedulesPerPage)
	for _, row := range rows {
		shown, _ := scheduledOf(row, nil)
		list.Schedules = append(list.Schedules, shown)
	}
	if offset+len(rows) < total {
		list.Next = strconv.Itoa(offset + len(rows))
	}
	return list, err
}

func (s *Server) schedules(r *http.Request) (scheduleList, error) {
	return listSchedules(s.bookAt(r), r)
}

func (s *Server) schedulesPage(r *http.Request) ([]scheduleList, error) {
	chosen, err := s.chosenWorkspaces(r)
	if err != nil {
		return nil, err
	}
	lists := make([]scheduleList, len(chosen))
	for n, w := range chosen {
		if lists[n], err = listSchedules(s.book(w.Name), r); err != nil {
			return nil, err
		}
	}
	return lists, nil
}

func (s *Server) schedule(r *http.Request) (scheduled, error) {
	book := s.bookAt(r)
	shown, err := scheduledOf(book.Get(number(r, "number")))
	if err != nil {
		return shown, err
	}
	history, err := book.History(shown.Number)
	shown.History = shown.History[:0]
	for _, f := range history {
		shown.History = append(shown.History, firingOf(f))
	}
	return shown, err
}

type scheduleView struct {
	Schedule  scheduled // with Number 0 if it is yet to be added
	Workspace *workspace
}

func (s *Server) newSchedulePage(r *http.Request) (scheduleView, error) {
	w, err := s.workspaceNamed(r.PathValue("workspace"))
	if err != nil {
		return scheduleView{}, err
	}
	return scheduleView{scheduled{Agent: w.Lead, Platform: core.Web}, s.describe(w)}, nil
}

func (s *Server) schedulePage(r *http.Request) (v scheduleView, err error) {
	if v, err = s.newSchedulePage(r); err == nil {
		v.Schedule, err = s.schedule(r)
	}
	return v, err
}

type scheduleFields struct {
	When       *string `json:"when"`
	Agent      *string `json:"agent"`
	Prompt     *string `json:"prompt"`
	Channel    *string `json:"channel"` // "" is the dashboard
	Quiet      *bool   `json:"quiet"`
	SkipMissed *bool   `json:"skip_missed"`
}

func (s *Server) fields(r *http.Request, book schedule.Book) (schedule.Fields, error) {
	given, err := decode[scheduleFields](r)
	f := schedule.Fields{When: given.When, Agent: given.Agent, Prompt: given.Prompt, Quiet: given.Quiet, SkipMissed: given.SkipMissed}
	if w := s.Desk.Team().Workspace(book.Workspace); w != nil && given.Channel != nil {
		id := core.ChannelID(strings.TrimSpace(*given.Channel))
		f.Channel = &core.Channel{Platform: core.Web, ID: cmp.Or(id, book.By.Channel.ID)}
		for _, c := range w.Channels {
			if c.ID == id {
				f.Channel = &c
			}
		}
	}
	return f, err
}

func (s *Server) addSchedule(r *http.Request) (scheduled, error) {
	book := s.bookAt(r)
	f, err := s.fields(r, book)
	if err != nil {
		return scheduled{}, err
	}
	return scheduledOf(book.Add(f))
}

func (s *Server) editSchedule(r *http.Request) (scheduled, error) {
	book := s.bookAt(r)
	f, err := s.fields(r, book)
	if err != nil {
		return scheduled{}, err
	}
	return scheduledOf(book.Edit(number(r, "number"), f))
}

func (s *Server) previewSchedule(r *http.Request) (plan, error) {
	given, err := decode[struct{ When string }](r)
	if err != nil {
		return plan{}, err
	}
	p, err := s.bookAt(r).Preview(given.When)
	if err != nil {
		return plan{}, err
	}
	return planOf(p), nil
}

func (s *Server) removeSchedule(r *http.Request) (scheduled, error) {
	return scheduledOf(s.bookAt(r).Remove(number(r, "number")))
}

func (s *Server) steerSchedule(r *http.Request) (scheduled, error) {
	book, n := s.bookAt(r), number(r, "number")
	switch r.PathValue("verb") {
	case "run":
		return scheduledOf(book.Run(n))
	case "resume":
		return scheduledOf(book.Resume(n))
	case "pause":
		given, err := decode[struct{ Until string }](r)
		if err != nil {
			return scheduled{}, err
		}
		return scheduledOf(book.Pause(n, given.Until))
	default:
		return scheduled{}, errNotFound
	}
}
