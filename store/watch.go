package store

import (
	"maps"
	"slices"
	"sync"
)

// Topic is a kind of change that someone waits for, so that nobody polls.
// Machines of different versions exchange these numbers, so a new one comes last.
type Topic int

const (
	IssueChanged     Topic = iota // by issue: anything that a reader of it would see
	IssueDone                     // by issue
	ErrandsDue                    // by issue
	RunSteered                    // by run: it is to stop, or its question has an answer
	QueueChanged                  // a run may be due later, or was left for the workers to find
	PostQueued                    // by lane
	PostRevised                   // by post
	SchedulesChanged              // a schedule changed, or an issue that one opened
	MachinesChanged               // one has left
	Written                       // anything was, on SQLite
	IssueReworded                 // by issue: a comment was edited or deleted
)

// Watcher gathers the ids of a topic's changes until they are taken, so a slow
// reader holds nobody up and misses nothing.
type Watcher struct {
	C     chan struct{} // signalled when there is something to Take
	topic Topic
	all   *watchers
	ids   map[int64]struct{}
}

type watchers struct {
	sync.Mutex
	list []*Watcher
}

// Watch reports changes committed from now on, until Close.
func (s *Store) Watch(topic Topic) *Watcher {
	w := &Watcher{C: make(chan struct{}, 1), topic: topic, all: &s.watchers, ids: map[int64]struct{}{}}
	w.all.Lock()
	defer w.all.Unlock()
	w.all.list = append(w.all.list, w)
	return w
}

// Take returns the ids that changed since the last Take, in rising order.
func (w *Watcher) Take() []int64 {
	w.all.Lock()
	defer w.all.Unlock()
	ids := slices.Sorted(maps.Keys(w.ids))
	clear(w.ids)
	return ids
}

// Close ends the watch.
func (w *Watcher) Close() {
	w.all.Lock()
	defer w.all.Unlock()
	w.all.list = slices.DeleteFunc(w.all.list, func(other *Watcher) bool { return other == w })
}

// Notify tells the topic's watchers about id, if the transaction commits.
func (tx *Tx) Notify(topic Topic, id int64) {
	if n := (notice{topic, id}); tx.store.pg != nil && !slices.Contains(tx.notices, n) {
		tx.notices = append(tx.notices, n)
	}
	tx.AfterCommit(func() { tx.store.watchers.notify(topic, id) })
}

func (all *watchers) notify(topic Topic, id int64) {
	all.Lock()
	defer all.Unlock()
	for _, w := range all.list {
		if w.topic != topic {
			continue
		}
		w.ids[id] = struct{}{}
		select {
		case w.C <- struct{}{}:
		default:
		}
	}
}
