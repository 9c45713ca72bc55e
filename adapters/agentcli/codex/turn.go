package codex

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"baton/adapters/agentcli/driver"
	"baton/core"
)

// Codex retries a bad key for seconds and a missing network for ever.
const (
	maxRetries  = 6 // it changes transport after the fifth
	retryWindow = 20 * time.Second
)

type turn struct {
	*session
	r       *driver.Report
	id      string
	changes map[string]string // item → its paths, which the request to approve it leaves out
	resetAt time.Time
	partial string // the start of the answer, given before more work

	retries       int
	retryingSince time.Time
}

func (s *session) Turn(r *driver.Report) error {
	request := s.send("turn/start", turnParams{ThreadID: s.thread, Input: []input{{"text", r.Turn.Prompt}}, Cwd: s.Dir, Model: s.Agent.Model})

	t := turn{session: s, r: r, changes: map[string]string{}}
	for {
		m, ok := s.next()
		switch {
		case !ok:
			return s.CLI.Ended(s.p, t.id != "")
		case m.isRequest():
			t.answer(m)
		case m.answers(request) && m.Error != nil:
			return s.refusal(m.Error.Message)
		case m.answers(request):
			t.begin(m.Result.Turn.ID)
		default:
			if over, err := t.notice(m.Method, m.Params); over {
				return err
			}
		}
	}
}

func (t *turn) begin(id string) {
	t.id = id
	t.r.Began(t.thread)
}

func (t *turn) notice(method string, p params) (over bool, err error) {
	ours := p.ThreadID == t.thread // else a subagent's
	switch method {
	case "turn/started":
		if ours {
			t.begin(p.Turn.ID)
		}
	case "item/started":
		t.retries = 0
		t.started(p.Item)
	case "item/completed":
		if p.Item.Type == "agentMessage" && ours {
			t.said(p.Item)
		}
		t.r.Log(p.Item.AggregatedOutput)
	case "thread/tokenUsage/updated":
		if !ours || p.TurnID == t.id { // a resume repeats the last one of an old turn
			t.spent(p)
		}
	case "account/rateLimits/updated":
		t.resetAt = cmp.Or(p.RateLimits.resetAt(), t.resetAt) // an update may leave windows out
	case "error":
		t.r.Log(p.Error.text())
		if ours && p.WillRetry && t.outOfPatience(p.Error) {
			return true, t.failure(p.Error)
		}
	case "turn/completed":
		if !ours || p.Turn.ID != t.id {
			break
		}
		if p.Turn.Status != "completed" {
			return true, t.failure(p.Turn.Error)
		}
		// Commands still running are Codex's own children, and would stay while it waits.
		t.send("thread/backgroundTerminals/clean", map[string]string{"threadId": t.thread})
		return true, nil
	}
	return false, nil
}

func (t *turn) said(message item) {
	if len(message.Questions) > 0 { // it goes on without waiting for the reply
		t.r.Relay([]driver.Question{{Question: message.Text}})
		return
	}
	t.r.Say(t.partial + message.Text)
	if message.Phase == "partial_answer" {
		t.partial += message.Text + "\n\n"
	}
}

// spent counts a model call once, though Codex may tell of it again.
func (t *turn) spent(p params) {
	if t.totals[p.ThreadID] != p.TokenUsage.Total {
		t.totals[p.ThreadID] = p.TokenUsage.Total
		t.r.Spent(p.TokenUsage.Last.InputTokens, p.TokenUsage.Last.OutputTokens)
	}
}

func (t *turn) started(i item) {
	switch i.Type {
	case "commandExecution":
		command := i.Command
		if len(i.CommandActions) == 1 {
			command = i.CommandActions[0].Command // without the shell around it
		}
		t.r.Step("Running", command)
	case "fileChange":
		var paths []string
		for _, change := range i.Changes {
			paths = append(paths, change.Path)
			if change.Kind.MovePath != "" {
				paths = append(paths, change.Kind.MovePath)
			}
		}
		t.changes[i.ID] = strings.Join(paths, "\n")
		t.r.Step("Editing", t.changes[i.ID])
	case "webSearch":
		t.r.Step("Searching for", i.Query)
	case "mcpToolCall", "dynamicToolCall", "collabAgentToolCall":
		t.r.Step("Using", i.Tool)
	}
}

func (t *turn) answer(m message) {
	p := m.Params
	reply := func(result any) { t.p.Send(outgoing{ID: m.ID, Result: result}) }
	decide := func(field string) func(bool) {
		return func(allowed bool) {
			if allowed {
				reply(map[string]string{field: "accept"})
			} else {
				reply(map[string]string{field: "decline"})
			}
		}
	}
	switch m.Method {
	case "item/commandExecution/requestApproval":
		t.r.Ask(core.Permission{Action: driver.RunCommand, Detail: cmp.Or(p.Command, p.Reason)}, decide("decision"))
	case "item/fileChange/requestApproval":
		t.r.Ask(core.Permission{Action: driver.WriteFile, Detail: cmp.Or(t.changes[p.ItemID], p.Reason)}, decide("decision"))
	case "item/permissions/requestApproval":
		t.r.Ask(core.Permission{Action: "have more access for this run", Detail: string(p.Permissions)}, func(allowed bool) {
			granted := json.RawMessage("{}")
			if allowed {
				granted = p.Permissions
			}
			reply(map[string]json.RawMessage{"permissions": granted})
		})
	case "item/tool/requestUserInput":
		words := t.r.Relay(p.Questions)
		answers := map[string]userAnswer{}
		for _, q := range p.Questions {
			answers[q.ID] = userAnswer{[]string{words}}
		}
		reply(map[string]map[string]userAnswer{"answers": answers})
	case "mcpServer/elicitation/request":
		if p.Meta.Kind == "mcp_tool_call" {
			t.r.Ask(core.Permission{Action: driver.UseTool, Detail: p.Message + "\n" + string(p.Meta.Arguments)}, decide("action"))
			return
		}
		t.r.Relay([]driver.Question{{Question: p.Message}})
		decide("action")(false)
	default:
		t.refuse(m)
	}
}

func (t *turn) outOfPatience(e turnError) bool {
	if t.retries++; t.retries == 1 {
		t.retryingSince = time.Now()
		return false // it may renew its login
	}
	_, status := e.info()
	return driver.KindOfStatus(status) == core.NotLoggedIn || t.retries > maxRetries || time.Since(t.retryingSince) > retryWindow
}

func (t *turn) failure(e turnError) *core.Failure {
	name, status := e.info()
	kind := driver.KindOfStatus(status)
	switch name {
	case "usageLimitExceeded":
		failure := t.CLI.Fail(core.UsageLimit, e.text())
		failure.ResetAt = t.resetAt
		return failure
	case "contextWindowExceeded":
		return t.CLI.TooLong(e.text())
	case "unauthorized":
		kind = core.NotLoggedIn
	case "internalServerError", "serverOverloaded", "rateLimitExceeded", "flexUnavailable", "policyCapacityUnavailable":
		kind = core.Transient
	case "httpConnectionFailed", "responseStreamConnectionFailed", "responseStreamDisconnected", "responseTooManyFailedAttempts":
		if status == 0 {
			kind = core.Transient
		}
	}
	return t.CLI.Fail(kind, e.text())
}
