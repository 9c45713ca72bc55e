package agentcli

import (
	"os"
	"slices"
	"sync"
	"time"

	"baton/core"
)

const (
	// idleLimit is how long a process waits for work: longer than a run that may hand off to it.
	idleLimit = time.Hour
	// handoffWithin is how long one too many may wait. A hand-off makes room, and a CLI that leaves would slow it.
	handoffWithin = 200 * time.Millisecond
)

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
	p.trim()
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
	if p.size == 0 {
		p.trim()
	} else if len(p.idle) > p.size {
		time.AfterFunc(handoffWithin, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.trim()
		})
	}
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

func (p *pool) drop(w *waiting) { p.dropAll(func(o *waiting) bool { return o == w }) }

func (p *pool) dropAll(match func(*waiting) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for w := p.remove(match); w != nil; w = p.remove(match) {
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
