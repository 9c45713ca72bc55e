package when

import (
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"time"
)

func TestDaylightSaving(t *testing.T) {
	for _, tt := range []struct{ text, from, want string }{
		{"weekdays 07:45 Europe/Madrid", "2027-03-25T12:00:00Z", "03-26 07:45+01:00, 03-29 07:45+02:00"},
		{"weekdays 07:45 Europe/Madrid", "2027-10-28T12:00:00Z", "10-29 07:45+02:00, 11-01 07:45+01:00"},
		{"daily 02:15 America/Denver", "2027-03-13T12:00:00Z", "03-14 03:00-06:00, 03-15 02:15-06:00"},
		{"daily 01:15 America/Denver", "2027-11-06T12:00:00Z", "11-07 01:15-06:00, 11-08 01:15-07:00"},
		{"0 * * * * America/New_York", "2027-11-07T04:30:00Z", "11-07 01:00-04:00, 11-07 01:00-05:00"},
		{"0 0 * * * America/Santiago", "2027-09-04T16:00:00Z", "09-05 01:00-03:00, 09-06 00:00-03:00"},
		{"0 9 * * * Australia/Lord_Howe", "2027-10-02T01:30:00Z", "10-03 09:00+11:00, 10-04 09:00+11:00"},
		{"@every 24h America/New_York", "2027-03-13T14:00:00Z", "03-14 09:00-04:00, 03-15 09:00-04:00"},
		{"2027-03-28 02:30 Europe/Berlin", "2027-01-01T00:00:00Z", "03-28 03:00+02:00"},
		{"2027-10-31 02:30 Europe/Berlin", "2027-01-01T00:00:00Z", "10-31 02:30+02:00"},
		{"daily 9:00 Europe/Berlin", "2040-12-30T12:00:00Z", "12-31 09:00+01:00, 01-01 09:00+01:00"},
	} {
		from := must(time.Parse(time.RFC3339, tt.from))
		if got := firings(must(Parse(tt.text, seoul, from)), from, 2, "01-02 15:04-07:00"); got != tt.want {
			t.Errorf("%q: got %s, want %s", tt.text, got, tt.want)
		}
	}
}

func TestLatenessDoesNotAddUp(t *testing.T) {
	rule := must(Parse("every 1h", seoul, now))
	if got, want := rule.Next(now.Add(5000*time.Hour+7*time.Second)), now.Add(5001*time.Hour); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// watch is the oracle: someone who looks at a clock every quarter of an hour.
// If patient, they act whenever it shows a due time; if not, when it first
// reaches or passes one.
func watch(faces []time.Time, start time.Time, patient bool, due func(face time.Time) bool) (moments []time.Time) {
	reached := faces[0]
	for i, face := range faces[1:] {
		fire := patient && due(face)
		for ; !patient && reached.Before(face); reached = reached.Add(quarter) {
			fire = fire || due(reached.Add(quarter))
		}
		if fire {
			moments = append(moments, start.Add(time.Duration(i+1)*quarter))
		}
	}
	return moments
}

const quarter = 15 * time.Minute

func TestAYear(t *testing.T) {
	at := func(face time.Time, hour, minute int) bool { return face.Hour() == hour && face.Minute() == minute }
	rules := map[string]func(face time.Time) bool{
		"@daily":                func(f time.Time) bool { return at(f, 0, 0) },
		"daily 1:45":            func(f time.Time) bool { return at(f, 1, 45) },
		"daily 2:00 and 2:15":   func(f time.Time) bool { return at(f, 2, 0) || at(f, 2, 15) },
		"daily 23:30":           func(f time.Time) bool { return at(f, 23, 30) },
		"weekdays 9am":          func(f time.Time) bool { return at(f, 9, 0) && f.Weekday()%6 != 0 },
		"30 2 * * 7":            func(f time.Time) bool { return at(f, 2, 30) && f.Weekday() == time.Sunday },
		"monthly last day 2:30": func(f time.Time) bool { return at(f, 2, 30) && f.AddDate(0, 0, 1).Day() == 1 },
		"15 2 * * 0#1":          func(f time.Time) bool { return at(f, 2, 15) && f.Weekday() == time.Sunday && f.Day() <= 7 },
		"0 */2 * * *":           func(f time.Time) bool { return f.Minute() == 0 && f.Hour()%2 == 0 },
		"every other sunday 2:15am": func(f time.Time) bool {
			return at(f, 2, 15) && f.Sub(time.Date(2027, 1, 3, 2, 15, 0, 0, time.UTC))%(2*week) == 0
		},
		"*/30 * * * *": func(f time.Time) bool { return f.Minute()%30 == 0 },
	}
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	end := start.AddDate(1, 0, 0)
	for _, name := range []string{"Asia/Seoul", "America/New_York", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			zone := must(time.LoadLocation(name))
			var faces []time.Time
			for m := start; !m.After(end); m = m.Add(quarter) {
				l := m.In(zone)
				faces = append(faces, time.Date(l.Year(), l.Month(), l.Day(), l.Hour(), l.Minute(), 0, 0, time.UTC))
			}
			for text, due := range rules {
				want := watch(faces, start, text == "*/30 * * * *", due)
				rule := must(Decode(must(Parse(text, zone, start)).Encode()))
				var got []time.Time
				for m := rule.Next(start); !m.After(end); m = rule.Next(m) {
					got = append(got, m)
				}
				if len(want) < 12 || !slices.EqualFunc(got, want, time.Time.Equal) {
					t.Errorf("%q is due %d times, and the oracle says %d", text, len(got), len(want))
				}
				// A restart asks from any moment, the second pass through a repeated hour included.
				random := rand.New(rand.NewPCG(1, 2))
				for m := start; m.Before(want[len(want)-1]); m = m.Add(time.Duration(random.Int64N(int64(time.Hour)))) {
					if next := want[sort.Search(len(want), func(i int) bool { return want[i].After(m) })]; !rule.Next(m).Equal(next) {
						t.Fatalf("%q after %v: got %v, want %v", text, m, rule.Next(m), next)
					}
				}
			}
		})
	}
}
