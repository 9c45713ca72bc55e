package command

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"baton/core/schedule/when"
)

// synonyms are what people type for a command's name.
var synonyms = map[string]string{
	"": "help", "agent": "agents", "issue": "issues", "schedules": "schedule",
	"schedule ": "schedule list", "schedule ls": "schedule list", "schedule help": "help", "schedule history": "schedule show",
	"schedule create": "schedule add", "schedule unpause": "schedule resume", "schedule delete": "schedule remove", "schedule rm": "schedule remove",
}

var inWorkspace = regexp.MustCompile(`^(?i)[\s\pZ]*in[\s\pZ]+(?:["“]([^"”]+)["”]|([^\s\pZ]+))`)

// readLine turns "[in WORKSPACE] NAME ARGUMENTS" into what a platform with native options would send.
func readLine(line string) (name string, o options) {
	if m := inWorkspace.FindStringSubmatch(line); m != nil {
		o, line = o.with(workspaceOption, m[1]+m[2]), line[len(m[0]):]
	}
	word, rest := cutWord(line)
	usual := func(name string) string { name = strings.ToLower(name); return cmp.Or(synonyms[name], name) }
	if name = usual(word); name == "schedule" {
		word, rest = cutWord(rest)
		name = usual("schedule " + word)
	}
	if cmd := named(name); cmd != nil {
		o = append(o, cmd.read(rest)...)
	}
	return name, o
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

func readNothing(string) options { return nil }

func readAs(name string) func(string) options {
	return func(line string) options { return options{}.with(name, line) }
}

var pageAtEnd = regexp.MustCompile(`(?i)(?:^|\s)page (\d+)$`)

func readPaged(name string) func(string) options {
	return func(line string) (o options) {
		if m := pageAtEnd.FindStringSubmatch(line); m != nil {
			o, line = o.with(pageOption, m[1]), strings.TrimSuffix(line, m[0])
		}
		return o.with(name, line)
	}
}

func readNumbered(readRest func(string) options) func(string) options {
	return func(line string) options {
		number, rest := cutWord(line)
		return readRest(rest).with(scheduleOption, number)
	}
}

var switches = map[string]string{quiet: postOption, always: postOption, skipMissed: missedOption, runMissed: missedOption}

// readFields reads "[WHEN] [@Agent [PROMPT]]" or "prompt PROMPT", with switches anywhere before the agent.
func readFields(line string) (o options) {
	isSwitch := func(word string) bool {
		word = strings.ToLower(strings.TrimLeft(word, "-–—")) // phones turn "--" into a dash
		if switches[word] != "" {
			o = o.with(switches[word], word)
		}
		return switches[word] != ""
	}
	word, rest := cutWord(line)
	for ; isSwitch(word); word, rest = cutWord(rest) {
		line = rest
	}
	if strings.EqualFold(strings.TrimSuffix(word, ":"), promptOption) {
		return o.with(promptOption, rest)
	}

	head, call := when.Cut(line)
	var time []string
	for word := range strings.FieldsSeq(head) {
		if !isSwitch(word) {
			time = append(time, word)
		}
	}
	agent, prompt := cutWord(call)
	// A quote that opens the agent's name has been left at the end of the time.
	time = slices.DeleteFunc(time, func(word string) bool { return strings.Trim(word, when.Quotes) == "" })
	return o.with(whenOption, strings.Join(time, " ")).with(agentOption, strings.TrimRight(agent, ",:"+when.Quotes)).with(promptOption, prompt)
}
