package web

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"baton/core"
	"baton/store"
)

const (
	checkKeptFor     = 30 * time.Second
	shownUndelivered = 50
)

// healthCache lets agents on one CLI share a check, and runs one check at a time.
type healthCache struct {
	sync.Mutex
	since    time.Time
	findings map[string]core.Finding
}

func (s *Server) agentsPage(*http.Request) ([]*core.Workspace, error) {
	return s.Desk.Team().Workspaces, nil
}

func (s *Server) checkAgent(r *http.Request) (core.Finding, error) {
	w, err := s.workspaceNamed(r.PathValue("workspace"))
	if err != nil {
		return core.Finding{}, err
	}
	a, err := found(w.Agent(r.PathValue("agent")), nil)
	if err != nil {
		return core.Finding{}, err
	}
	cache, key := &s.health, fmt.Sprintf("%q", [][]string{{string(a.Runtime), w.Dir}, a.Command, a.Args, a.PassEnv})
	cache.Lock()
	defer cache.Unlock()
	if time.Since(cache.since) > checkKeptFor {
		cache.since, cache.findings = time.Now(), map[string]core.Finding{}
	}
	finding, ok := cache.findings[key]
	if !ok {
		finding = s.Check(r.Context(), a, w.Dir)
		if err := r.Context().Err(); err != nil {
			return finding, err
		}
		finding.Subject, finding.Problem = strings.TrimPrefix(finding.Subject, a.Name+": "), s.Desk.Secrets.Hide(finding.Problem)
		cache.findings[key] = finding
	}
	return finding, nil
}

type connection struct {
	Platform core.Platform
	On       bool
	Problem  string
}

func (s *Server) connections() []connection {
	list := []connection{{Platform: core.Slack}, {Platform: core.Discord}}
	for n, c := range list {
		if list[n].On = s.Chats[c.Platform] != nil; !list[n].On {
			continue
		}
		if err := s.Intake.Connection(c.Platform); err != nil {
			list[n].Problem = s.Desk.Secrets.Hide(err.Error())
		}
	}
	return list
}

type connectionsView struct {
	Connections []connection
	Backlog     store.Backlog
	Undelivered []undelivered
	Machines    []*store.Machine
}

type undelivered struct {
	Workspace string
	*store.Undelivered
}

func (s *Server) connectionsPage(*http.Request) (v connectionsView, err error) {
	v.Connections = s.connections()
	for _, w := range s.Desk.Team().Workspaces {
		posts, err := s.db.UndeliveredPosts(store.Viewer{Workspace: w.Name, SeesAll: true}, 0, shownUndelivered)
		if err != nil {
			return v, err
		}
		for _, p := range posts {
			v.Undelivered = append(v.Undelivered, undelivered{w.Name, p})
		}
	}
	if s.db.Shared() {
		if v.Machines, err = s.db.Machines(); err != nil {
			return v, err
		}
	}
	v.Backlog, err = s.db.Backlog()
	return v, err
}

// healthz needs no token, so it says no more than whether all is well.
func (s *Server) healthz(w http.ResponseWriter, _ *http.Request) error {
	status, word := http.StatusOK, "ok\n"
	if _, err := s.db.LastRunID(); err != nil || slices.ContainsFunc(s.connections(), func(c connection) bool { return c.Problem != "" }) {
		status, word = http.StatusServiceUnavailable, "unhealthy\n"
	}
	w.Header().Set("Content-Type", plainText)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, word)
	return nil
}
