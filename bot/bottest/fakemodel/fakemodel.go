// Package fakemodel is a scripted model on loopback for the real AI CLIs. It
// speaks the APIs of Anthropic, OpenAI (responses and chat) and Google, and one
// script drives them all.
package fakemodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"
)

// What every answer of the model counts as.
const (
	InputTokens  = 100
	OutputTokens = 20
)

// Request is one call to the model.
type Request struct {
	CLI     CLI
	At      time.Time // when it arrived
	Prompt  string    // the newest message from the user, with what the CLI adds to it
	Results []string  // of the tools called since then, in order
	Body    string    // the whole request: instructions, earlier turns and tools
}

// Script picks the model's next step. It is called concurrently.
type Script func(Request) Step

// Steps is a script that takes these steps in every turn, and repeats the last.
func Steps(steps ...Step) Script {
	return func(r Request) Step { return steps[min(len(r.Results), len(steps)-1)] }
}

// Step is one move of the model.
type Step struct {
	move       move
	text, path string
	status     int
	resetAt    time.Time
	input      object
}

type move int

const (
	say move = iota
	write
	read
	run
	runOutside
	use
	fail
	limit
	hang
)

// Say ends the turn with an answer.
func Say(text string) Step { return Step{move: say, text: text} }

// Write makes a file of whole lines, at an absolute path, with the CLI's own tool.
func Write(path, text string) Step { return Step{move: write, path: path, text: text} }

// Read reads the file at an absolute path.
func Read(path string) Step { return Step{move: read, path: path} }

// Run runs a shell command. Codex does so in its sandbox, without asking.
func Run(command string) Step { return Step{move: run, text: command} }

// RunOutside is Run, but asks Codex to leave its sandbox, so that every CLI wants approval.
func RunOutside(command string) Step { return Step{move: runOutside, text: command} }

// Use calls a tool by the CLI's own name for it. It does not work with Codex.
func Use(tool string, input map[string]any) Step { return Step{move: use, text: tool, input: input} }

// Fail answers with an HTTP error, such as 401, 429 or 500.
func Fail(status int) Step { return Step{move: fail, status: status} }

// UsageLimit says that the allowance is used up.
func UsageLimit(resetAt time.Time) Step {
	return Step{move: limit, status: http.StatusTooManyRequests, resetAt: resetAt}
}

// Hang never answers.
func Hang() Step { return Step{move: hang} }

// Server is a running model.
type Server struct {
	URL string

	script Script
	http   *httptest.Server
	closed chan struct{}
	calls  atomic.Int64
}

// Start serves the script until Close.
func Start(script Script) *Server {
	s := &Server{script: script, closed: make(chan struct{})}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL
	return s
}

// Close ends hanging requests and stops the server.
func (s *Server) Close() {
	close(s.closed)
	s.http.CloseClientConnections()
	s.http.Close()
}

// api is one provider's way of saying things.
type api struct {
	cli    CLI
	parse  func(body []byte, t *transcript)
	answer func(w http.ResponseWriter, id string, step Step)
	refuse func(h http.Header, step Step) object
}

func apiAt(path string) (api, bool) {
	switch {
	case path == "/v1/messages":
		return api{Claude, parseAnthropic, answerAnthropic, refuseAnthropic}, true
	case path == "/v1/responses":
		return api{Codex, parseResponses, answerResponses, refuseOpenAI}, true
	case path == "/v1/chat/completions":
		return api{Opencode, parseChat, answerChat, refuseOpenAI}, true
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return api{Gemini, parseGoogle, answerGoogle, refuseGoogle}, true
	}
	return api{}, false
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	api, ok := apiAt(r.URL.Path)
	if !ok || r.Method != http.MethodPost { // also whatever comes to us as the proxy
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	var request struct{ Tools []json.RawMessage }
	if err := json.Unmarshal(body, &request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	step := Say("Untitled") // a request without tools is the CLI's own, for a title or the like
	if !strings.Contains(r.Header.Get("Authorization")+r.Header.Get("X-Api-Key")+r.Header.Get("X-Goog-Api-Key"), Key) {
		step = Fail(http.StatusUnauthorized)
	} else if len(request.Tools) > 0 {
		var t transcript
		api.parse(body, &t)
		step = s.script(Request{CLI: api.cli, At: arrived, Prompt: t.prompt, Results: t.results, Body: string(body)})
	}

	switch step.move {
	case hang:
		select {
		case <-r.Context().Done():
		case <-s.closed:
		}
	case fail, limit:
		refusal := api.refuse(w.Header(), step)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(step.status)
		_, _ = io.WriteString(w, encode(refusal))
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		api.answer(w, fmt.Sprint(s.calls.Add(1)), step)
	}
}

// transcript follows a conversation to its newest prompt.
type transcript struct {
	prompt   string
	results  []string
	answered bool // so the user's next words open a turn
}

func (t *transcript) user(text string) {
	if t.answered {
		*t = transcript{}
	}
	if len(t.results) == 0 { // CLIs put reminders beside the results
		t.prompt += text
	}
}

func (t *transcript) result(text string) {
	t.results, t.answered = append(t.results, text), false
}

type object = map[string]any

func encode(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func stream(w io.Writer, events ...object) {
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// content is a string, or a list of blocks.
type content []block

type block struct {
	Type, Text string
	Content    content
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) String() string {
	var text strings.Builder
	for _, b := range c {
		text.WriteString(b.Text)
	}
	return text.String()
}
