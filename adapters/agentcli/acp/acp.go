// Package acp drives any agent that speaks the Agent Client Protocol, with
// presets that hold Gemini CLI and opencode to an access level.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"regexp"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"baton/adapters/agentcli/driver"
	"baton/adapters/agentcli/proc"
	"baton/core"
)

const authRequired = -32000

type session struct {
	driver.Launch
	p        *proc.Process
	conn     *sdk.Connection
	id       sdk.SessionId
	preamble string // goes before the first prompt
	costs    *Ledger
	guarded  bool           // it is Gemini among baton's own files, and reads through baton
	overflow sdk.StopReason // by which this agent means that the conversation has outgrown the model

	mu   sync.Mutex
	turn *turn // nil between turns, when updates are replayed history
}

// Start starts an ACP agent and opens or resumes a session.
func (costs *Ledger) Start(l driver.Launch) (driver.Session, error) {
	if err := refusePlugins(l); err != nil {
		return nil, err
	}
	env, err := opencodeEnv(l)
	if err != nil {
		return nil, err
	}
	s := &session{Launch: l, costs: costs}
	options, err := s.open(nil, env)
	if err != nil {
		return nil, err
	}
	if l.Conversation == "" {
		costs.set(s.id, 0)
	}
	return general{s}, s.chooseModel(options)
}

// general is any agent but Gemini CLI, and so may be opencode.
type general struct{ *session }

// Turn looks for plugins again, as one may have come while the process waited.
func (g general) Turn(r *driver.Report) error {
	if err := refusePlugins(g.Launch); err != nil {
		return err
	}
	return g.session.Turn(r)
}

func call[T any](s *session, method string, params any) (T, error) {
	return sdk.SendRequest[T](s.conn, context.Background(), method, params)
}

func (s *session) open(args, env []string) (options []sdk.SessionConfigOption, err error) {
	if s.p, err = s.Spawn(args, env...); err != nil {
		return nil, err
	}
	if s.HoldsPrivate(s.Dir) {
		s.preamble += searchAdvice
	}
	s.conn = sdk.NewConnection(s.handle, s.p.Stdin, &sieve{session: s, lines: proc.NewLines(s.p.Stdout, &s.p.Noise)})
	s.conn.SetLogger(slog.New(slog.DiscardHandler)) // it would log what agents say
	hello, err := call[sdk.InitializeResponse](s, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientCapabilities: sdk.ClientCapabilities{Fs: sdk.FileSystemCapabilities{ReadTextFile: s.guarded}},
	})
	if err != nil {
		return nil, s.failure(err, false)
	}

	can := hello.AgentCapabilities
	var extra []string
	if can.SessionCapabilities.AdditionalDirectories != nil && s.FilesDir != "" {
		extra = []string{s.FilesDir}
	}
	if s.Conversation == "" {
		opened, err := call[sdk.NewSessionResponse](s, sdk.AgentMethodSessionNew,
			sdk.NewSessionRequest{Cwd: s.Dir, AdditionalDirectories: extra, McpServers: []sdk.McpServer{}})
		if err != nil {
			return nil, s.failure(err, false)
		}
		s.id = opened.SessionId
		return opened.ConfigOptions, nil
	}

	s.id = sdk.SessionId(s.Conversation)
	method := sdk.AgentMethodSessionLoad
	if can.SessionCapabilities.Resume != nil {
		method = sdk.AgentMethodSessionResume // the same, without the replay
	} else if !can.LoadSession {
		return nil, s.CLI.Fail(core.ConversationGone, "")
	}
	loaded, err := call[sdk.LoadSessionResponse](s, method,
		sdk.LoadSessionRequest{SessionId: s.id, Cwd: s.Dir, AdditionalDirectories: extra, McpServers: []sdk.McpServer{}})
	if err != nil { // no code means "gone", and starting afresh shows any other fault
		return nil, s.CLI.Fail(core.ConversationGone, s.failure(err, false).Output)
	}
	return loaded.ConfigOptions, nil
}

func (s *session) chooseModel(options []sdk.SessionConfigOption) error {
	if s.Agent.Model == "" {
		return nil
	}
	const cure = "Correct the agent's `model`, or remove it and choose the model in `args`."
	for _, option := range options {
		if o := option.Select; o != nil && (o.Id == "model" || o.Category != nil && *o.Category == "model") {
			choice := sdk.SetSessionConfigOptionValueId{SessionId: s.id, ConfigId: o.Id, Value: sdk.SessionConfigValueId(s.Agent.Model)}
			if _, err := call[json.RawMessage](s, sdk.AgentMethodSessionSetConfigOption, choice); err != nil {
				return s.CLI.Broken("refused the model.", cure, s.failure(err, false).Output)
			}
			return nil
		}
	}
	return s.CLI.Broken("offers no choice of model.", cure, "")
}

// The protocol has no codes for a model's errors, so the provider's words must tell.
var meanings = []struct {
	words string
	kind  core.FailureKind
}{
	{`api[ _-]?key|unauthori[sz]ed|unauthenticated|authentication|not logged in|\b401\b`, core.NotLoggedIn},
	{`usage limit|quota`, core.UsageLimit},
	{`rate limit|too many requests|overloaded|server error|unavailable|timed? ?out|fetch failed|connect|\b(429|50[0234]|529)\b`, core.Transient},
}

// meaningOf returns "" if the words tell nothing.
func meaningOf(said string) core.FailureKind {
	for _, meaning := range meanings {
		if regexp.MustCompile("(?i)" + meaning.words).MatchString(said) {
			return meaning.kind
		}
	}
	return ""
}

func (s *session) failure(err error, atWork bool) *core.Failure {
	select {
	case <-s.conn.Done():
		return s.CLI.Ended(s.p, atWork)
	default:
	}
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return s.CLI.Fail(core.Broken, err.Error())
	}
	var data struct{ Details, Error, ErrorName string }
	proc.Decode(refusal.Data, &data)
	said := refusal.Message + "\n" + data.Details + data.Error
	switch {
	case data.Error != "" && s.p.Linger(): // the SDK's own word for a write that failed
		<-s.conn.Done() // for its last words to be read
		return s.CLI.Ended(s.p, atWork)
	case refusal.Code == authRequired:
		return s.CLI.Fail(core.NotLoggedIn, said)
	case data.ErrorName == "ContextOverflowError": // opencode's
		return s.CLI.TooLong(said)
	case refusal.Code == 429: // Gemini's, when it sees no use in trying again
		return s.CLI.Fail(core.UsageLimit, said)
	}
	if kind := meaningOf(said); kind != "" {
		return s.CLI.Fail(kind, said)
	}
	if data.ErrorName == "APIError" { // opencode's, with no status
		return s.CLI.Fail(core.Transient, said)
	}
	return s.CLI.Fail(driver.KindOfStatus(refusal.Code), said)
}

// sieve takes session updates out of the agent's output before the SDK reads
// it, as the SDK hangs up on a line of 10 MB or a burst of a thousand.
type sieve struct {
	session *session
	lines   *proc.Lines
	rest    []byte
}

func (v *sieve) Read(b []byte) (int, error) {
	for len(v.rest) == 0 {
		line, ok := v.lines.Next()
		if !ok {
			return 0, io.EOF
		}
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct {
				SessionID sdk.SessionId
				Update    update
			}
		}
		proc.Decode(line, &m)
		if m.ID != nil {
			v.rest = append(line, '\n')
		} else if t := v.session.current(); t != nil && m.Method == sdk.ClientMethodSessionUpdate && m.Params.SessionID == t.id {
			t.update(m.Params.Update)
		}
	}
	n := copy(b, v.rest)
	v.rest = v.rest[n:]
	return n, nil
}

// Ledger remembers what sessions have cost so far. Agents tell only that
// total, and do not tell it again when another process resumes the session.
type Ledger struct {
	mu     sync.Mutex
	totals map[sdk.SessionId]float64
}

// set returns the total before, if it is known.
func (l *Ledger) set(id sdk.SessionId, total float64) (before float64, known bool) {
	const limit = 10_000
	l.mu.Lock()
	defer l.mu.Unlock()
	before, known = l.totals[id]
	if l.totals == nil || len(l.totals) >= limit {
		l.totals = map[sdk.SessionId]float64{}
	}
	l.totals[id] = total
	return before, known
}
