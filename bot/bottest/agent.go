package bottest

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"baton/bot/bottest/standin/cue"
	"baton/core"
)

// stage is where the stand-in CLIs come for their cues.
type stage struct {
	t   testing.TB
	dir string

	mu     sync.Mutex
	agents map[string]*Agent
	turns  []*Turn
}

func newStage(t testing.TB) *stage {
	dir, err := os.MkdirTemp("", "stage") // short: a socket's path has a limit
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(dir, "socket"))
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{t: t, dir: dir, agents: map[string]*Agent{}}
	var wg sync.WaitGroup
	wg.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			wg.Go(func() { s.direct(conn) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		wg.Wait()
		os.RemoveAll(dir)
	})
	return s
}

var (
	nameInPrompt   = regexp.MustCompile(`^You are ([^,]+),`)
	outDirInPrompt = regexp.MustCompile(`save it in the folder (.+)`)
)

func (s *stage) direct(conn net.Conn) {
	defer conn.Close()
	turn := &Turn{to: json.NewEncoder(conn), done: make(chan cue.Done, 1), gone: make(chan struct{})}
	from := json.NewDecoder(conn)
	if from.Decode(&turn.Turn) != nil || !nameInPrompt.MatchString(turn.Prompt) {
		return // it was killed on the way
	}
	turn.Agent = nameInPrompt.FindStringSubmatch(turn.Prompt)[1]
	if match := outDirInPrompt.FindStringSubmatch(turn.Prompt); match != nil {
		turn.OutDir = match[1]
	}
	go func() {
		defer close(turn.gone)
		for done := (cue.Done{}); from.Decode(&done) == nil; done = (cue.Done{}) {
			turn.done <- done
		}
	}()

	agent := s.agent(turn.Agent)
	s.mu.Lock()
	s.turns = append(s.turns, turn)
	script := agent.scripts[0]
	if len(agent.scripts) > 1 {
		agent.scripts = agent.scripts[1:]
	}
	s.mu.Unlock()
	script(turn)
	<-turn.gone
}

func (s *stage) agent(name string) *Agent {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.agents[name] == nil {
		s.agents[name] = &Agent{stage: s, Name: name, Runtime: core.Claude, scripts: []func(*Turn){Answer(name + " is done.")}}
	}
	return s.agents[name]
}

// Agent is a scripted agent. Unless told otherwise it answers "NAME is done."
type Agent struct {
	Name     string
	Runtime  core.RuntimeName // claude, or command
	Settings string           // more lines for its config

	stage   *stage
	scripts []func(*Turn)
	taken   int
}

// Agent returns the scripted agent of that name.
func (h *Harness) Agent(name string) *Agent { return h.stage.agent(name) }

// Config returns the agent's part of the config.
func (a *Agent) Config() string {
	command := a.Command()
	return fmt.Sprintf("[[workspaces.agents]]\nname = %q\nruntime = %q\ncommand = [%q, %q]\n%s\n",
		a.Name, a.Runtime, command[0], command[1], a.Settings)
}

// Command returns the stand-in's command line.
func (a *Agent) Command() []string { return []string{standIn(a.stage.t), a.stage.dir} }

// Does gives the agent a script for each of its next turns. The last one stays.
func (a *Agent) Does(scripts ...func(*Turn)) {
	a.stage.mu.Lock()
	defer a.stage.mu.Unlock()
	a.scripts = scripts
}

// Replies is Does for scripts that only answer.
func (a *Agent) Replies(answers ...string) {
	var scripts []func(*Turn)
	for _, answer := range answers {
		scripts = append(scripts, Answer(answer))
	}
	a.Does(scripts...)
}

// Answer is a script that answers at once.
func Answer(text string) func(*Turn) { return func(t *Turn) { t.Answer(text) } }

// Wait is a script that leaves the turn to the test, which gets it from Next.
func Wait(*Turn) {}

// Turns returns the agent's turns so far.
func (a *Agent) Turns() []*Turn {
	a.stage.mu.Lock()
	defer a.stage.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.stage.turns), func(t *Turn) bool { return t.Agent != a.Name })
}

// Next waits for the agent's first turn that Next has not returned yet.
func (a *Agent) Next() *Turn {
	a.stage.t.Helper()
	Await(a.stage.t, fmt.Sprintf("turn %d of %s", a.taken+1, a.Name), func() bool { return len(a.Turns()) > a.taken })
	a.taken++
	return a.Turns()[a.taken-1]
}

// Turns returns all agents' turns so far, in the order they began.
func (h *Harness) Turns() []*Turn {
	h.stage.mu.Lock()
	defer h.stage.mu.Unlock()
	return slices.Clone(h.stage.turns)
}

// ExpectRuns settles, then checks that exactly these agents have run, in this order.
func (h *Harness) ExpectRuns(agents ...string) {
	h.T.Helper()
	h.Settle()
	var ran []string
	for _, turn := range h.Turns() {
		ran = append(ran, turn.Agent)
	}
	if !slices.Equal(ran, agents) {
		h.T.Fatalf("these ran: %q, want %q", ran, agents)
	}
}

// LoseConversations makes the stand-in CLIs forget theirs, from their next start.
func (h *Harness) LoseConversations() {
	h.Must(os.RemoveAll(filepath.Join(h.stage.dir, "conversations")))
}

// Turn is one prompt that a scripted agent got. Cues to a process that has gone do nothing.
type Turn struct {
	cue.Turn
	Agent  string
	OutDir string

	to   *json.Encoder
	done chan cue.Done
	gone chan struct{}
}

func (t *Turn) cue(c cue.Cue) cue.Done {
	_ = t.to.Encode(c)
	select {
	case done := <-t.done:
		return done
	case <-t.gone:
		return cue.Done{}
	}
}

// Say gives interim text, which is not the answer.
func (t *Turn) Say(text string) { t.cue(cue.Cue{Say: text}) }

// Step reports a command that the agent runs.
func (t *Turn) Step(command string) { t.cue(cue.Cue{Step: command}) }

// Ask asks for leave to run a command, and waits for the answer.
func (t *Turn) Ask(command string) bool { return t.cue(cue.Cue{Ask: command}).Allowed }

// StartStubborn starts a child that leaves the process group and ignores polite signals.
func (t *Turn) StartStubborn() (pid int) { return t.cue(cue.Cue{Stubborn: true}).PID }

// Answer ends the turn.
func (t *Turn) Answer(text string) { t.End(cue.End{Answer: []byte(text)}) }

// End ends the turn, in any way.
func (t *Turn) End(end cue.End) { t.cue(cue.Cue{End: &end}) }

// Gone is closed when the turn has ended, or its process has.
func (t *Turn) Gone() <-chan struct{} { return t.gone }
