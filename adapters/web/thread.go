package web

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"baton/adapters/web/api"
	"baton/core"
	"baton/core/issue"
	"baton/store"
)

const (
	entriesPerPage  = 60
	entriesRead     = entriesPerPage + 10 // a page goes on until each reply has met its comment
	shownCharacters = 64 << 10
)

func commentID(id core.CommentID) string { return fmt.Sprintf("c%d", id) }

// place is where a page of a thread ends: its entries come before both.
type place struct {
	comment core.CommentID
	post    core.PostID
}

func (s *Server) thread(r *http.Request) (api.Thread, error) {
	row, err := s.issueAt(r)
	if err != nil {
		return api.Thread{}, err
	}
	at, err := s.placeIn(row, r)
	if err != nil {
		return api.Thread{}, err
	}
	return s.threadOf(row, at)
}

// threadOf merges an issue's comments with what baton has said. The issue is
// read first, so if it is at rest, the entries hold all that led there.
func (s *Server) threadOf(row *store.Issue, at place) (t api.Thread, err error) {
	t = api.Thread{Issue: s.issueOf(row), Entries: []api.Entry{}}
	unfinished, err := s.db.UnfinishedRuns(row.ID)
	if err != nil {
		return t, err
	}
	t.Issue.Busy = t.Issue.Busy || slices.ContainsFunc(unfinished, func(r *store.Run) bool { return r.State != core.Held })
	// Posts first: a reply is committed with its comment, so that is never missing.
	posts, err := s.db.PostsBefore(row.ID, at.post, shownCharacters, entriesRead)
	if err != nil {
		return t, err
	}
	comments, err := s.db.CommentsBefore(row.ID, at.comment, shownCharacters, entriesRead)
	if err != nil {
		return t, err
	}
	runs, err := s.runsOf(row, posts)
	if err != nil {
		return t, err
	}

	replies := map[core.RunID]*store.Post{}
	for n := 1; len(comments)+len(posts) > 0; n++ {
		if n > entriesPerPage && len(replies) == 0 || n == entriesRead {
			t.Next = fmt.Sprintf("%d-%d", at.comment, at.post)
			break
		}
		if len(posts) > 0 && (len(comments) == 0 || posts[0].QueuedAt >= comments[0].SentAt) {
			p := posts[0]
			if at.post, posts = p.ID, posts[1:]; p.Kind == store.ReplyPost {
				replies[p.RunID] = p
			} else if p.Kind != store.StatusPost || len(runs[p.ID]) > 0 {
				t.Entries = append(t.Entries, s.postEntry(p, runs[p.ID]))
			}
			continue
		}
		c := comments[0]
		at.comment, comments = c.ID, comments[1:]
		entry, err := s.commentEntry(c, replies[c.RunID])
		if err != nil {
			return t, err
		}
		delete(replies, c.RunID)
		t.Entries = append(t.Entries, entry)
	}
	slices.Reverse(t.Entries)
	return t, nil
}

// placeIn reads the cursor, or finds the page that holds the comment named by "at".
func (s *Server) placeIn(row *store.Issue, r *http.Request) (at place, err error) {
	query := r.URL.Query()
	if cursor := query.Get("cursor"); cursor != "" {
		if _, err := fmt.Sscanf(cursor, "%d-%d", &at.comment, &at.post); err != nil {
			return at, errCursor
		}
		return at, nil
	}
	var id core.CommentID
	if _, err := fmt.Sscanf(query.Get("at"), "c%d", &id); err != nil {
		return at, nil
	}
	c, err := found(s.db.Comment(id))
	if err != nil {
		return at, err
	}
	const following = 5
	later, err := s.db.CommentsAfter(row.ID, c, following)
	if len(later) == following {
		at.comment = later[following-1].ID
		at.post, err = s.db.FirstPostSince(row.ID, later[following-1].SentAt)
	}
	return at, err
}

func (s *Server) runsOf(row *store.Issue, posts []*store.Post) (map[core.PostID][]*store.Run, error) {
	var requests []core.PostID
	for _, p := range posts {
		if p.Kind == store.StatusPost {
			requests = append(requests, p.ID)
		}
	}
	runs, err := s.db.RunsOfRequests(row.ID, requests)
	byRequest := map[core.PostID][]*store.Run{}
	for _, r := range runs {
		byRequest[r.StatusID] = append(byRequest[r.StatusID], r)
	}
	return byRequest, err
}

func (s *Server) commentEntry(c *store.Comment, reply *store.Post) (api.Entry, error) {
	e := api.Entry{
		ID: commentID(c.ID), Kind: string(c.Kind), Author: c.Author, At: c.SentAt.Time(), Platform: c.Platform, Edited: c.EditedAt != 0,
		Body: c.Body, Cut: len(c.Body) < c.Size, Dialect: c.Dialect, Decision: c.Decision, Run: c.RunID,
	}
	if reply != nil {
		e.Buttons, e.Problem = reply.Buttons, reply.Problem
		if before, after, ok := strings.Cut(reply.Body, strings.TrimRight(c.Body, "\r\n")); ok {
			e.Footer = strings.TrimSpace(before + after)
		}
	}
	attachments, err := s.db.Attachments(c)
	for _, a := range attachments {
		file := api.File{Name: a.Name, Problem: a.Problem}
		if a.Path != "" || a.Platform == core.Web {
			file.Path = fmt.Sprintf("/api/attachments/%d", a.ID)
		}
		e.Files = append(e.Files, file)
	}
	return e, err
}

func (s *Server) postEntry(p *store.Post, runs []*store.Run) api.Entry {
	e := api.Entry{
		ID: fmt.Sprintf("p%d", p.ID), Kind: api.Notice, Author: cmp.Or(p.Sender, "baton"), At: p.QueuedAt.Time(), Run: p.RunID,
		Body: p.Body, Cut: utf8.RuneCountInString(p.Body) == shownCharacters, Dialect: core.Markdown, Buttons: p.Buttons, Problem: p.Problem,
	}
	switch p.Kind {
	case store.FilePost:
		e.Kind, e.Files = api.Upload, []api.File{{Name: filepath.Base(p.File), Path: fmt.Sprintf("/api/uploads/%d", p.ID)}}
	case store.StatusPost:
		e.Kind = api.Request
		for _, r := range runs {
			e.Runs = append(e.Runs, s.runOf(r))
		}
		if underWay(e) {
			stop := issue.Action{Verb: issue.StopRequest, Issue: p.IssueID, Target: int64(p.ID)}
			e.Buttons = append([]core.Button{stop.Button("Stop")}, e.Buttons...)
		}
	default:
	}
	return e
}

func underWay(e api.Entry) bool {
	return slices.ContainsFunc(e.Runs, func(r api.Run) bool { return r.State == core.Queued || r.State == core.Running })
}

func (s *Server) runOf(r *store.Run) api.Run {
	words := string(r.State)
	switch due := r.NotBefore.Time(); {
	case r.State == core.Succeeded:
		words = "finished"
	case r.State == core.Held:
		words = "waits for a person"
	case r.State == core.Running && r.Stopping:
		words = "stopping"
	case r.State == core.Running && r.Asking > 0:
		words = "waits for approval"
	case r.State == core.Running:
		words = "working"
	case r.State == core.Queued && due.After(time.Now()):
		words = "tries again at " + s.clock(due)
	}
	return api.Run{
		ID: r.ID, Agent: r.Agent, State: r.State, Words: words, Step: r.Step, Failure: r.Failure, Retried: r.Retried,
		InputTokens: r.InputTokens, OutputTokens: r.OutputTokens, CostUSD: r.CostUSD,
		QueuedAt: r.QueuedAt.Time(), StartedAt: r.StartedAt.Time(), EndedAt: r.EndedAt.Time(),
	}
}

type issueView struct {
	api.Thread
	UnderWay []api.Entry // requests, which stay in sight below the rest
	Older    string
	Earlier  bool // this is not the newest page
	Isolated bool
	Composer *composer // nil if the workspace has left the config
}

func (s *Server) issuePage(r *http.Request) (v issueView, err error) {
	row, err := s.issueAt(r)
	if err != nil {
		return v, err
	}
	at, err := s.placeIn(row, r)
	if err != nil {
		return v, err
	}
	if v.Thread, err = s.threadOf(row, at); err != nil {
		return v, err
	}
	v.Older, v.Earlier = nextPage(r, v.Next), at != place{}
	v.UnderWay = slices.DeleteFunc(slices.Clone(v.Entries), func(e api.Entry) bool { return !underWay(e) })
	v.Entries = slices.DeleteFunc(v.Entries, underWay)
	if w := s.Desk.Team().Workspace(row.Workspace); w != nil {
		v.Composer, v.Isolated = &composer{workspace: s.describe(w), Path: v.Issue.Path + "/comments"}, s.Workspaces.Isolated(w)
	}
	return v, nil
}
