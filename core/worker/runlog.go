package worker

import (
	"os"
	"path/filepath"
	"sync"

	"baton/core/lane"
	"baton/core/secret"
)

const longestLog = 100 << 20

// runLog appends to a run's log, masked. A log that cannot be written does not fail its run.
type runLog struct {
	path    string
	secrets *secret.Masker
	grown   chan struct{} // signalled at each write, if not nil

	mu      sync.Mutex
	file    *os.File // opened at the first line: many runs log nothing
	written int
}

func (l *runLog) Write(lines []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written > longestLog {
		return len(lines), nil
	}
	if l.file == nil && os.MkdirAll(filepath.Dir(l.path), 0o700) == nil {
		l.file, _ = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	text := l.secrets.Safe(string(lines))
	if l.written += len(text); l.written > longestLog {
		text = "(the log is cut here, at 100 MB)\n"
	}
	_, _ = l.file.WriteString(text)
	lane.Nudge(l.grown)
	return len(lines), nil
}

func (l *runLog) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.Close()
}
