package proc

import (
	"crypto/rand"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// markVariable is inherited by all that a process starts. Its value is
// "installation/life/number", where a life lasts from baton's start to its end.
const markVariable = "BATON_PROCESS"

// tidyDelay lets one look at the process table serve many runs, off their path.
const tidyDelay = 250 * time.Millisecond

// Family is all the processes that one baton starts.
type Family struct {
	installation, life string // prefixes of marks
	started            atomic.Int64

	mu      sync.Mutex
	untidy  map[string]int // mark → the pid whose tree may stay, or 0
	timer   *time.Timer
	tidying sync.WaitGroup
}

// NewFamily returns a family whose processes are marked as the installation's.
func NewFamily(installation string) *Family {
	return &Family{installation: installation + "/", life: installation + "/" + rand.Text() + "/", untidy: map[string]int{}}
}

func (f *Family) newMark() string { return f.life + strconv.FormatInt(f.started.Add(1), 10) }

// Sweep ends what earlier lives of the installation left behind, and returns how many processes that was.
func (f *Family) Sweep() int {
	return newHunt(func(e entry) bool {
		return strings.HasPrefix(e.mark, f.installation) && !strings.HasPrefix(e.mark, f.life)
	}).kill()
}

// Close ends at once what would have been ended shortly. Call it after the last End.
func (f *Family) Close() {
	f.mu.Lock()
	pending := f.timer != nil && f.timer.Stop()
	f.mu.Unlock()
	if pending {
		f.tidy()
	}
	f.tidying.Wait()
}

func (f *Family) tidyLater(mark string, keep int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.untidy[mark] = keep
	if f.timer == nil {
		f.tidying.Add(1)
		f.timer = time.AfterFunc(tidyDelay, f.tidy)
	}
}

func (f *Family) spare(mark string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.untidy, mark)
}

func (f *Family) tidy() {
	defer f.tidying.Done()
	f.mu.Lock()
	untidy := f.untidy
	f.untidy, f.timer = map[string]int{}, nil
	f.mu.Unlock()

	strays := newHunt(func(e entry) bool { _, ok := untidy[e.mark]; return ok })
	for _, pid := range untidy {
		if pid != 0 {
			strays.kept[pid] = true
		}
	}
	strays.kill()
}

// entry is a living process in the system's table.
type entry struct {
	pid, parent, session int
	mark                 string
}

// hunt finds marked processes, and those that dropped the mark but descend
// from one or share its session. No stranger is in such a session, since Start opens one.
type hunt struct {
	marked   func(entry) bool
	kept     map[int]bool // these stay, with their descendants
	sessions map[int]bool // remembered, as a parent's death hides whose child a process was
}

func newHunt(marked func(entry) bool) *hunt {
	return &hunt{marked: marked, kept: map[int]bool{}, sessions: map[int]bool{}}
}

// kill goes round again for children born meanwhile. It returns how many it found at first.
func (h *hunt) kill() int {
	const rounds = 40 // a process stuck in the kernel must not hold us for ever
	first := h.signal(syscall.SIGKILL)
	for round, left := 0, first; left > 0 && round < rounds; round++ {
		time.Sleep(5 * time.Millisecond)
		left = h.signal(syscall.SIGKILL)
	}
	return first
}

func (h *hunt) signal(signal syscall.Signal) (count int) {
	table := map[int]entry{}
	for _, e := range processTable() {
		table[e.pid] = e
	}
	// A baton that an agent started carries a mark too, and must not end itself or its terminal.
	own := table[os.Getpid()].session
	var found []entry
	for _, e := range table {
		if e.session != own && !descends(table, e, func(e entry) bool { return h.kept[e.pid] }) {
			found = append(found, e)
		}
	}
	ours := func(e entry) bool { return e.session != own && (h.marked(e) || h.sessions[e.session]) }
	for _, e := range found {
		if descends(table, e, ours) {
			h.sessions[e.session] = true
		}
	}
	for _, e := range found {
		if h.sessions[e.session] && syscall.Kill(e.pid, signal) == nil {
			count++
		}
	}
	return count
}

// descends reports whether e or one of its ancestors matches.
func descends(table map[int]entry, e entry, match func(entry) bool) bool {
	for range len(table) { // the table is not read in one instant, so it may hold a ring
		if match(e) {
			return true
		}
		var ok bool
		if e, ok = table[e.parent]; !ok {
			break
		}
	}
	return false
}

// markIn finds the mark among strings that each end in a zero byte.
func markIn(environ []byte) string {
	for variable := range strings.SplitSeq(string(environ), "\x00") {
		if mark, ok := strings.CutPrefix(variable, markVariable+"="); ok {
			return strings.Clone(mark)
		}
	}
	return ""
}
