package agentcli

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"baton/adapters/agentcli/driver"
	"baton/core"
)

// idleLimit is how long a process waits for work: longer than a run that may hand off to it.
const idleLimit = time.Hour

// agentFiles are what CLIs read from a repository when they start. A folder stands for all that is in it.
var agentFiles = slices.Concat(instructionFiles, []string{
	".mcp.json", "opencode.json", "opencode.jsonc",
	".claude/CLAUDE.md", ".claude/settings.json", ".claude/settings.local.json",
	".claude/rules", ".claude/skills", ".claude/agents", ".claude/commands",
	".agents/skills", ".codex/config.toml", ".gemini/settings.json", ".gemini/skills", ".gemini/agents",
	".opencode/opencode.json", ".opencode/plugin", ".opencode/plugins", ".opencode/agent", ".opencode/agents",
})

var instructionFiles = []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"}

// importLine finds "@docs/style.md", by which one instruction file takes in another.
var importLine = regexp.MustCompile(`(?:^|\s)@([^\s#]+)`)

// longestInstructions is the size up to which a file is searched for imports.
const longestInstructions = 1 << 20

// pool holds processes that wait: spares, and those kept for a follow-up.
type pool struct {
	size      int
	idleLimit time.Duration

	mu      sync.Mutex
	idle    []*waiting // the least recently used first
	leaving map[*waiting]chan struct{}
	busy    sync.WaitGroup
}

type waiting struct {
	*instance
	purpose
	dir    os.FileInfo
	files  string // of a spare: the state of agentFiles at its start
	expiry *time.Timer
}

// purpose is what a process can serve. A spare has only a launch.
type purpose struct {
	launch       string
	issue        core.IssueID
	conversation string
}

func purposeOf(l core.Launch, issue core.IssueID, conversation string) purpose {
	p := purpose{launch: l.Key()}
	if conversation != "" {
		p.issue, p.conversation = issue, conversation
	}
	return p
}

// ownFiles are the like of agentFiles in the home folder. The rest of it is left out, as CLIs write there when they start.
var ownFiles = []string{".claude/CLAUDE.md", ".claude/settings.json", ".codex/AGENTS.md", ".codex/config.toml", ".gemini/GEMINI.md", ".gemini/settings.json"}

func (in *instance) stateOfFiles() string {
	states := []string{stateOf(in.launch.Dir, agentFiles), stateOf(in.launch.Env.Get("HOME"), ownFiles)}
	for _, above := range driver.UpToRepository(in.launch.Dir)[1:] {
		states = append(states, stateOf(above, instructionFiles))
	}
	return strings.Join(states, "\n")
}

// stateOf changes when one of the files in dir does, or a file that they import.
func stateOf(dir string, files []string) string {
	var state strings.Builder
	repository, seen := os.DirFS(dir), map[string]bool{}
	var note func(name string)
	note = func(name string) {
		info, err := fs.Stat(repository, name)
		if err != nil || info.IsDir() || seen[name] {
			return
		}
		seen[name] = true
		fmt.Fprintln(&state, name, info.Size(), info.ModTime().UnixNano())
		if info.Mode().IsRegular() && info.Size() <= longestInstructions && path.Ext(name) == ".md" {
			text, _ := fs.ReadFile(repository, name) // what baton cannot read, the CLI cannot
			for _, match := range importLine.FindAllSubmatch(text, -1) {
				note(path.Join(path.Dir(name), string(match[1])))
			}
		}
	}
	for _, top := range files {
		_ = fs.WalkDir(repository, top, func(name string, _ fs.DirEntry, err error) error {
			if err == nil {
				note(name)
			}
			return nil
		})
	}
	return state.String()
}

// usable reports whether the process lives, in the folder that now has that name.
func (w *waiting) usable() bool {
	name := w.instance.launch.Dir
	dir, _ := os.Stat(name)
	return !w.dead() && os.SameFile(dir, w.dir) && (w.conversation != "" || w.files == w.stateOfFiles())
}

// prepare starts a spare unless there is one.
func (p *pool) prepare(in *instance) {
	w := &waiting{instance: in, purpose: purposeOf(in.launch.Launch, 0, ""), files: in.stateOfFiles()}
	p.mu.Lock()
	defer p.mu.Unlock()
	if old := p.remove(func(o *waiting) bool { return o.purpose == w.purpose }); old != nil {
		if old.usable() {
			p.add(old)
			return
		}
		p.dismiss(old)
	}
	if p.size == 0 {
		return
	}
	p.add(w)
	p.busy.Go(func() {
		if in.start(); in.err != nil {
			p.drop(w)
		}
	})
}

// keep holds a process for the follow-up in its conversation.
func (p *pool) keep(in *instance, issue core.IssueID, conversation string) {
	in.process().Rest()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.add(&waiting{instance: in, purpose: purposeOf(in.launch.Launch, issue, conversation)})
}

// take returns a process for the turn, or nil. In that case no other still
// holds the turn's conversation, as two that write to one would lose a part.
func (p *pool) take(t core.Turn) *instance {
	want := purposeOf(t.Launch, t.Issue, t.Conversation)
	holds := func(w *waiting) bool { return t.Conversation != "" && w.conversation == t.Conversation }
	p.mu.Lock()
	w := p.remove(func(w *waiting) bool { return w.purpose == want || holds(w) })
	if w != nil && w.purpose == want && w.usable() {
		p.mu.Unlock()
		if process := w.process(); process != nil {
			process.Wake()
		}
		return w.instance
	}
	if w != nil {
		p.dismiss(w)
	}
	var holders []chan struct{}
	for w, gone := range p.leaving {
		if holds(w) {
			holders = append(holders, gone)
		}
	}
	p.mu.Unlock()
	for _, gone := range holders {
		<-gone
	}
	return nil
}

func (p *pool) drop(w *waiting) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.remove(func(o *waiting) bool { return o == w }) != nil {
		p.dismiss(w)
	}
}

func (p *pool) dropSpares() {
	spare := func(w *waiting) bool { return w.conversation == "" }
	p.mu.Lock()
	defer p.mu.Unlock()
	for w := p.remove(spare); w != nil; w = p.remove(spare) {
		p.dismiss(w)
	}
}

// close ends all that wait, now and from now on.
func (p *pool) close() {
	p.mu.Lock()
	p.size = 0
	p.trim()
	p.mu.Unlock()
	p.busy.Wait()
}

// The methods below need mu.

func (p *pool) add(w *waiting) {
	w.dir, _ = os.Stat(w.instance.launch.Dir)
	w.expiry = time.AfterFunc(p.idleLimit, func() { p.drop(w) })
	p.idle = append(p.idle, w)
	p.trim()
}

func (p *pool) trim() {
	for len(p.idle) > p.size {
		p.dismiss(p.remove(func(*waiting) bool { return true }))
	}
}

func (p *pool) remove(match func(*waiting) bool) *waiting {
	i := slices.IndexFunc(p.idle, match)
	if i < 0 {
		return nil
	}
	w := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	w.expiry.Stop()
	return w
}

func (p *pool) dismiss(w *waiting) {
	gone := make(chan struct{})
	p.leaving[w] = gone
	p.busy.Go(func() {
		w.end()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.leaving, w)
		close(gone)
	})
}
