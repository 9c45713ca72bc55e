package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"baton/core"
)

func TestTenIssuesAtOnce(t *testing.T) {
	s := newShop(t, firstCommit+"; echo mine >> a.txt")
	defer s.untouched()()
	var wg sync.WaitGroup
	for n := 1; n <= 10; n++ {
		wg.Go(func() {
			c := s.open(n)
			s.equal(s.leftOut(n), true)
			s.sh(c.Dir, fmt.Sprintf("echo %d > a.txt", n))
			branch := fmt.Sprintf("baton/%d-fix-sign-up", n)
			s.equal(s.save(n), core.Changes{Branch: branch, Files: 1, Added: 1, Removed: 1})
			s.equal(s.sh(s.repo, "git show "+branch+":a.txt; git log -1 --format=%an "+branch), fmt.Sprint(n, " Backend"))
			s.equal(s.open(n), core.Checkout{Dir: c.Dir})
		})
	}
	wg.Wait()
	s.equal(s.Held(s.w), []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
}

func TestWhatAgentsDoWithGit(t *testing.T) {
	const commitLogin = "echo x > login.txt; git add login.txt; git commit -qm login"
	for name, tt := range map[string]struct{ script, files string }{
		"stages":                    {"echo x > cart.txt; git add cart.txt", "a.txt cart.txt early"},
		"commits":                   {commitLogin, "a.txt early login.txt"},
		"switches branch":           {"git switch -qc login; " + commitLogin + "; echo x > more", "a.txt early login.txt more"},
		"switches to an old commit": {"git switch -q --detach main; " + commitLogin, "a.txt login.txt"},
		"starts an orphan":          {"git checkout -q --orphan new; echo x > more", "a.txt early more"},
		"renames the branch":        {"git branch -m mine; " + commitLogin, "a.txt early login.txt"},
		"resets":                    {"git reset -q --hard main", "a.txt"},
		"untracks a file":           {"git rm -q --cached a.txt", "a.txt early"},
		"turns a file to a folder":  {"rm a.txt; mkdir a.txt; echo x > 'a.txt/-b *'", "a.txt/-b * early"},
		"turns it into a link":      {"rm a.txt early; ln -s /nowhere a.txt", "a.txt"},
		"runs git init":             {"rm .git; git init -q; echo x > more", "a.txt early more"},
		"leaves a lock":             {"echo x > more; touch \"$(git rev-parse --git-dir)/index.lock\"", "a.txt early more"},
		"is pruned":                 {"echo x > more; rm -r \"$(git rev-parse --git-dir)\"", "a.txt early more"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, firstCommit)
			defer s.untouched()()
			dir := s.open(1).Dir
			s.sh(dir, "echo x > early")
			s.save(1)
			early := s.sh(dir, "git rev-parse HEAD")
			s.sh(dir, tt.script)
			s.save(1)
			s.equal(s.files(1), ".gitignore "+tt.files)
			s.equal(s.sh(dir, "git branch --show-current; git status --short"), "baton/1-fix-sign-up")
			s.contains(s.sh(dir, "git rev-list --all"), early)
		})
	}
}

func TestNoProgramOfTheRepositoryRuns(t *testing.T) {
	s := newShop(t, firstCommit)
	defer s.untouched()()
	s.sh(s.open(1).Dir, `printf '#!/bin/sh\ntouch "%s/ran"\ncat' "$HOME" > ~/mark; chmod +x ~/mark; mkdir ~/hooks
		git init -q inner; (cd inner; echo '* filter=in' > .gitattributes; git add -A; git commit -qm in); git add inner 2>&1
		git -C inner config filter.in.clean ~/mark; touch -t 203001010000 inner/.gitattributes
		common=$(git rev-parse --git-common-dir)
		for hook in pre-commit post-commit post-checkout post-index-change reference-transaction; do cp ~/mark ~/hooks/$hook; done
		for key in core.fsmonitor gpg.program diff.external diff.x.textconv filter.x=y.clean filter.x=y.smudge; do git config $key ~/mark; done
		git config core.hooksPath ~/hooks; git config commit.gpgSign true; git config core.worktree "$common/.."
		echo '* filter=x=y diff=x' > .gitattributes; echo two > a.txt; echo "gitdir: $common" > .git`)
	s.equal(s.save(1).Files, 3)
	s.contains(must(s.Diff(t.Context(), s.w, ref(1))), "+two")
	s.equal(errors.Is(s.Release(t.Context(), s.w, ref(1)), ErrKept), true)
	s.w.Base = "baton/1-fix-sign-up"
	dir := s.open(2).Dir
	s.equal(exists(s.home+"/ran"), false)

	s.w.TrustRepoConfig = true
	s.sh(dir, "echo three > a.txt")
	s.save(2)
	s.equal(exists(s.home+"/ran"), true)
}

func TestAFilterIsNoticedWhereverItIsAdded(t *testing.T) {
	for name, tt := range map[string]struct{ before, add string }{
		"the repository's config": {"true", "git config"},
		"the worktree's config":   {"git config extensions.worktreeConfig true", "git config --worktree"},
		"an included file":        {"git config Include.path ~/more", "git config -f ~/more"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, firstCommit+"; "+tt.before)
			dir := s.open(1).Dir
			s.save(1)
			s.sh(dir, tt.add+` filter.x.clean "touch '$HOME/ran'; cat"; echo '* filter=x' > .gitattributes`)
			s.equal([]any{s.save(1).Files, exists(s.home + "/ran")}, []any{1, false})
		})
	}
}

func TestAnEditInTheSecondOfTheCheckoutIsSeen(t *testing.T) {
	s := newShop(t, firstCommit)
	must(s.Spare(t.Context(), s.w))
	s.equal(os.WriteFile(s.open(1).Dir+"/a.txt", []byte("two\n"), 0o600), nil)
	s.equal(s.save(1).Files, 1)
}

func TestReleaseAndReturn(t *testing.T) {
	s := newShop(t, "echo 'env > ~/env; echo base >> .env' | sed \"s|~|$HOME|\" > setup.sh; "+firstCommit+"; echo secret > .env; mkdir conf; echo x > conf/a.local")
	s.w.Copy, s.w.Setup = []string{".env", "**/*.local", "a.txt"}, []string{"sh", "setup.sh"}
	c := s.open(1)
	s.equal([]any{len(c.Notes), s.leftOut(1)}, []any{0, false})
	s.equal(s.sh(c.Dir, "cat .env conf/a.local; grep -c made-up-token ~/env || true"), "secret base x 0")
	s.sh(c.Dir, "rm .gitignore; git add -f .env; echo 'echo agent >> .env' > setup.sh; echo x > conf/new")
	s.release(1)
	s.equal(s.files(1), "a.txt conf/new setup.sh")
	s.equal([]any{exists(c.Dir), len(s.Held(s.w))}, []any{false, 0})
	s.contains(must(s.Diff(t.Context(), s.w, ref(1))), "conf/new")

	s.start()
	s.equal(s.open(1), c)
	s.equal(s.sh(c.Dir, "cat .env conf/new; git branch --show-current"), "secret base x baton/1-fix-sign-up")

	s.sh(s.home, "rm -rf '"+c.Dir+"'")
	s.equal(s.open(1), c)
	s.equal(s.sh(c.Dir, "cat conf/new"), "x")

	s.release(1)
	s.sh(s.repo, "git switch -q baton/1-fix-sign-up")
	s.sh(s.open(1).Dir, "echo x > later")
	s.equal(s.save(1).Branch, "baton/1-fix-sign-up-2")
	s.equal(s.files(1), "a.txt conf/new setup.sh")

	s.release(1)
	s.sh(s.repo, "git branch -qD baton/1-fix-sign-up-2")
	s.contains(s.open(1).Notes, "is gone")
}

func TestIgnoredWorkComesBackWithItsWorktree(t *testing.T) {
	s := newShop(t, firstCommit+"; printf 'reports/\\n*.local\\nnode_modules\\n' >> .gitignore; git commit -qam more; echo old > .env")
	s.w.Copy, s.w.Setup = []string{".env"}, []string{"sh", "-c", "mkdir conf; echo default > conf/a.local"}
	dir := s.open(1).Dir
	s.sh(dir, `mkdir -p reports/q1 conf node_modules; echo sums > reports/q1/x.csv; echo mine > conf/a.local; ln -s ~ home.local
		mkdir reports/cache; touch node_modules/x reports/cache/CACHEDIR.TAG; cd reports/q1; touch $(seq 1001)`)
	s.release(1)
	s.sh(s.repo, "echo new > .env")
	s.Forget(s.w, time.Now().Add(-time.Hour))

	s.start()
	s.open(1)
	s.equal(s.sh(dir, "cat reports/q1/x.csv conf/a.local .env; readlink home.local; ls . reports; ls reports/q1 | wc -l"),
		"sums mine new "+s.home+" .: a.txt conf home.local reports reports: q1 1002")

	s.release(1)
	s.w.Setup = []string{"sh", "-c", "ln -s '" + s.repo + "' reports"}
	s.contains(s.open(1).Notes, "could not be brought back")
	s.equal(s.sh(s.home, "cat data/*/shop/ignored/*/reports/q1/x.csv; ls '"+s.repo+"'"), "sums a.txt")

	s.w.Setup = nil
	s.release(1)
	s.Forget(s.w, time.Now().Add(time.Hour))
	s.equal(s.sh(s.open(1).Dir, "ls"), "a.txt")
}

func TestBranchFollowsTheTitle(t *testing.T) {
	const stays = "baton/1-fix-sign-up"
	for name, tt := range map[string]struct {
		title, script, told, branch string
		release                     bool
	}{
		"deleted":           {title: core.DeletedTitle, told: "baton/1", branch: "baton/1"},
		"edited":            {title: "Fix sign", told: "baton/1-fix-sign", branch: "baton/1-fix-sign"},
		"released":          {title: core.DeletedTitle, release: true, told: "baton/1", branch: "baton/1"},
		"in the same words": {title: "fix sign up", branch: stays},
		"pushed":            {title: core.DeletedTitle, script: "git update-ref refs/remotes/origin/" + stays + " HEAD", branch: stays},
		"in a rebase":       {title: core.DeletedTitle, script: "mkdir $(echo .git/worktrees/*)/rebase-merge", branch: stays},
		"checked out":       {title: core.DeletedTitle, release: true, script: "git switch -q " + stays, branch: stays},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, firstCommit)
			dir := s.open(1).Dir
			s.sh(dir, "echo x > early")
			s.save(1)
			s.sh(dir, "echo x > own; git add own; git commit -qm own; echo x > loose")
			if tt.release {
				s.release(1)
			}
			s.sh(s.repo, tt.script)
			retitled := core.IssueRef{Number: 1, Title: tt.title}
			s.equal(must(s.Retitle(t.Context(), s.w, retitled)), tt.told)
			s.equal(must(s.Retitle(t.Context(), s.w, retitled)), "")
			s.equal(s.sh(s.repo, "git branch --format='%(refname:short)'"), tt.branch+" main")
			if tt.told != "" {
				s.equal(s.sh(s.home, "grep -rl fix-sign-up . || true"), "")
				must(s.Open(t.Context(), s.w, retitled))
				s.equal(s.sh(dir, "git branch --show-current"), tt.branch)
				s.save(1)
				s.equal(s.sh(s.repo, "git ls-tree --name-only "+tt.branch), ".gitignore a.txt early loose own")
			}
		})
	}
}

func TestEmptyBranchIsRemoved(t *testing.T) {
	s := newShop(t, firstCommit+"; git branch baton")
	dir := s.open(1).Dir
	s.equal(s.save(1), core.Changes{Branch: "baton-1-fix-sign-up"})
	s.release(1)
	s.equal(s.sh(s.repo, "git branch; git worktree list | wc -l"), "baton * main 1")
	s.equal(s.open(1).Dir, dir)
}

func TestWorkThatCannotBeCommittedIsKept(t *testing.T) {
	for name, script := range map[string]string{
		"a repository of its own": "git init -q app; echo x > app/f",
		"an edit in a submodule":  "echo x >> lib/l.txt",
		"a commit in a submodule": "cd lib; echo x >> l.txt; git commit -qam more",
		"a merge with conflicts":  "git switch -qc x; echo x > a.txt; git commit -qam x; git switch -q -; echo y > a.txt; git commit -qam y; git merge x || true",
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, withSubmodule)
			dir := s.open(1).Dir
			s.sh(dir, script)
			s.equal(errors.Is(s.Release(t.Context(), s.w, ref(1)), ErrKept), true)
			s.equal(s.sh(dir, "ls a.txt"), "a.txt")
		})
	}
}

const withSubmodule = `git init -q ~/lib; (cd ~/lib; echo lib > l.txt; git add -A; git commit -qm lib)
	git -c protocol.file.allow=always submodule -q add ~/lib lib; rm -rf ~/lib; ` + firstCommit

func TestWorkThatNoCheckpointHoldsIsToldOnce(t *testing.T) {
	for name, tt := range map[string]struct{ start, work string }{
		"a new repository": {firstCommit, "git init -q lib; cd lib; echo x > x; git add x; git commit -qm x"},
		"a submodule":      {withSubmodule, "echo more >> lib/l.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, tt.start)
			dir := s.open(1).Dir
			s.save(1)
			s.equal(len(s.open(1).Notes), 0)
			s.sh(dir, tt.work)
			s.save(1)
			s.contains(s.open(1).Notes, "`lib` is a repository of its own")
			s.save(1)
			s.equal(len(s.open(1).Notes), 0)
		})
	}
}

func TestOrdinaryRepositories(t *testing.T) {
	for name, tt := range map[string]struct{ script, sub, base, look, want string }{
		"no commits":    {script: "true", look: "ls", want: ""},
		"detached HEAD": {script: firstCommit + "; git switch -q --detach; echo two > a.txt; git commit -qam two", look: "cat a.txt", want: "two"},
		"base":          {script: firstCommit + "; git tag v1; echo two > a.txt; git commit -qam two", base: "v1", look: "cat a.txt", want: "one"},
		"subfolder":     {script: "mkdir -p apps/웹; echo x > apps/웹/w; " + firstCommit, sub: "apps/웹", look: "ls", want: "w"},
		"submodule":     {script: withSubmodule, look: "cat lib/l.txt; git status --short", want: "lib"},
		"a worktree":    {script: firstCommit + "; git worktree add -q ../other; cd ../other; echo two > a.txt; git commit -qam two", sub: "../other", look: "cat a.txt", want: "two"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, tt.script)
			defer s.untouched()()
			s.w.Dir, s.w.Base = filepath.Join(s.repo, tt.sub), tt.base
			s.equal(s.Check(t.Context(), s.w).Problem, "")
			c := s.open(1)
			s.equal([]any{len(c.Notes), s.leftOut(1)}, []any{0, false})
			s.equal(s.sh(c.Dir, tt.look+"; echo x > new"), tt.want)
			s.equal(s.save(1).Files, 1)
			s.release(1)
			s.equal(s.open(1), c)
			s.equal(s.sh(c.Dir, "cat new"), "x")
		})
	}
}

func TestFailuresAreShown(t *testing.T) {
	s := newShop(t, firstCommit+"; mkdir notes")
	s.w.Setup = []string{"sh", "-c", "echo no lockfile; exit 3"}
	s.contains(s.open(1).Notes, "exit status 3. The agents go on without it; correct `setup` in the config.\n```\nno lockfile\n```")
	_, err := s.Spare(t.Context(), s.w)
	s.contains(err, "`setup` failed")

	s.w.Base = "nope"
	_, err = s.Open(t.Context(), s.w, ref(2))
	s.contains(err, "no branch, tag or commit `nope`; fetch it")
	s.contains(s.Check(t.Context(), s.w).Cure, "fetch it")

	s.w.Base, s.w.Dir = "", s.repo+"/notes"
	s.contains(s.Check(t.Context(), s.w).Problem, "not committed")
	s.contains(s.open(3).Notes, "not committed")
}

func TestRequiredFilterIsNotPassedOver(t *testing.T) {
	s := newShop(t, firstCommit+"; git config filter.crypt.clean cksum; git config filter.crypt.required true")
	s.sh(s.open(1).Dir, "echo 'key filter=crypt' > .gitattributes; echo plain > key")
	_, err := s.Checkpoint(t.Context(), s.w, ref(1), "Backend")
	s.contains(err, "trust_repo_config")
	s.equal(s.files(1), ".gitignore a.txt")
}

func TestDataInsideTheCheckout(t *testing.T) {
	s := newShop(t, firstCommit+"; mkdir data; echo x > data/baton.db; echo x > .env")
	s.root, s.w.Copy = s.repo+"/data/worktrees", []string{"**/.env"}
	s.open(1)
	c := s.open(2)
	s.equal([]any{len(c.Notes), s.leftOut(1)}, []any{0, false})
	s.equal(s.sh(c.Dir, "find . -name .env"), "./.env")
	s.equal(s.sh(s.repo, "git status --short -uall"), "?? data/baton.db")
}

func TestWithoutIsolation(t *testing.T) {
	s := newShop(t, firstCommit)
	for _, w := range []*core.Workspace{{Name: "plain", Dir: s.home}, {Name: "shared", Dir: s.repo, Shared: true}} {
		s.w = w
		s.equal([]any{s.Isolated(w), s.open(1), s.save(1)}, []any{false, core.Checkout{Dir: w.Dir}, core.Changes{}})
		s.release(1)
	}
}

func TestDiffIsCut(t *testing.T) {
	s := newShop(t, firstCommit)
	s.sh(s.open(1).Dir, "head -c 11000000 /dev/zero | tr '\\0' x > big")
	s.save(1)
	s.equal(len(must(s.Diff(t.Context(), s.w, ref(1)))), core.MaxAnswerBytes)
}

func TestSpareIsTakenOnlyIfCurrent(t *testing.T) {
	for name, tt := range map[string]struct {
		script string
		setup  []string // from the script on
		always []string // the same, from the start
		taken  bool
	}{
		"nothing changed":            {taken: true},
		"refs packed":                {script: "git pack-refs --all", taken: true},
		"a new commit":               {script: "git mv a.txt b.txt; echo two > a.txt; git add a.txt; git commit -q -m two", taken: true},
		"and packed":                 {script: "git commit -q --allow-empty -m two; git pack-refs --all", taken: true},
		"another branch":             {script: "git switch -q other", taken: true},
		"a copied file is committed": {script: "git add -f .env; git commit -q -m two", taken: true},
		"a new commit under setup":   {script: "git commit -q --allow-empty -m two", always: []string{"true"}},
		"new attributes":             {script: "mkdir sub; echo '* text eol=crlf' > sub/.gitattributes; git add sub; git commit -q -m two"},
		"new attributes at the top":  {script: "echo '*.bat text eol=crlf' > .gitattributes; git add .gitattributes; git commit -q -m two"},
		"a copied file":              {script: "echo other > .env"},
		"another setup":              {setup: []string{"true"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, firstCommit+"; git branch other; git commit -q --allow-empty -m more; echo one > .env")
			s.w.Copy, s.w.Setup = []string{".env"}, tt.always
			spare := must(s.Spare(t.Context(), s.w))
			s.equal(must(s.Spare(t.Context(), s.w)), spare)
			s.sh(s.repo, tt.script+"\necho mine >> a.txt")
			s.w.Setup = append(tt.always, tt.setup...)
			c := s.open(1)
			s.equal(c.Dir == spare, tt.taken)
			const look = "git rev-parse HEAD; cat .env; ls; git ls-files"
			s.equal(s.sh(c.Dir, look+"; echo x > new"), s.sh(s.repo, look))
			s.equal(s.save(1), core.Changes{Branch: "baton/1-fix-sign-up", Files: 1, Added: 1})
			s.equal(s.leftOut(1), true)
			s.sh(c.Dir, "echo y >> .env")
			s.equal(s.save(1).Files == 1, s.sh(s.repo, "git ls-files .env") != "")
		})
	}
}

func TestTheWayToTheModelNeedsNoGit(t *testing.T) {
	s := makeShop(t, firstCommit)
	dir := s.open(1).Dir
	must(s.Spare(t.Context(), s.w))
	t.Setenv("PATH", "")
	s.equal(s.open(1).Dir, dir)
	s.equal(must(s.Open(t.Context(), s.w, ref(2))).New, true)
	s.contains(s.Check(t.Context(), s.w).Problem, "git is not installed")
}

func TestCrash(t *testing.T) {
	s := newShop(t, firstCommit)
	// One spare was just taken and has no branch yet; another was waiting.
	taken := must(s.Spare(t.Context(), s.w))
	s.equal((&issue{space: s.space(s.w), IssueRef: ref(1)}).adopt(s.space(s.w).swapSpare(nil)), nil)
	s.sh(taken, `echo x > edit; touch "$(git rev-parse --git-dir)/index.lock"`)
	s.sh(s.repo, "mkdir -p .git/refs/heads/baton; touch .git/refs/heads/baton/1-fix-sign-up.lock")
	left := must(s.Spare(t.Context(), s.w))
	dying := s.space(s.w)

	s.start()
	s.open(2)
	s.equal(exists(left), true) // its owner still lives
	s.equal(dying.swapSpare(nil).claim.Close(), nil)

	s.start()
	s.equal(s.open(1).Dir, taken)
	s.equal(s.sh(taken, "git add edit; git branch --show-current"), "baton/1-fix-sign-up")
	s.equal(s.save(1).Files, 1)
	must(s.Spare(t.Context(), s.w))
	s.DropSpare(t.Context(), s.w)
	s.equal(len(must(os.ReadDir(filepath.Dir(left)))), 2)
	s.equal(s.sh(s.repo, "git worktree list | wc -l"), "3")
}

func TestSlug(t *testing.T) {
	for title, want := range map[string]string{
		"@QA":              "",
		"@작가 가입 오류 고쳐 주세요": "-가입-오류-고쳐-주세요",
		"../a.lock ~^:*":   "-a-lock",
		"one two three four five six seven eight nine": "-one-two-three-four-five-six-seven-eight",
	} {
		if got := slug(title); got != want {
			t.Errorf("%q: got %q, want %q", title, got, want)
		}
	}
}
