package worktree

import (
	"strings"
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

func TestCommitsTakenInFromTheBaseAreNotTheIssues(t *testing.T) {
	for _, catchUp := range []string{"git rebase -q main", "git merge -q --no-edit main"} {
		t.Run(catchUp, func(t *testing.T) {
			s := newShop(t, firstCommit)
			dir := s.open(1).Dir
			s.sh(dir, "echo b > b.txt")
			s.save(1)
			s.sh(s.repo, "seq 100 > theirs.txt; git add -A; git commit -qm second")
			s.sh(dir, catchUp+"; echo c > c.txt")
			s.equal(s.save(1), core.Changes{Branch: "baton/1-fix-sign-up", Files: 2, Added: 2})

			// The person's merge takes nothing out of the issue's diff.
			s.sh(s.repo, "git merge -q baton/1-fix-sign-up")
			s.sh(dir, "echo d > d.txt; git add -A; git commit -qm more")
			s.equal(s.save(1).Files, 1)
			diff := must(s.Diff(s.Context(), s.w, ref(1)))
			s.equal(strings.Count(diff, "diff --git"), 3)
			s.equal(strings.Contains(diff, "theirs.txt"), false)
		})
	}
}
