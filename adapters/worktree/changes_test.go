package worktree

import (
	"testing"

	"baton/core"
)

func TestWhatSetupChangedIsNoAgentsWork(t *testing.T) {
	s := newShop(t, "touch old.txt; "+firstCommit)
	s.w.Setup = []string{"sh", "-c", "echo v1 > deps.lock; echo two >> a.txt; rm old.txt; ln -s a.txt link"}
	dir := s.open(1).Dir
	s.equal(s.save(1).Files, 0)

	s.start()
	s.sh(dir, "echo b > b.txt; touch a.txt")
	s.equal(s.save(1), core.Changes{Branch: "baton/1-fix-sign-up", Files: 1, Added: 1})
	s.equal(s.files(1), ".gitignore a.txt b.txt old.txt")

	for _, version := range []string{"v2", "v1"} {
		s.sh(dir, "echo "+version+" > deps.lock")
		s.equal(s.save(1).Files, 1)
		s.equal(s.sh(s.repo, "git show baton/1-fix-sign-up:deps.lock"), version)
	}
	s.release(1)
	s.open(1)
	s.equal(s.save(1).Files, 0)

	s.open(2)
	s.release(2)
	s.equal(s.sh(s.repo, "git branch --list 'baton/2*'"), "")
}
