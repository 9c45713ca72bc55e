// Package codex drives Codex over its app-server protocol.
package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"baton/adapters/agentcli/driver"
	"baton/adapters/agentcli/proc"
	"baton/core"
)

type session struct {
	driver.Launch
	p      *proc.Process
	lines  *proc.Lines
	lastID int
	thread string
	totals map[string]tokens // by thread, as last told
}

// Start starts Codex and opens or resumes a thread.
func Start(l driver.Launch) (driver.Session, error) {
	if dir, err := filepath.EvalSymlinks(l.Dir); err == nil {
		l.Dir = dir // the sandbox does not show the link
	}
	s := &session{Launch: l, totals: map[string]tokens{}}
	if err := s.connect(); err != nil {
		return nil, err
	}
	if err := s.logIn(); err != nil {
		return nil, err
	}
	params := threadParams{ThreadID: l.Conversation, Cwd: l.Dir, Model: l.Agent.Model}
	method := "thread/start"
	if l.Conversation != "" {
		method, params.ExcludeTurns = "thread/resume", true
	} else if !l.Trusted() {
		// Codex does not read these from a folder that it is told to distrust.
		params.Instructions = cmp.Or(s.Instructions("AGENTS.override.md"), s.Instructions("AGENTS.md"))
	}
	if err := s.confine(&params); err != nil {
		return nil, err
	}
	opened, err := s.call(method, params)
	if err == nil && opened.ActivePermissionProfile == nil { // it passes over fields that it does not know
		return nil, s.CLI.Broken("is too old to be held to an access level.", "Update it with `npm install -g @openai/codex`.", "")
	}
	s.thread = opened.Thread.ID
	return s, err
}

func (s *session) connect(args ...string) (err error) {
	if s.p, err = s.Spawn(append([]string{"app-server", "-c", s.trust()}, args...)); err != nil {
		return err
	}
	s.lines = proc.NewLines(s.p.Stdout, &s.p.Noise)
	if _, err = s.call("initialize", json.RawMessage(`{"clientInfo":{"name":"baton","version":"1"},"capabilities":{"experimentalApi":true}}`)); err != nil {
		return err
	}
	s.p.Send(outgoing{Method: "initialized"})
	return nil
}

// trust overrides the person's own trust in the repository, which would load
// settings that an agent may have written. Codex looks in parent folders too.
// Told nothing, it would record the folder as trusted in the person's config.
func (s *session) trust() string {
	dir := s.Dir
	entry := func(level string) string {
		key, _ := json.Marshal(dir)
		return fmt.Sprintf("%s={trust_level=%q}", key, level)
	}
	if s.Trusted() {
		return "projects={" + entry("trusted") + "}"
	}
	entries := []string{entry("untrusted")}
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		entries = append(entries, entry("untrusted"))
	}
	return "projects={" + strings.Join(entries, ",") + "}"
}

// logIn falls back on a key in the environment, which app-server itself ignores.
func (s *session) logIn() error {
	account, err := s.call("account/read", struct{}{})
	if err != nil || account.Account != nil || !account.RequiresOpenaiAuth {
		return err
	}
	key := cmp.Or(s.Env.Get("CODEX_API_KEY"), s.Env.Get("OPENAI_API_KEY"))
	if key == "" {
		return s.CLI.Fail(core.NotLoggedIn, "")
	}
	// This store writes no key file, but hides a stored login, so it cannot be the first try.
	if err := s.connect("-c", `cli_auth_credentials_store="ephemeral"`); err != nil {
		return err
	}
	_, err = s.call("account/login/start", map[string]string{"type": "apiKey", "apiKey": key})
	return err
}

// send makes a request and returns its id, as JSON.
func (s *session) send(method string, params any) string {
	s.lastID++
	id := fmt.Sprint(s.lastID)
	s.p.Send(outgoing{ID: json.RawMessage(id), Method: method, Params: params})
	return id
}

func (s *session) next() (m message, ok bool) {
	line, ok := s.lines.Next()
	proc.Decode(line, &m)
	return m, ok
}

// call makes a request outside a turn and waits for its result.
func (s *session) call(method string, params any) (result, error) {
	id := s.send(method, params)
	for {
		m, ok := s.next()
		switch {
		case !ok:
			return result{}, s.CLI.Ended(s.p, false)
		case m.isRequest():
			s.refuse(m)
		case m.answers(id) && m.Error != nil:
			return result{}, s.refusal(m.Error.Message)
		case m.answers(id):
			return m.Result, nil
		}
	}
}

func (s *session) refuse(request message) {
	s.p.Send(outgoing{ID: request.ID, Error: &rpcError{Code: -32601, Message: "not supported"}})
}

// refusal words an error response. Only the text tells them apart.
func (s *session) refusal(said string) *core.Failure {
	switch {
	case strings.Contains(said, "no rollout found"), strings.Contains(said, "invalid thread id"), strings.Contains(said, "invalid session id"):
		return s.CLI.Fail(core.ConversationGone, said)
	case strings.Contains(said, "active writer"):
		failure := s.CLI.Broken("has this conversation open elsewhere.", "Close it there, or say `@baton reset`.", said)
		failure.Kind = core.Transient
		return failure
	}
	return s.CLI.Fail(core.Broken, said)
}
