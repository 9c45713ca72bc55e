package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is one mistake in the config or the environment.
type Problem struct {
	File        string // "environment" for a variable that no file set
	Line        int    // 0 if no one line is at fault
	Cause, Cure string
}

// Place is "file:line".
func (p Problem) Place() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problems is every mistake that was found, by file and line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = fmt.Sprintf("%s: %s; %s", p.Place(), p.Cause, p.Cure)
	}
	return strings.Join(lines, "\n")
}

// reader gathers problems, so that reading goes on past each.
type reader struct {
	file     string // as the user named it
	dir      string // where relative paths start
	environ  []string
	dotenv   dotenv
	tables   []*table
	problems Problems
	includes []string
}

func (r *reader) fail(line int, cause, cure string) {
	r.report(Problem{r.file, line, cause, cure})
}

func (r *reader) report(p Problem) {
	p.Cause, p.Cure = r.mask(p.Cause), r.mask(p.Cure)
	r.problems = append(r.problems, p)
}

func (r *reader) result(c *Config) (*Config, error) {
	if len(r.problems) == 0 {
		c.Environ = r.environ
		return c, nil
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return nil, slices.Compact(r.problems)
}

// suggest offers the choice that word is a slip for, or else all of them.
func suggest(word string, choices []string) string {
	word = strings.ToLower(word)
	best, least := "", min(len(word)/3+2, 4)
	for _, choice := range choices {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(choice)); d < least {
			best, least = choice, d
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + strings.Join(choices, ", ")
}
