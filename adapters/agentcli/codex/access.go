package codex

import (
	_ "embed"
	"os"
	"path/filepath"
	"strings"

	"baton/adapters/agentcli/driver"
	"baton/core"
)

// hiddenFiles is for the model, which would take a hidden file for a missing one.
const hiddenFiles = "Your sandbox shows only the repository, the thread's files and the system's own folders. " +
	"Other files, such as tools and caches in the home folder, seem missing there and cannot be written. " +
	"Where approvals are on, ask to run a command that needs them outside the sandbox."

//go:embed prepare.sh
var prepare string

// confine gives a thread its access level. The profile lists what may be read
// and denies nothing, since one denial keeps even approved commands off the network.
func (s *session) confine(thread *threadParams) error {
	// The person's settings may name a model as the reviewer.
	thread.ApprovalPolicy, thread.Reviewer = "never", "user"
	if s.Agent.Access == core.Full {
		thread.Permissions = ":danger-full-access"
		return nil
	}
	own, err := s.call("command/exec", execParams{[]string{"/bin/sh", "-c", prepare}, "/", ":danger-full-access"})
	if err != nil {
		return err
	}
	needed, searchPath, _ := strings.Cut(own.Stdout, "\nPATH=")
	files := map[string]string{":minimal": "read", ":workspace_roots": "read"}
	for _, path := range append(strings.Split(needed, "\n"), repository(s.Dir)...) {
		if filepath.IsAbs(path) && !strings.ContainsAny(path, "*?[]") { // it refuses what looks like a pattern
			files[path] = "read"
		}
	}
	if s.Agent.Access == core.Edit {
		thread.ApprovalPolicy = "on-request"
		files[":workspace_roots"], files[":slash_tmp"], files[":tmpdir"] = "write", "write", "write"
	}
	thread.Roots = []string{s.Dir}
	if s.FilesDir != "" {
		thread.Roots = append(thread.Roots, s.FilesDir)
	}
	thread.Permissions, thread.Instructions = "baton", strings.TrimSpace(hiddenFiles+"\n\n"+thread.Instructions)
	thread.Config = &overrides{Profile: thread.Permissions, Files: files, Path: strings.TrimSuffix(searchPath, "\n")}
	return nil
}

// repository returns what git reads beyond dir: the top of the repository, and the history of a worktree.
func repository(dir string) (paths []string) {
	dirs := driver.UpToRepository(dir)
	top := dirs[len(dirs)-1]
	if len(dirs) > 1 {
		paths = append(paths, top)
	}
	if own := pathIn(top, ".git", "gitdir: "); own != "" {
		paths = append(paths, own, pathIn(own, "commondir", ""))
	}
	return paths
}

// pathIn returns the git folder that one of git's files names after a prefix, or "".
func pathIn(dir, name, prefix string) string {
	text, err := os.ReadFile(filepath.Join(dir, name))
	path, ok := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
	if err != nil || !ok {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if _, err := os.Stat(filepath.Join(path, "HEAD")); err != nil {
		return ""
	}
	return path
}
