package archive

import (
	"bufio"
	"fmt"
	"strings"

	"baton/core/markdown"
	"baton/store"
)

// quoter makes a comment a quotation, so that neither its headings nor an open fence reach beyond it.
var quoter = strings.NewReplacer("\r\n", "\n> ", "\r", "\n> ", "\n", "\n> ")

func writeMarkdown(db *store.File, i *store.Issue, out *bufio.Writer) error {
	const minute = "2006-01-02 15:04 MST"
	fmt.Fprintf(out, "# %s #%d: %s\n\n%s · %s · opened %s", words(i.Workspace), i.Number, words(i.Title), i.Status, i.Platform, utc(i.OpenedAt).Format(minute))
	if i.CostUSD > 0 {
		fmt.Fprintf(out, " · $%.2f", i.CostUSD)
	}
	fmt.Fprint(out, "\n\n")
	return db.EachComment(i.ID, func(c *store.Comment) error {
		files, err := db.Attachments(c)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "## %s (%s), %s\n\n> ", words(c.Author), c.Kind, utc(c.SentAt).Format(minute))
		_, _ = quoter.WriteString(out, c.Body)
		for _, file := range files {
			fmt.Fprintf(out, "\n\nAttached: %s", words(file.Name))
		}
		_, err = out.WriteString("\n\n")
		return err
	})
}

func words(text string) string { return markdown.Escape(strings.Join(strings.Fields(text), " ")) }
