package when

import (
	"strings"
	"testing"
	"time"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	seoul = must(time.LoadLocation("Asia/Seoul"))
	now   = time.Date(2027, 1, 6, 14, 0, 7, 0, seoul) // a Wednesday
)

func firings(r Rule, after time.Time, n int, layout string) string {
	var times []string
	for at := r.Next(after); !at.IsZero() && len(times) < n; at = r.Next(at) {
		times = append(times, at.Format(layout))
	}
	return strings.Join(times, ", ")
}

// Each row's spellings are separated by "|".
var spellings = []struct{ texts, words, next string }{
	{"daily 9:00|Every Day at 9am|9:00 daily|DAILY AT 9|everyday 09.00|“daily 9 a.m.”|0 9 * * *|`0 9 \\* \\* \\*`|0 9 * * 1-7|0 9 ? * *|@daily 9:00|daily\u00a0９：００",
		"every day at 09:00", "01-07 09:00, 01-08 09:00"},
	{"weekdays 9:00|weekdays at 9am|every weekday 9:00|mon-fri 9:00|Monday to Friday at 9:00|mon–fri 9am|0 9 * * MON-FRI|'0 9 * * 1-5'|9am on business days|daily 9:00 on weekdays",
		"every weekday at 09:00", "01-07 09:00, 01-08 09:00"},
	{"every monday 14:30|mondays at 2:30pm|weekly on Mon 14:30|every week on monday at 14:30|30 14 * * 1", "every Monday at 14:30", "01-11 14:30, 01-18 14:30"},
	{"mon, wed &amp; fri 15:00|mon/wed/fri 3 PM|every mon,wed,fri 15:00", "every Monday, Wednesday and Friday at 15:00", "01-06 15:00, 01-08 15:00"},
	{"weekends noon|0 12 * * 6,7|0 12 * * SAT-SUN|sat and sun 12pm", "every Saturday and Sunday at 12:00", "01-09 12:00, 01-10 12:00"},
	{"0 9 * * FRI-SUN|0 9 * * 5-7", "every Friday, Saturday and Sunday at 09:00", "01-08 09:00, 01-09 09:00"},
	{"@weekly|0 0 * * 7|sundays 12am", "every Sunday at 00:00", "01-10 00:00, 01-17 00:00"},
	{"@daily|@MIDNIGHT|daily at midnight|0 */24 * * *", "every day at 00:00", "01-07 00:00, 01-08 00:00"},
	{"daily 9:00 and 17:30", "every day at 09:00 and 17:30", "01-06 17:30, 01-07 09:00"},
	{"monthly 1st 9:00|on the 1st of every month at 9am|first of the month 9:00|0 9 1 * *|monthly day 1 9:00", "on the 1st of every month at 09:00", "02-01 09:00, 03-01 09:00"},
	{"monthly 31st 9:00", "on the 31st of every month that has one at 09:00", "01-31 09:00, 03-31 09:00"},
	{"monthly last day 9:00|0 9 L * *", "on the last day of every month at 09:00", "01-31 09:00, 02-28 09:00"},
	{"monthly 1st and 15th 9:00|0 9 1,15 * *", "on the 1st and 15th of every month at 09:00", "01-15 09:00, 02-01 09:00"},
	{"first monday of the month 9:00|monthly 1st mon 9am|0 9 * * 1#1", "on the first Monday of every month at 09:00", "02-01 09:00, 03-01 09:00"},
	{"every second tuesday of the month 9:00", "on the second Tuesday of every month at 09:00", "01-12 09:00, 02-09 09:00"},
	{"last friday of each month 9:00|0 9 * * 5L", "on the last Friday of every month at 09:00", "01-29 09:00, 02-26 09:00"},
	{"0 9 13 * 5", "on the 13th of every month, if it is Friday, at 09:00", "08-13 09:00, 10-13 09:00"},
	{"@yearly|yearly jan 1 0:00|every 1 January at midnight", "on the 1st of January at 00:00", "01-01 00:00, 01-01 00:00"},
	{"0 9 * jun-aug mon", "every Monday in June to August at 09:00", "06-07 09:00, 06-14 09:00"},
	{"every 15m|@every 15m|Every 15 minutes|every 900s", "every 15 minutes", "01-06 14:15, 01-06 14:30"},
	{"*/15 * * * *", "every 15 minutes", "01-06 14:15, 01-06 14:30"},
	{"hourly|@hourly|every hour|@every 1h|0 * * * *", "every hour", "01-06 15:00, 01-06 16:00"},
	{"* * * * *|every minute", "every minute", "01-06 14:01, 01-06 14:02"},
	{"5,50 * * * *", "every hour at :05 and :50", "01-06 14:05, 01-06 14:50"},
	{"*/45 * * * *", "every 45 minutes", "01-06 14:15, 01-06 15:00"},
	{"*/90 * * * *", "every 1 hour 30 minutes", "01-06 15:00, 01-06 16:30"},
	{"30 */5 * * *", "every 5 hours", "01-06 15:30, 01-06 20:30"},
	{"*/45 9-17 * * *", "every day at :00 and :45 in the hours 09 to 17", "01-06 14:45, 01-06 15:00"},
	{"every 2h from 9:00 to 17:00 on weekdays|weekdays every 2 hours 9am-5pm|0 9-17/2 * * 1-5", "every 2 hours from 09:00 to 17:00, every weekday", "01-06 15:00, 01-06 17:00"},
	{"hourly 1-5pm|every hour between 13:00 and 17:00", "every hour from 13:00 to 17:00", "01-06 15:00, 01-06 16:00"},
	{"@every 1d|@every 24h|every day", "every day at 14:00:07", "01-07 14:00, 01-08 14:00"},
	{"every 3 days at 9:00", "every 3 days at 09:00", "01-07 09:00, 01-10 09:00"},
	{"every other monday 9:00|every 2 weeks on monday at 9am", "every 2 weeks on Monday at 09:00", "01-11 09:00, 01-25 09:00"},
	{"in 4s|in 4 seconds", "once, on Wednesday 6 January 2027 at 14:00:11", "01-06 14:00"},
	{"in 2h30m|in 2 hours 30 minutes|in 2 hours and 30 mins|in 2.5h", "once, on Wednesday 6 January 2027 at 16:30:07", "01-06 16:30"},
	{"in an hour", "once, on Wednesday 6 January 2027 at 15:00:07", "01-06 15:00"},
	{"tomorrow 9:00|9am tomorrow|at 9:00|thursday 9:00|in 1 day at 9:00|Thu Jan 7 9am", "once, on Thursday 7 January 2027 at 09:00", "01-07 09:00"},
	{"next wednesday 15:00", "once, on Wednesday 13 January 2027 at 15:00", "01-13 15:00"},
	{"2027-03-01 14:00|2027-03-01T14:00:00|March 1st, 2027 at 2pm|1 mar 14:00|2027/3/1 2pm", "once, on Monday 1 March 2027 at 14:00", "03-01 14:00"},
	{"daily 9:00 America/New_York|daily 9am in america/new_york|0 9 * * * (US/Eastern)|daily 9:00 utc", "every day at 09:00", "01-06 09:00, 01-07 09:00"},
}

func TestSpellings(t *testing.T) {
	for _, tt := range spellings {
		for text := range strings.SplitSeq(tt.texts, "|") {
			rule, err := Parse(text, seoul, now)
			if err != nil {
				t.Errorf("%q: %v", text, err)
				continue
			}
			for _, r := range []Rule{rule, must(Decode(rule.Encode()))} {
				if got := firings(r, now, 2, "01-02 15:04"); r.String() != tt.words || got != tt.next || r.Once() != strings.HasPrefix(tt.words, "once") {
					t.Errorf("%q: got %q, %s; want %q, %s", text, r, got, tt.words, tt.next)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for texts, want := range map[string]string{
		"|\"\"":                               "the time is missing",
		"TZ=UTC|CRON_TZ=UTC 0 9 * * *":        "without `TZ=`",
		"0 0 30 2 *":                          "no day is ever the 30th of February",
		"@every 0s|every 59s|every second":    "more often than once a minute",
		"@every -5m":                          "`-5m` is not part",
		"0 9 * *|0 0 9 * * *":                 "five fields",
		"60 9 * * *|*-5 * * * *|*/0 * * * *":  "minute (0-59)",
		"0 9 * * 8|0 9 * * 1-5/0|0 9 * * 1#6": "weekday (0-7)",
		"*/90 9 * * *":                        "the step in `*/90`",
		"daily|weekdays|tomorrow|2027-03-01":  "the time of day is missing",
		"monthly 9:00":                        "the day is missing",
		"monthly 1 9:00":                      "write `1:00` or `1st`",
		"daily 25:00|daily 13pm|daily 9:60":   "is not a time of day",
		"today 9:00|2026-12-01 9:00|in 0s":    "has passed in Asia/Seoul",
		"2027-02-29 9:00|2027-13-01 9:00":     "no such date",
		"daily 9:00 EST|daily 9:00 Mars/Olympus|daily 9:00 UTC+9":             "IANA name",
		"daily 9:00 except friday":                                            "`except` is not part",
		"03/04/2027 9:00":                                                     "`03/04/2027` is not part",
		"friday march 1 9:00":                                                 "that date is Monday 1 March 2027",
		"every second monday 9:00":                                            "every other Monday",
		"monthly 1st and 3rd monday 9:00":                                     "name the weekday each time",
		"daily tomorrow 9:00|in 2h at 9:00|every 2h every 3h|next month 9:00": "contradict",
		"every 2h at 9:00":                                                    "no single time",
		strings.Repeat("daily ", 100):                                         "longer than",
	} {
		for text := range strings.SplitSeq(texts, "|") {
			if rule, err := Parse(text, seoul, now); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "Try `") {
				t.Errorf("%q: got %q, %v; want %q and an example", text, rule, err, want)
			}
		}
	}
}

func TestCut(t *testing.T) {
	const rest = "@QA run \"it\" at 9:00\n  then tell @Writer\n"
	for when, want := range map[string]string{
		"weekdays 9:00 ": "every weekday at 09:00", `"0 9 * * 1-5" `: "every weekday at 09:00", "“weekdays 9am”": "every weekday at 09:00",
		"@daily ": "every day at 00:00", " @Every 1h\n": "every hour", "‘@daily’ UTC ": "every day at 00:00", "daily @ 9am ": "every day at 09:00",
	} {
		head, got := Cut(when + rest)
		if rule, err := Parse(head, seoul, now); err != nil || got != rest || rule.String() != want {
			t.Errorf("%q: got %q, %q, %v", when, rule, got, err)
		}
	}
	for line, want := range map[string]string{"daily 9:00 mail a@b.example": "", "@QA daily 9:00": "@QA daily 9:00", "@daily": ""} {
		if _, got := Cut(line); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestStoredFormIsStable(t *testing.T) {
	for text, want := range map[string]string{
		"in 4s":               "Asia/Seoul once 2027-01-06T05:00:11Z",
		"every 15m":           "Asia/Seoul every 15m0s 2027-01-06T05:00:07Z",
		"every 3 days 9:00":   "Asia/Seoul days 3 2027-01-07T09:00:00",
		"0 9 L * * utc":       "UTC cron 0 9 l * *",
		"weekends 17:30 9:00": "Asia/Seoul at 09:00,17:30 * * 0,6",
	} {
		if got := must(Parse(text, seoul, now)).Encode(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	for _, stored := range []string{"", "UTC", "Mars/Olympus cron * * * * *", "UTC every 0s 2027-01-06T05:00:07Z", "UTC days 0 2027-01-07T09:00:00"} {
		if _, err := Decode(stored); err == nil {
			t.Errorf("%q was decoded", stored)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, tt := range spellings {
		for text := range strings.SplitSeq(tt.texts, "|") {
			f.Add(text)
		}
	}
	zone := must(LoadZone("America/Santiago"))
	f.Fuzz(func(t *testing.T, text string) {
		head, _ := Cut(text + " @QA go")
		rule, err := Parse(head, zone, now)
		if err != nil {
			return
		}
		stored := must(Decode(rule.Encode()))
		first := rule.Next(now)
		if second := rule.Next(first); !first.After(now) || !rule.Once() && second.Sub(first) < time.Minute {
			t.Errorf("%q is due at %v and %v", text, first, second)
		}
		if stored.String() != rule.String() || firings(stored, now, 3, time.RFC3339Nano) != firings(rule, now, 3, time.RFC3339Nano) {
			t.Errorf("%q changed when stored as %q", text, rule.Encode())
		}
	})
}
