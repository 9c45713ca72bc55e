package codex

import (
	"cmp"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/adapters/agentcli/driver"
	"baton/core"
)

// hiddenFiles is for the model, which would take a hidden file for a missing one.
const hiddenFiles = "Your sandbox shows only the repository, the thread's files and the system's own folders. " +
	"Other files, such as tools and caches in the home folder, seem missing there and cannot be written. "

const askToLeave = "Where approvals are on, ask to run a command that needs them outside the sandbox."

// askForMore replaces askToLeave where a denial keeps even approved commands in the sandbox.
const askForMore = "baton's own files are closed to you, so no command can leave the sandbox. " +
	"If you need the network or a hidden path, ask for it with request_permissions."

const read, write, deny = "read", "write", "deny"

//go:embed prepare.sh
var prepare string

// confine gives a thread its access level, as a profile that lists what may be read and written.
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
	needed, searchPath, _ := strings.Cut(strings.TrimSuffix(own.Stdout, "\n"), "\nPATH=")
	config := &overrides{Profile: "baton", Path: searchPath, Files: map[string]string{":minimal": read, ":workspace_roots": read}}
	shown := slices.DeleteFunc(append(strings.Split(needed, "\n"), repository(s.Dir)...),
		func(path string) bool { return !filepath.IsAbs(path) || isPattern(path) })
	for _, path := range shown {
		config.Files[path] = read
	}

	thread.Roots = []string{s.Dir}
	if s.FilesDir != "" {
		thread.Roots = append(thread.Roots, s.FilesDir)
	}
	var writable []string
	if s.Agent.Access == core.Edit {
		thread.ApprovalPolicy, config.Files[":workspace_roots"], writable = "on-request", write, thread.Roots
		if err := s.openTemp(config); err != nil {
			return err
		}
	}
	denied, err := s.hidePrivate(config.Files, append(shown, thread.Roots...), writable)
	advice := askToLeave
	if denied && s.Agent.Access == core.Edit {
		advice, config.CanAsk = askForMore, true
	}
	thread.Permissions, thread.Config = config.Profile, config
	thread.Instructions = strings.TrimSpace(hiddenFiles + advice + "\n\n" + thread.Instructions)
	return err
}

// openTemp opens /tmp and TMPDIR. One that holds baton's files stays hidden, which needs no denial.
func (s *session) openTemp(config *overrides) error {
	if !s.holdsPrivate("/tmp") {
		config.Files[":slash_tmp"] = write
	}
	if !s.holdsPrivate(cmp.Or(s.Env.Get("TMPDIR"), "/tmp")) {
		config.Files[":tmpdir"] = write
	} else if s.FilesDir != "" {
		config.Temp = filepath.Join(s.FilesDir, "tmp")
		if err := os.MkdirAll(config.Temp, 0o700); err != nil {
			return s.CLI.Broken("has no folder for temporary files.", "Remove what is in its place.", err.Error())
		}
	}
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
