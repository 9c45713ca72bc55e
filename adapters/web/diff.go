package web

import (
	"net/http"
	"regexp"
	"strings"

	"baton/adapters/web/api"
	"baton/core/markdown"
	"baton/store"
)

const shownDiff = 512 << 10

func (s *Server) diff(r *http.Request) (*store.Issue, string, error) {
	row, err := s.issueAt(r)
	if err != nil {
		return nil, "", err
	}
	w, err := s.workspaceNamed(row.Workspace)
	if err != nil {
		return nil, "", err
	}
	if !s.Workspaces.Isolated(w) {
		return nil, "", api.Errorf(http.StatusConflict, "This workspace's issues share one folder, so an issue has no diff of its own.")
	}
	patch, err := s.Workspaces.Diff(r.Context(), w, row.Ref())
	if err != nil {
		return nil, "", api.Errorf(http.StatusConflict, "The diff could not be made: %s", markdown.Escape(s.Desk.Secrets.Safe(err.Error())))
	}
	return row, s.Desk.Secrets.Hide(patch), nil
}

func (s *Server) patch(w http.ResponseWriter, r *http.Request) error {
	_, patch, err := s.diff(r)
	if err != nil {
		return err
	}
	return serveText(w, r, strings.NewReader(patch))
}

type diffView struct {
	Issue api.Issue
	Files []*diffFile
	Cut   bool
}

type diffFile struct {
	Name           string
	Added, Removed int
	Lines          []diffLine
	inHunk         bool
}

type diffLine struct{ Class, Text string }

var newName = regexp.MustCompile(`^.* "?b/(.*?)"?$`)

func (s *Server) diffPage(r *http.Request) (diffView, error) {
	row, patch, err := s.diff(r)
	if err != nil {
		return diffView{}, err
	}
	v := diffView{Issue: s.issueOf(row), Cut: len(patch) > shownDiff}
	file := new(diffFile)
	for line := range strings.Lines(markdown.Clean(markdown.Head(patch, shownDiff))) {
		line = strings.TrimSuffix(line, "\n")
		class := ""
		switch {
		case strings.HasPrefix(line, "diff --git "):
			file = &diffFile{Name: newName.ReplaceAllString(line, "$1")}
			v.Files = append(v.Files, file)
			continue
		case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, "Binary "), strings.HasPrefix(line, "rename "):
			class = "hunk"
		case !file.inHunk || line == "":
			continue
		case line[0] == '+':
			class, file.Added = "added", file.Added+1
		case line[0] == '-':
			class, file.Removed = "removed", file.Removed+1
		}
		file.inHunk = file.inHunk || strings.HasPrefix(line, "@@")
		file.Lines = append(file.Lines, diffLine{class, line})
	}
	return v, nil
}
