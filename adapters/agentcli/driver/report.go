package driver

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"baton/core"
)

const (
	maxLogEntry = 16 << 10
	maxLogLine  = 2 << 10
	maxStep     = 80
	maxNote     = 1500
	maxNotes    = 10
)

// The actions that an agent may ask for.
const (
	RunCommand = "run a command"
	WriteFile  = "write a file"
	ReadFile   = "read a file"
	FetchPage  = "use the web"
	UseTool    = "use a tool"
)

// Report gathers a turn's result and passes its progress on. It is safe for
// concurrent use, and calls none of the turn's callbacks after Close.
type Report struct {
	Turn core.Turn

	ctx    context.Context
	cancel context.CancelFunc
	asking sync.WaitGroup

	mu           sync.Mutex
	closed       bool
	conversation string
	answer       strings.Builder
	answerIsOld  bool // it came before a tool call, so the next words replace it
	result       core.Result
}

// NewReport starts the report of a turn. Questions to the thread end with ctx.
func NewReport(ctx context.Context, t core.Turn) *Report {
	r := &Report{Turn: t}
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r
}

// Close withdraws open questions and returns what the turn produced.
func (r *Report) Close() core.Result {
	r.mu.Lock()
	r.logAnswer()
	r.closed = true
	r.mu.Unlock()
	r.cancel()
	r.asking.Wait()
	r.result.Answer = r.answer.String()
	if r.result.Cut {
		r.result.Answer = strings.ToValidUTF8(r.result.Answer, "")
	}
	return r.result
}

func (r *Report) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		change()
	}
}

// Began says that the CLI has the prompt. Repeats are passed over.
func (r *Report) Began(conversation string) {
	r.update(func() {
		if conversation != r.conversation && conversation != "" {
			r.conversation = conversation
			if r.Turn.Began != nil {
				r.Turn.Began(conversation)
			}
		}
	})
}

// Conversation returns the id given to Began, or "" before that.
func (r *Report) Conversation() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.conversation
}

// Say takes a whole message. The last one is the answer.
func (r *Report) Say(text string) {
	r.update(func() {
		if text != r.answer.String() {
			r.logAnswer()
			r.answerIsOld = true
			r.extend([]byte(text))
		}
	})
}

// Write takes a piece of a message.
func (r *Report) Write(piece []byte) (int, error) {
	r.update(func() { r.extend(piece) })
	return len(piece), nil
}

func (r *Report) extend(piece []byte) {
	if r.answerIsOld {
		r.answer.Reset()
		r.answerIsOld, r.result.Cut = false, false
	}
	if room := core.MaxAnswerBytes - r.answer.Len(); len(piece) > room {
		piece, r.result.Cut = piece[:room], true
	}
	r.answer.Grow(len(piece)) // doubles, which Write alone does not
	r.answer.Write(piece)
}

// Step reports a tool call, such as ("Running", "go test").
func (r *Report) Step(verb, subject string) {
	r.update(func() {
		r.logAnswer()
		r.answerIsOld = true
		words := strings.TrimSpace(verb + " " + subject)
		r.log("> ", words)
		if r.Turn.Step != nil {
			line, _, _ := strings.Cut(words, "\n")
			r.Turn.Step(shorten(line, maxStep))
		}
	})
}

// Log adds a tool's output, or a remark of the CLI's, to the log.
func (r *Report) Log(text string) { r.update(func() { r.log("  ", text) }) }

func (r *Report) logAnswer() {
	if !r.answerIsOld {
		r.log("", r.answer.String())
	}
}

func (r *Report) log(prefix, text string) {
	if r.Turn.Log == nil {
		return
	}
	var entry strings.Builder
	for line := range strings.Lines(shorten(text, maxLogEntry)) {
		entry.WriteString(prefix + shorten(strings.TrimRight(line, "\r\n"), maxLogLine) + "\n")
	}
	if entry.Len() > 0 {
		_, _ = io.WriteString(r.Turn.Log, strings.ToValidUTF8(entry.String(), "\uFFFD"))
	}
}

// Spent adds to the turn's tokens.
func (r *Report) Spent(input, output int64) {
	r.update(func() {
		r.result.Usage.InputTokens += input
		r.result.Usage.OutputTokens += output
	})
}

// Cost sets the turn's cost.
func (r *Report) Cost(usd float64) { r.update(func() { r.result.Usage.CostUSD = &usd }) }

// Note adds Markdown for the thread, once.
func (r *Report) Note(note string) {
	r.update(func() {
		if len(r.result.Notes) < maxNotes && !slices.Contains(r.result.Notes, note) {
			r.result.Notes = append(r.result.Notes, note)
		}
	})
}

// Question is what an agent asks a person with a tool.
type Question struct {
	ID, Question string
	Options      []struct{ Label string }
}

// Relay passes questions on to the thread. It returns what to tell the agent.
func (r *Report) Relay(questions []Question) (reply string) {
	for _, q := range questions {
		lines := []string{q.Question}
		for _, option := range q.Options {
			lines = append(lines, "- "+option.Label)
		}
		text := shorten(strings.Join(lines, "\n"), maxNote)
		r.Note(r.Turn.Agent.Name + " asks:\n\n> " + strings.ReplaceAll(text, "\n", "\n> "))
	}
	return "The question goes to the thread when you finish. End your turn now; the reply will be your next message."
}

// Refused tells the thread of something that the access level ruled out.
func (r *Report) Refused(p core.Permission) {
	note := r.Turn.Agent.Name + " wanted to " + p.Action + ", which `access = \"" + string(r.Turn.Agent.Access) + "\"` does not allow."
	if p.Detail != "" {
		note += "\n\n    " + strings.ReplaceAll(shorten(p.Detail, maxNote), "\n", "\n    ")
	}
	r.Note(note)
}

// Ask decides on something beyond the access level, without blocking, and
// calls answer once. The function returned withdraws the question.
func (r *Report) Ask(p core.Permission, answer func(allowed bool)) (withdraw func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	r.mu.Lock()
	closed := r.closed
	if !closed {
		r.asking.Go(func() {
			defer cancel()
			answer(r.decide(ctx, p))
		})
	}
	r.mu.Unlock()
	if closed {
		answer(false)
	}
	return cancel
}

func (r *Report) decide(ctx context.Context, p core.Permission) bool {
	switch {
	case r.Turn.Agent.Access == core.Full:
		return true
	case r.Turn.Agent.Access == core.Read || r.Turn.Approve == nil:
		r.Refused(p)
	case r.Turn.Approve(ctx, p) && ctx.Err() == nil:
		r.Log("Allowed to " + p.Action + ": " + p.Detail)
		return true
	}
	r.Log("Not allowed to " + p.Action + ": " + p.Detail)
	return false
}

// shorten cuts between words where it can, as half a secret could not be masked.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if gap := strings.LastIndexAny(text[:limit], " \t\n"); gap > 0 {
		limit = gap
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
