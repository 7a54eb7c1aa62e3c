package hub

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const megabyte = 1_000_000

// track shows one download: a bar on a terminal, and a line for each quarter in a log.
func (c Client) track(f File) (advance func(bytes int), finish func()) {
	if f.Size < megabyte {
		c.say("Downloading %s", f.Name)
		return func(int) {}, func() {}
	}
	c.say("Downloading %s (%d MB) to %s", f.Name, (f.Size+megabyte/2)/megabyte, c.Cache)
	if file, ok := c.Progress.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		bar := progressbar.NewOptions64(f.Size,
			progressbar.OptionSetWriter(file),
			progressbar.OptionShowBytes(true),
			progressbar.OptionFullWidth(),
			progressbar.OptionThrottle(100*time.Millisecond),
		)
		return func(bytes int) { _ = bar.Add(bytes) }, func() { c.say("") }
	}
	var done, quarters int64
	return func(bytes int) {
		done += int64(bytes)
		if reached := 4 * done / f.Size; reached > quarters {
			quarters = reached
			c.say("%s: %d%%", f.Name, 25*quarters)
		}
	}, func() {}
}

func (c Client) say(format string, args ...any) {
	if c.Progress != nil {
		_, _ = fmt.Fprintf(c.Progress, format+"\n", args...)
	}
}
