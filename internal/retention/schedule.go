package retention

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // A minimal image has no zone files.

	"github.com/robfig/cron/v3"

	"github.com/memscope/memscope/api/v1alpha1"
)

// zoneName is the form that the API server demands of a zone. It is narrower
// than what time.LoadLocation accepts, which includes "./UTC".
var zoneName = regexp.MustCompile(`^[A-Za-z_][\w.+-]{0,13}(/[A-Za-z_][\w.+-]{0,13})*$`)

// ParseSchedule reads a policy's schedule in its time zone, UTC if empty. It
// refuses what the API server would refuse in a CronJob, and also a schedule
// that never fires, which the API server accepts.
func ParseSchedule(schedule, timeZone string) (cron.Schedule, error) {
	zone, err := loadZone(cmp.Or(timeZone, "UTC"))
	if err != nil {
		return nil, err
	}
	if strings.Contains(schedule, "TZ") {
		return nil, fmt.Errorf("schedule %q: name the zone in timeZone, not with TZ= or CRON_TZ=", schedule)
	}
	parsed, err := cron.ParseStandard(schedule)
	if err != nil {
		return nil, fmt.Errorf("schedule %q: %w", schedule, err)
	}
	if calendar, ok := parsed.(*cron.SpecSchedule); ok {
		calendar.Location = zone
	}
	// Next looks five years ahead, and these five hold a 29 February.
	if parsed.Next(time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("schedule %q never fires: no such date exists", schedule)
	}
	return parsed, nil
}

// Overdue returns when a policy's next run fell due, if that is past and the run has not ended.
func Overdue(policy *v1alpha1.RetentionPolicy, now time.Time) (due time.Time, overdue bool) {
	schedule, err := ParseSchedule(policy.Spec.Schedule, policy.Spec.TimeZone)
	if err != nil {
		return due, false // It is not Ready.
	}
	last := policy.CreationTimestamp.Time
	if run := policy.Status.LastRun; run != nil && run.CompletionTime.After(last) {
		last = run.CompletionTime.Time
	}
	// Next gives the zero time past five years.
	due = schedule.Next(last)
	return due, !due.IsZero() && due.Before(now)
}

func loadZone(name string) (*time.Location, error) {
	if zoneName.MatchString(name) && !strings.EqualFold(name, "Local") {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("timeZone %q is unknown: use an IANA name such as Europe/Berlin", name)
}
