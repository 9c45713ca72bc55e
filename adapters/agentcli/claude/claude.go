// Package claude drives Claude Code over its stream-json protocol.
package claude

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"baton/adapters/agentcli/driver"
	"baton/adapters/agentcli/proc"
	"baton/core"
)

// Tools are always named: the list is the one limit that no setting widens,
// and the default one lets an agent schedule work and message other sessions.
const (
	readTools = "Read,Grep,Glob"
	editTools = readTools + ",Edit,Write,NotebookEdit,Bash,Task,TodoWrite,Skill,WebFetch,WebSearch"
)

type session struct {
	cli   driver.CLI
	p     *proc.Process
	lines *proc.Lines
}

// Start starts Claude Code and waits until it is ready.
func Start(l driver.Launch) (driver.Session, error) {
	amongPrivate := l.AmongPrivate() // which an instruction file could import
	findsInstructions := l.Trusted() || !amongPrivate && instructionsStayInside(l.Dir)
	p, err := l.Spawn(append(arguments(l), "--settings", settings(l, amongPrivate)),
		"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD="+strconv.FormatBool(findsInstructions),
		"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1", // they hold the git status of its start, which is false after a wait
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", // they would answer after the turn
		// Left alone it retries even a bad key for three minutes.
		"CLAUDE_CODE_MAX_RETRIES="+cmp.Or(l.Env.Get("CLAUDE_CODE_MAX_RETRIES"), "2"))
	if err != nil {
		return nil, err
	}
	s := &session{l.CLI, p, proc.NewLines(p.Stdout, &p.Noise)}
	hello := control{Subtype: "initialize"}
	if own := l.Instructions("CLAUDE.md"); !l.Trusted() && (own == "" || !findsInstructions) {
		hello.AppendSystemPrompt = cmp.Or(own, l.Instructions("AGENTS.md"))
	}
	if l.Agent.Access == core.Edit && !amongPrivate { // where it asks anyway
		hello.Hooks = beforeCommands
	}
	s.control(hello)
	for {
		e, ok := s.next()
		switch {
		case !ok:
			return nil, s.cli.Ended(p, false)
		case e.Type == "control_response" && e.Response.Subtype == "error":
			return nil, s.cli.Fail(core.Broken, e.Response.Error)
		case e.Type == "control_response":
			return s, nil
		case e.Type == "result" && e.IsError:
			return nil, s.failure(e, "", time.Time{})
		}
	}
}

func arguments(l driver.Launch) []string {
	// Full access is acceptEdits with every request allowed, as bypassPermissions is refused to root.
	mode, tools := "acceptEdits", editTools
	if l.Agent.Access == core.Read {
		mode, tools = "dontAsk", readTools
	}
	args := []string{"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--permission-prompt-tool", "stdio", "--permission-mode", mode, "--tools", tools}
	if !l.Trusted() {
		// Without the project's settings CLAUDE.md loads only from an added folder.
		args = append(args, "--setting-sources", "user", "--strict-mcp-config", "--add-dir", l.Dir)
	}
	if l.Agent.Model != "" {
		args = append(args, "--model="+l.Agent.Model)
	}
	if l.Conversation != "" {
		args = append(args, "--resume="+l.Conversation)
	}
	return args
}

func (s *session) next() (e event, ok bool) {
	line, ok := s.lines.Next()
	proc.Decode(line, &e)
	return e, ok
}

func (s *session) control(request control) {
	s.p.Send(outgoing{Type: "control_request", RequestID: request.Subtype, Request: &request})
}

func (s *session) Interrupt() { s.control(control{Subtype: "interrupt", CancelQueued: true}) }

func (s *session) Turn(r *driver.Report) error {
	id := uuid.NewString()
	// client_composed keeps "/cost" and "@path" text.
	s.p.Send(outgoing{Type: "user", UUID: id, ClientComposed: true, Message: &prompt{"user", r.Turn.Prompt}})

	var apiError string
	var resetAt time.Time
	questions := map[string]func(){}
	for {
		e, ok := s.next()
		if !ok {
			return s.cli.Ended(s.p, r.Conversation() != "")
		}
		switch e.Type {
		case "system":
			switch e.Subtype {
			case "init":
				r.Began(e.SessionID)
			case "api_retry":
				r.Log("Trying the model again: " + e.Error)
			}
		case "assistant", "user":
			apiError = e.Error
			progress(r, e)
		case "rate_limit_event":
			if limit := e.RateLimit; limit.Status == "rejected" && limit.ResetsAt > 0 && !limit.IsUsingOverage {
				resetAt = time.Unix(limit.ResetsAt, 0)
			}
		case "control_request":
			questions[e.RequestID] = s.answer(r, e)
		case "control_cancel_request":
			if withdraw := questions[e.RequestID]; withdraw != nil {
				withdraw()
			}
		case "result":
			if !e.answers(id) {
				continue
			}
			account(r, e)
			if e.IsError {
				return s.failure(e, apiError, resetAt)
			}
			r.Say(e.Result)
			return nil
		}
	}
}

func progress(r *driver.Report, e event) {
	for _, b := range e.Message.Content {
		switch {
		case b.Type == "tool_use":
			r.Step(describe(b.Name, b.Input).step())
		case b.Type == "tool_result":
			r.Log(string(b.Content))
		case b.Type == "text" && e.Type == "assistant" && e.Parent == "" && e.Error == "":
			r.Say(b.Text)
		case b.Type == "text":
			r.Log(b.Text)
		}
	}
}

// answer replies to a request, now or when the thread has. It returns how to withdraw the question.
func (s *session) answer(r *driver.Report, e event) (withdraw func()) {
	respond := func(v verdict) {
		s.p.Send(outgoing{Type: "control_response", Response: &response{Subtype: "success", RequestID: e.RequestID, Verdict: &v}})
	}
	call := describe(e.Request.ToolName, e.Request.Input)
	switch {
	case e.Request.Subtype == "hook_callback" && linkLeadsOut(r.Turn.Dir):
		respond(verdict{OfHook: askFirst})
	case e.Request.Subtype == "hook_callback":
		respond(verdict{})
	case e.Request.Subtype != "can_use_tool":
		s.p.Send(outgoing{Type: "control_response", Response: &response{Subtype: "error", RequestID: e.RequestID, Error: "not supported"}})
	case call.tool == "AskUserQuestion":
		respond(verdict{Behavior: "deny", Message: r.Relay(call.Questions)})
	default:
		return r.Ask(call.permission(), func(allowed bool) {
			if allowed {
				respond(verdict{Behavior: "allow", UpdatedInput: e.Request.Input})
			} else {
				respond(verdict{Behavior: "deny", Message: "This was not allowed in the thread. Go on without it, or say what you need."})
			}
		})
	}
	return nil
}

func account(r *driver.Report, e event) {
	// Usage leaves out subagents, and total_cost_usd counts earlier turns.
	var cost float64
	for _, m := range e.Models {
		r.Spent(m.InputTokens+m.CacheReadInputTokens+m.CacheCreationInputTokens, m.OutputTokens)
		cost += m.CostUSD
	}
	if len(e.Models) == 0 {
		r.Spent(e.Usage.Input+e.Usage.CacheRead+e.Usage.CacheCreation, e.Usage.Output)
	}
	// A call that was cut off is billed, but not told.
	if len(e.Models) > 0 || e.Usage.Output == 0 && e.TerminalReason != "aborted_streaming" {
		r.Cost(cost)
	}
	if r.Turn.Agent.Access == core.Read { // at other levels the thread was asked
		for _, denial := range e.Denials {
			r.Refused(describe(denial.ToolName, denial.Input).permission())
		}
	}
}

func (s *session) failure(e event, apiError string, resetAt time.Time) *core.Failure {
	said := strings.TrimSpace(e.Result + "\n" + strings.Join(e.Errors, "\n"))
	kind := driver.KindOfStatus(e.APIStatus)
	switch {
	case strings.HasPrefix(said, "No conversation found"):
		kind = core.ConversationGone
	case e.APIError == "usage_limit_reached", e.APIStatus == 429 && !resetAt.IsZero():
		failure := s.cli.Fail(core.UsageLimit, said)
		failure.ResetAt = resetAt
		return failure
	case e.TerminalReason == "prompt_too_long", e.TerminalReason == "blocking_limit", e.TerminalReason == "rapid_refill_breaker":
		return s.cli.TooLong(said)
	case apiError == "billing_error":
		return s.cli.NoCredit(said)
	case apiError == "authentication_failed":
		kind = core.NotLoggedIn
	case apiError == "server_error", apiError == "overloaded", e.APIError == "connection_failed":
		kind = core.Transient
	}
	return s.cli.Fail(kind, said)
}
