package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"baton/adapters/agentcli/driver"
	"baton/adapters/agentcli/proc"
	"baton/core"
)

// maxCalls bounds the tool calls remembered, for an agent that never completes them.
const maxCalls = 1000

type turn struct {
	*session
	r           *driver.Report
	calls       map[string]toolCall // under the session's mu
	news        chan struct{}       // under it too: closed and replaced when calls changes
	retries     *retries
	cost        float64
	costUnknown bool
	stopped     atomic.Pointer[core.Failure] // why baton ended the process
}

type update struct {
	SessionUpdate string
	toolCall
	Status string
	Cost   *sdk.Cost
	// Content is one block in a message, and a list in a tool call.
	Content json.RawMessage
}

type toolCall struct {
	ToolCallID, Title string
	Kind              sdk.ToolKind
	Locations         []struct{ Path string }
	RawInput          struct{ Command, Filepath, URL, Pattern, Path, PatchText string }
	tool              string // opencode's name for it
	asked             bool
	approved          bool // by the thread
}

type promptResult struct {
	StopReason sdk.StopReason
	Usage      struct{ InputTokens, OutputTokens, ThoughtTokens, CachedReadTokens, CachedWriteTokens int64 }
	Gemini     struct {
		Quota struct {
			Tokens struct {
				Input  int64 `json:"input_tokens"`
				Output int64 `json:"output_tokens"`
			} `json:"token_count"`
		}
	} `json:"_meta"`
}

func (s *session) current() *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn
}

func (s *session) setTurn(t *turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn = t
}

func (s *session) Turn(r *driver.Report) error {
	failing := &retries{session: string(s.id), giveUp: s.cancel}
	defer failing.forget()
	defer s.p.Noise.Watch(failing.see)()
	t := &turn{session: s, r: r, calls: map[string]toolCall{}, news: make(chan struct{}), retries: failing}
	s.setTurn(t)
	defer s.setTurn(nil)

	text := s.preamble + r.Turn.Prompt
	s.preamble = ""
	if first := strings.TrimSpace(text); strings.HasPrefix(first, "/") || strings.HasPrefix(first, "$") {
		text = "Message:\n\n" + text // or the agent takes it for one of its commands
	}
	raw, err := call[json.RawMessage](s, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: s.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}})
	if failure := t.stopped.Load(); failure != nil {
		return failure
	}
	if err != nil {
		failure := s.failure(err, r.Conversation() != "")
		if !s.p.Exited() {
			r.Began(string(s.id))
		}
		return failure
	}
	r.Began(string(s.id))

	var result promptResult
	proc.Decode(raw, &result)
	usage, gemini := result.Usage, result.Gemini.Quota.Tokens
	r.Spent(cmp.Or(usage.InputTokens+usage.CachedReadTokens+usage.CachedWriteTokens, gemini.Input), cmp.Or(usage.OutputTokens+usage.ThoughtTokens, gemini.Output))
	if said, gaveUp := failing.outcome(); gaveUp {
		return s.CLI.Fail(cmp.Or(meaningOf(said), core.Transient), said)
	}
	if result.StopReason == s.overflow && s.overflow != "" {
		return s.CLI.TooLong("")
	}
	switch result.StopReason {
	case sdk.StopReasonCancelled:
		return s.CLI.Broken("broke off its turn.", "Retry.", s.p.Noise.String())
	case sdk.StopReasonRefusal:
		r.Note("The model declined to go on.")
	case sdk.StopReasonMaxTokens, sdk.StopReasonMaxTurnRequests:
		r.Note(r.Turn.Agent.Name + " reached its limit for one turn. Mention it again to go on.")
	default:
	}
	return nil
}

func (s *session) cancel() {
	_ = s.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: s.id})
}

func (t *turn) update(u update) {
	if strings.HasPrefix(u.SessionUpdate, "agent_") || u.SessionUpdate == "tool_call" {
		t.retries.forget()
	}
	t.r.Began(string(t.id)) // the protocol has no other receipt for a prompt
	switch u.SessionUpdate {
	case "agent_message_chunk":
		var block struct{ Text string }
		proc.Decode(u.Content, &block)
		_, _ = t.r.Write([]byte(block.Text))
	case "tool_call", "tool_call_update":
		if u.SessionUpdate == "tool_call" && u.RawInput.Pattern == "" { // later titles are the model's words
			u.tool = u.Title
		}
		call, changed := t.remember(u.toolCall)
		if changed && u.Status != "completed" || u.SessionUpdate == "tool_call" {
			t.r.Step(call.step())
		}
		if u.Status == "completed" || u.Status == "failed" {
			t.stopGuessing(call)
			t.forget(u.ToolCallID)
			var outputs []struct{ Content struct{ Text string } }
			proc.Decode(u.Content, &outputs)
			for _, output := range outputs {
				t.r.Log(output.Content.Text)
			}
		}
	case "usage_update":
		if u.Cost != nil && u.Cost.Currency == "USD" {
			t.spent(u.Cost.Amount)
		}
	}
}

// spent takes the session's total. Zero is what agents say of a model that they have no price for.
func (t *turn) spent(total float64) {
	if t.costs == nil || total <= 0 {
		return
	}
	before, known := t.costs.set(t.id, total)
	t.cost += total - before
	if t.costUnknown = t.costUnknown || !known || total < before; !t.costUnknown {
		t.r.Cost(t.cost)
	}
}

// remember merges news of a tool call with what was told before, and reports whether its title changed.
func (t *turn) remember(news toolCall) (call toolCall, changed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	old := t.calls[news.ToolCallID]
	call = news
	call.Title, call.Kind, call.RawInput = cmp.Or(news.Title, old.Title), cmp.Or(news.Kind, old.Kind), cmp.Or(news.RawInput, old.RawInput)
	call.tool = cmp.Or(old.tool, news.tool)
	call.asked, call.approved = news.asked || old.asked, news.approved || old.approved
	if len(news.Locations) == 0 {
		call.Locations = old.Locations
	}
	if len(t.calls) >= maxCalls {
		clear(t.calls)
	}
	t.calls[call.ToolCallID] = call
	close(t.news)
	t.news = make(chan struct{})
	return call, call.Title != old.Title
}

// forget drops a call that is over, as a model may use its id again.
func (t *turn) forget(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.calls, id)
}

func (c toolCall) step() (verb, subject string) {
	switch c.Kind {
	case sdk.ToolKindExecute:
		return "Running", cmp.Or(c.RawInput.Command, c.Title)
	case sdk.ToolKindRead:
		return "Reading", cmp.Or(c.paths(), c.Title)
	case sdk.ToolKindEdit:
		return "Editing", cmp.Or(c.paths(), c.Title)
	default:
		return "Using", c.Title
	}
}

func (c toolCall) paths() string {
	var paths []string
	for _, location := range c.Locations {
		paths = append(paths, location.Path)
	}
	return cmp.Or(strings.Join(paths, "\n"), c.RawInput.Filepath)
}

func (c toolCall) permission() core.Permission {
	switch {
	case c.Kind == sdk.ToolKindExecute, c.RawInput.Command != "":
		return core.Permission{Action: driver.RunCommand, Detail: cmp.Or(c.RawInput.Command, c.Title)}
	case c.Kind == sdk.ToolKindRead, c.Kind == sdk.ToolKindSearch:
		return core.Permission{Action: driver.ReadFile, Detail: cmp.Or(c.paths(), c.Title)}
	case c.Kind == sdk.ToolKindEdit:
		return core.Permission{Action: driver.WriteFile, Detail: cmp.Or(c.paths(), c.Title)}
	case c.Kind == sdk.ToolKindFetch:
		return core.Permission{Action: driver.FetchPage, Detail: cmp.Or(c.RawInput.URL, c.Title)}
	}
	return core.Permission{Action: driver.UseTool, Detail: strings.TrimSpace(c.Title + "\n" + c.paths())}
}

// handle answers the agent's requests. For files and terminals that are not offered, it uses its own.
func (s *session) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	var request struct {
		ToolCall      toolCall
		Options       []sdk.PermissionOption
		Message, Path string
	}
	proc.Decode(params, &request)
	t := s.current()
	switch {
	case t != nil && method == sdk.ClientMethodElicitationCreate:
		t.r.Relay([]driver.Question{{Question: request.Message}})
		return map[string]string{"action": "decline"}, nil
	case s.guarded && method == sdk.ClientMethodFsReadTextFile:
		return s.readFile(request.Path)
	case method != sdk.ClientMethodSessionRequestPermission:
		return nil, sdk.NewMethodNotFound(method)
	}
	// Never "always", which agents write into the person's settings.
	want := sdk.PermissionOptionKindRejectOnce
	if t != nil && t.allows(ctx, request.ToolCall) {
		want = sdk.PermissionOptionKindAllowOnce
	}
	outcome := sdk.NewRequestPermissionOutcomeCancelled()
	if i := slices.IndexFunc(request.Options, func(o sdk.PermissionOption) bool { return o.Kind == want }); i >= 0 {
		outcome = sdk.NewRequestPermissionOutcomeSelected(request.Options[i].OptionId)
	}
	return sdk.RequestPermissionResponse{Outcome: outcome}, nil
}
