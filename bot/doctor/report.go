package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"baton/core"
)

// Faults counts the findings that have a problem.
func Faults(findings []core.Finding) (n int) {
	for _, f := range findings {
		if f.Problem != "" {
			n++
		}
	}
	return n
}

// WriteText writes the findings for a person.
func WriteText(w io.Writer, findings []core.Finding) error {
	var b strings.Builder
	for _, f := range findings {
		if f.Problem == "" {
			fmt.Fprintf(&b, "ok    %s\n", f.Subject)
		} else {
			fmt.Fprintf(&b, "FAIL  %s\n      %s\n      cure: %s\n", f.Subject, strings.ReplaceAll(f.Problem, "\n", "\n      "), f.Cure)
		}
	}
	if Faults(findings) == 0 {
		b.WriteString("\nAll is well.\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteJSON writes the findings for a program.
func WriteJSON(w io.Writer, findings []core.Finding) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(struct {
		OK       bool           `json:"ok"`
		Findings []core.Finding `json:"findings"`
	}{Faults(findings) == 0, findings})
}
